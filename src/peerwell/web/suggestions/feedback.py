"""The forms with which staff record what became of a suggestion, and protect members."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse

from peerwell.records import Offer
from peerwell.web.access import Admins, OpenCommunity, Readers
from peerwell.web.rendering import address

router = APIRouter(include_in_schema=False)

Text = Annotated[str, Form()]
Undo = Annotated[bool, Form()]


@router.post("/thread/asked", dependencies=[Readers])
def asked(
    request: Request,
    community: OpenCommunity,
    thread: Text,
    member: Text,
    undo: Undo = False,
    order: Annotated[Literal["longest", "newest"] | None, Form()] = None,
    page: Annotated[int, Form(ge=1)] = 1,
    place: Annotated[int, Form()] = 1,
) -> RedirectResponse:
    """Today sends its `order`, `page` and the thread's `place`, and is returned to there."""
    if undo:
        community.feedback.undo_request(thread, member)
    else:
        community.feedback.record_request(thread, member, by=request.state.account.name)
    if order:
        return RedirectResponse(f"{address('/', order=order, page=page)}#waiting-{place}", 303)
    return RedirectResponse(address("/thread", id=thread), 303)


@router.post("/member/shown", dependencies=[Readers])
def shown(
    community: OpenCommunity, member: Text, groups: Annotated[list[str], Form()]
) -> RedirectResponse:
    community.feedback.record_impressions(member, groups)
    return RedirectResponse(address("/member", id=member, recorded="shown"), 303)


@router.post("/member/dismiss", dependencies=[Readers])
def dismiss(
    community: OpenCommunity, member: Text, kind: Annotated[Offer, Form()], item: Text
) -> RedirectResponse:
    community.feedback.dismiss(member, kind, item)
    return RedirectResponse(address("/member", id=member, recorded="dismissed"), 303)


@router.post("/member/opt-out", dependencies=[Readers])
def opt_out(community: OpenCommunity, member: Text, undo: Undo = False) -> RedirectResponse:
    community.feedback.opt_out(member, undo=undo)
    return RedirectResponse(address("/member", id=member), 303)


@router.post("/member/bar", dependencies=[Readers])
def bar(community: OpenCommunity, member: Text, undo: Undo = False) -> RedirectResponse:
    community.feedback.bar(member, undo=undo)
    return RedirectResponse(address("/member", id=member), 303)


@router.post("/group/sensitive", dependencies=[Admins])
def sensitive(community: OpenCommunity, group: Text, undo: Undo = False) -> RedirectResponse:
    community.feedback.mark_sensitive(group, undo=undo)
    return RedirectResponse(address("/group", id=group), 303)
