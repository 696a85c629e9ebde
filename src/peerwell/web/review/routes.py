"""Review: the flagged posts, why each was flagged, and what moderators decided."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from peerwell.community import Community
from peerwell.errors import FlagChangedError, NotFoundError
from peerwell.records import Page, Shelf
from peerwell.safety.moderation import MOST_AT_ONCE, QUEUE_DAYS, Flag
from peerwell.web.access import OpenCommunity, Readers
from peerwell.web.parameters import PageNumber
from peerwell.web.rendering import address, render

router = APIRouter(dependencies=[Readers], include_in_schema=False)

Number = Annotated[int, Form()]
Seen = Annotated[int | None, Form(ge=0)]
Shown = Annotated[Shelf | None, Form()]
OnPage = Annotated[int, Form(ge=1)]
Text = Annotated[str, Form()]
# Flags, each as its id and how many decisions on it the page showed: "12-0.15-2".
_SEEN = r"^\d{1,15}-\d{1,6}(\.\d{1,15}-\d{1,6})*$"
SeenFlags = Annotated[str, Form(pattern=_SEEN)]


@router.get("/review")
def review(
    request: Request,
    community: OpenCommunity,
    show: Shelf = "queue",
    page: PageNumber = 1,
    flag: int | None = None,
    decided: int | None = None,
    released: int | None = None,
    member: str = "",
    made: Literal["confirm", "clear"] = "confirm",
    on: Annotated[str | None, Query(pattern=_SEEN)] = None,
) -> HTMLResponse:
    """`flag` shows one flag alone, as an alert links to it, and `member` those of one author.

    `decided` offers to undo a decision on one flag, and `on` one that was `made` on many.
    """
    safety, just_decided = community.safety, None
    if decided is not None:
        with suppress(NotFoundError):
            just_decided = safety.flag(decided)
    if flag is not None:
        return _one_flag(request, community, flag, decided=just_decided)
    if member:
        context = {"decided": just_decided, "made": made, "undoable": on}
        return _one_member(request, community, member, page, **context)
    flags = safety.flags(show, page)
    return _page(request, community, flags, show, decided=just_decided, released=released)


@router.post("/review/decide")
def decide(
    request: Request,
    community: OpenCommunity,
    flag: Number,
    decision: Text,
    seen: Seen = None,
    show: Shown = None,
    member: Text = "",
    page: OnPage = 1,
) -> Response:
    """`seen` is how many decisions the page showed. Returns to the list it was in, or the flag."""
    try:
        community.safety.decide(flag, decision, request.state.account.name, seen)
    except FlagChangedError as change:
        return _one_flag(request, community, flag, status=409, refusal=str(change))
    return _back(flag, show, member, page)


@router.post("/review/undo")
def undo(
    request: Request,
    community: OpenCommunity,
    flag: Number,
    seen: Seen = None,
    show: Shown = None,
    member: Text = "",
    page: OnPage = 1,
) -> Response:
    try:
        community.safety.undo(flag, request.state.account.name, seen)
    except FlagChangedError as change:
        return _one_flag(request, community, flag, status=409, refusal=str(change))
    return _back(flag, show, member, page)


@router.post("/review/decide-many")
def decide_many(
    request: Request, community: OpenCommunity, member: Text, flags: SeenFlags, decision: Text
) -> Response:
    seen = _read(flags)
    try:
        community.safety.decide_many(seen, decision, request.state.account.name)
    except FlagChangedError as change:
        return _one_member(request, community, member, status=409, refusal=str(change))
    decided = _written({flag: count + 1 for flag, count in seen.items()})
    return RedirectResponse(address("/review", member=member, made=decision, on=decided), 303)


@router.post("/review/undo-many")
def undo_many(
    request: Request, community: OpenCommunity, member: Text, flags: SeenFlags
) -> Response:
    try:
        community.safety.undo_many(_read(flags), request.state.account.name)
    except FlagChangedError as change:
        return _one_member(request, community, member, status=409, refusal=str(change))
    return RedirectResponse(address("/review", member=member), 303)


@router.post("/review/release")
def release_lapsed(
    request: Request, community: OpenCommunity, kind: Text, seen: Seen = None
) -> RedirectResponse:
    count = community.safety.release_lapsed(kind, request.state.account.name, seen)
    return RedirectResponse(address("/review", released=count), 303)


@router.post("/review/flag")
def flag_missed(
    request: Request,
    community: OpenCommunity,
    post: Text,
    kind: Text,
) -> RedirectResponse:
    """Leads to the new flag, where it can be undone."""
    flag = community.safety.flag_missed(post, kind, request.state.account.name)
    return RedirectResponse(address("/review", flag=flag.id), 303)


def _written(seen: Mapping[int, int]) -> str:
    return ".".join(f"{flag}-{count}" for flag, count in seen.items())


def _read(written: str) -> dict[int, int]:
    pairs = (pair.split("-") for pair in written.split("."))
    return {int(flag): int(count) for flag, count in pairs}


def _back(flag: int, show: Shelf | None, member: str, page: int) -> RedirectResponse:
    place: dict[str, str | int] = {"flag": flag}
    if show or member:
        place = {"show": show, "page": page} if show else {"member": member, "page": page}
    return RedirectResponse(address("/review", **place, decided=flag), 303)


def _one_flag(request: Request, community: Community, flag: int, **context: Any) -> HTMLResponse:
    return _page(request, community, Page([community.safety.flag(flag)], 1, False), "", **context)


def _one_member(
    request: Request, community: Community, member: str, page: int = 1, **context: Any
) -> HTMLResponse:
    together = _written(community.safety.decidable_together(member))  # first, so that all are shown
    flags = community.safety.flags_on(member, page)
    context |= {"member": member, "together": together, "most_at_once": MOST_AT_ONCE}
    return _page(request, community, flags, "", **context)


def _page(
    request: Request, community: Community, flags: Page[Flag], show: str, **context: Any
) -> HTMLResponse:
    safety = community.safety
    return render(
        request,
        "review/review.html",
        flags=flags,
        show=show,
        counts=safety.counts(),
        open_flags=safety.counts_on(flag.post.author for flag in flags.items),
        alerts=community.alerts.on_flags(flag.id for flag in flags.items),
        days=QUEUE_DAYS,
        language_notice=safety.language_notice(),
        miss_rates=safety.miss_rates(),
        reset_screens=community.rights.reset_screens(),
        reading=safety.screening.status(),
        unscreened=safety.unscreened(),
        lapsed=safety.lapsed(),
        **context,
    )
