"""Review: the flagged posts, why each was flagged, and what moderators decided."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from peerwell.community import Community
from peerwell.errors import FlagChangedError, NotFoundError
from peerwell.records import Page, Shelf
from peerwell.safety.moderation import QUEUE_DAYS, Flag
from peerwell.web.access import OpenCommunity, Readers
from peerwell.web.parameters import PageNumber
from peerwell.web.rendering import address, render

router = APIRouter(dependencies=[Readers], include_in_schema=False)

Number = Annotated[int, Form()]
Seen = Annotated[int | None, Form(ge=0)]
Shown = Annotated[Shelf | None, Form()]
OnPage = Annotated[int, Form(ge=1)]


@router.get("/review")
def review(
    request: Request,
    community: OpenCommunity,
    show: Shelf = "queue",
    page: PageNumber = 1,
    flag: int | None = None,
    decided: int | None = None,
    released: int | None = None,
) -> HTMLResponse:
    """`flag` shows one flag alone, as a crisis alert links to it. `decided` offers an undo."""
    safety, just_decided = community.safety, None
    if decided is not None:
        with suppress(NotFoundError):
            just_decided = safety.flag(decided)
    if flag is not None:
        return _one_flag(request, community, flag, decided=just_decided)
    flags = safety.flags(show, page)
    return _page(request, community, flags, show, decided=just_decided, released=released)


@router.post("/review/decide")
def decide(
    request: Request,
    community: OpenCommunity,
    flag: Number,
    decision: Annotated[str, Form()],
    seen: Seen = None,
    show: Shown = None,
    page: OnPage = 1,
) -> Response:
    """`seen` is how many decisions the page showed. Returns to `show` and `page`, or the flag."""
    try:
        community.safety.decide(flag, decision, request.state.account.name, seen)
    except FlagChangedError as change:
        return _one_flag(request, community, flag, status=409, refusal=str(change))
    return _back(flag, show, page)


@router.post("/review/undo")
def undo(
    request: Request,
    community: OpenCommunity,
    flag: Number,
    seen: Seen = None,
    show: Shown = None,
    page: OnPage = 1,
) -> Response:
    try:
        community.safety.undo(flag, request.state.account.name, seen)
    except FlagChangedError as change:
        return _one_flag(request, community, flag, status=409, refusal=str(change))
    return _back(flag, show, page)


@router.post("/review/release")
def release_lapsed(
    request: Request, community: OpenCommunity, kind: Annotated[str, Form()], seen: Seen = None
) -> RedirectResponse:
    count = community.safety.release_lapsed(kind, request.state.account.name, seen)
    return RedirectResponse(address("/review", released=count), 303)


@router.post("/review/flag")
def flag_missed(
    request: Request,
    community: OpenCommunity,
    post: Annotated[str, Form()],
    kind: Annotated[str, Form()],
) -> RedirectResponse:
    """Leads to the new flag, where it can be undone."""
    flag = community.safety.flag_missed(post, kind, request.state.account.name)
    return RedirectResponse(address("/review", flag=flag.id), 303)


def _back(flag: int, show: Shelf | None, page: int) -> RedirectResponse:
    place: dict[str, str | int] = {"show": show, "page": page} if show else {"flag": flag}
    return RedirectResponse(address("/review", **place, decided=flag), 303)


def _one_flag(request: Request, community: Community, flag: int, **context: Any) -> HTMLResponse:
    return _page(request, community, Page([community.safety.flag(flag)], 1, False), "", **context)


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
        days=QUEUE_DAYS,
        language_notice=safety.language_notice(),
        miss_rates=safety.miss_rates(),
        reset_screens=community.rights.reset_screens(),
        unscreened=safety.unscreened(),
        lapsed=safety.lapsed(),
        **context,
    )
