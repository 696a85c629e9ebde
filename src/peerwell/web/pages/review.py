"""Review: the flagged posts, why each was flagged, and what moderators decided."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from peerwell.safety.moderation import QUEUE_DAYS
from peerwell.store.browse import Page
from peerwell.store.flags import Shelf
from peerwell.web.access import OpenCommunity, Readers
from peerwell.web.pages.parameters import PageNumber
from peerwell.web.rendering import address, render

router = APIRouter(dependencies=[Readers], include_in_schema=False)


@router.get("/review")
def review(
    request: Request,
    community: OpenCommunity,
    show: Shelf = "queue",
    page: PageNumber = 1,
    flag: Annotated[int | None, Query()] = None,
) -> HTMLResponse:
    """`flag` shows one flag alone, as a crisis alert links to it."""
    safety = community.safety
    return render(
        request,
        "review.html",
        flags=safety.flags(show, page) if flag is None else Page([safety.flag(flag)], 1, False),
        show=show if flag is None else "",
        counts=safety.counts(),
        days=QUEUE_DAYS,
        language_notice=safety.language_notice(),
        miss_rates=safety.miss_rates(),
        reset_screens=community.rights.reset_screens(),
        unscreened=safety.unscreened(),
    )


@router.post("/review/decide")
def decide(
    request: Request,
    community: OpenCommunity,
    flag: Annotated[int, Form()],
    decision: Annotated[str, Form()],
    show: Annotated[Shelf | None, Form()] = None,
    page: Annotated[int, Form(ge=1)] = 1,
) -> RedirectResponse:
    """Returns to the list that `show` and `page` name, or else to the flag."""
    community.safety.decide(flag, decision, request.state.account.name)
    back = address("/review", show=show, page=page) if show else address("/review", flag=flag)
    return RedirectResponse(back, 303)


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
