"""The For you page and its forms. Whose page it is comes from the session alone."""

from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import APIRouter, BackgroundTasks, Depends, Form, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from peerwell.accounts.member_sessions import ForumUser
from peerwell.community import Community
from peerwell.errors import NotFoundError
from peerwell.records import NOT_ADVICE, Offer
from peerwell.web.access import Members, OpenCommunity, SignedInMember, Visitors
from peerwell.web.members.area import EMBED, HOME, frame_ancestor
from peerwell.web.members.contents import offers_for, results_for
from peerwell.web.members.notices import notice
from peerwell.web.rendering import address, render

router = APIRouter(prefix=HOME, include_in_schema=False)

Switch = Annotated[bool, Form()]


class View:
    """What the address asks for: a search, or the suggestions, perhaps just after a dismissal."""

    def __init__(
        self,
        q: str = "",
        prefer: Literal["", "plain", "technical", "any"] = "",
        as_typed: bool = False,
        dismissed: Offer | None = None,
        item: str = "",
    ) -> None:
        self.query, self.prefer, self.as_typed = q.strip(), prefer, as_typed
        self.dismissed, self.item = dismissed, item


Wanted = Annotated[View, Depends()]


@router.get("", dependencies=[Members])
def for_you(request: Request, user: SignedInMember, view: Wanted) -> HTMLResponse:
    return member_page(request, user, view)


@router.get("/embed", dependencies=[Visitors])
def embed(request: Request, community: OpenCommunity, view: Wanted) -> HTMLResponse:
    """The forum's sign-in cannot run in a frame, so a visitor gets a link that leaves it."""
    request.state.framed_by = frame_ancestor(community.settings.forum_url)
    if user := request.state.member:
        return member_page(request, user, view, framed=True)
    message = "See threads, groups and people picked for you."
    return notice(request, 200, message, framed=True)


@router.post("/dismiss", dependencies=[Members])
def dismiss(
    community: OpenCommunity,
    user: SignedInMember,
    kind: Annotated[Offer, Form()],
    item: Annotated[str, Form(max_length=1000)],
    undo: Switch = False,
    framed: Switch = False,
) -> RedirectResponse:
    page = EMBED if framed else HOME
    if undo:
        community.feedback.undo_dismissal(user.id, kind, item)
        return RedirectResponse(page, 303)
    with suppress(NotFoundError):  # or the answer would tell which hidden things exist
        community.feedback.dismiss(user.id, kind, item)
    return RedirectResponse(address(page, dismissed=kind, item=item), 303)


@router.post("/opt-out", dependencies=[Members])
def opt_out(
    community: OpenCommunity, user: SignedInMember, undo: Switch = False
) -> RedirectResponse:
    community.feedback.opt_out(user.id, undo=undo, in_advance=True)
    community.rights.publish()
    return RedirectResponse(f"{HOME}#choices", 303)


def member_page(
    request: Request, user: ForumUser, view: View, framed: bool = False, preview: bool = False
) -> HTMLResponse:
    """A preview records nothing. Impressions are written once the page has been sent."""
    community: Community = request.app.state.community
    shared: dict[str, Any] = {"user": user, "view": view, "framed": framed, "preview": preview}
    if view.query:
        results = results_for(community, user.id, view.query, view.prefer or None, view.as_typed)
        status = 400 if results.refusal else 200
        shared |= {"results": results, "not_advice": NOT_ADVICE}
        return render(request, "members/search.html", status, **shared)
    offers = offers_for(community, user.id)
    response = render(request, "members/for_you.html", offers=offers, **shared)
    if offers.groups and not preview:
        response.background = tasks = BackgroundTasks()
        tasks.add_task(_record_shown, community, user.id, [group.id for group in offers.groups])
    return response


def _record_shown(community: Community, member: str, groups: list[str]) -> None:
    with suppress(NotFoundError):  # a group may have gone since the page was made
        community.feedback.record_impressions(member, groups)
