"""The forms with which staff ask a member to answer, record feedback, and protect members."""

from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from peerwell.errors import InputError
from peerwell.records import Offer
from peerwell.web.access import Admins, OpenCommunity, Readers
from peerwell.web.parameters import PageNumber
from peerwell.web.rendering import address, render

router = APIRouter(include_in_schema=False)

Text = Annotated[str, Form()]
Undo = Annotated[bool, Form()]
Order = Literal["longest", "newest"] | None


class Back(NamedTuple):
    """Today sends its `order`, `page` and the thread's `place`, and is returned to there."""

    order: Order
    page: int
    place: int

    @property
    def fields(self) -> dict[str, object]:
        return self._asdict() if self.order else {}

    def address(self, thread: str) -> str:
        if self.order:
            return f"{address('/', order=self.order, page=self.page)}#waiting-{self.place}"
        return address("/thread", id=thread)


def _back_in_form(
    order: Annotated[Order, Form()] = None,
    page: Annotated[int, Form(ge=1)] = 1,
    place: Annotated[int, Form()] = 1,
) -> Back:
    return Back(order, page, place)


BackInForm = Annotated[Back, Depends(_back_in_form)]


@router.get("/thread/ask", dependencies=[Readers])
def draft(
    request: Request,
    thread: str,
    member: str,
    order: Order = None,
    page: PageNumber = 1,
    place: int = 1,
) -> HTMLResponse:
    return _draft(request, thread, member, Back(order, page, place))


@router.post("/thread/ask", dependencies=[Readers])
def ask(
    request: Request,
    community: OpenCommunity,
    thread: Text,
    member: Text,
    fingerprint: Text,
    back: BackInForm,
) -> Response:
    try:
        community.acting.ask(thread, member, fingerprint, by=request.state.account.name)
    except InputError as error:
        return _draft(request, thread, member, back, str(error))
    return RedirectResponse(back.address(thread), 303)


@router.post("/thread/asked", dependencies=[Readers])
def asked(
    request: Request,
    community: OpenCommunity,
    thread: Text,
    member: Text,
    back: BackInForm,
    undo: Undo = False,
) -> RedirectResponse:
    """Records a request that staff make themselves. It sends nothing."""
    if undo:
        community.acting.take_back(thread, member)
    else:
        community.feedback.record_request(thread, member, by=request.state.account.name)
    return RedirectResponse(back.address(thread), 303)


def _draft(
    request: Request, thread: str, member: str, back: Back, problem: str = ""
) -> HTMLResponse:
    found = request.app.state.community.acting.draft(thread, member)
    shown = {"thread": thread, "member": member, "back": back, "problem": problem}
    return render(request, "suggestions/ask.html", 400 if problem else 200, draft=found, **shown)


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
