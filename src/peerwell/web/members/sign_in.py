"""A member's way to the forum's sign-in and back, and out again."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from peerwell.accounts.credentials import new_token
from peerwell.errors import InputError, NotFoundError
from peerwell.forums.discourse.connect import NONCE_SECONDS, STALE, read_answer, sign_in_address
from peerwell.web.access import Members, OpenCommunity, Visitors
from peerwell.web.members.area import (
    EMBED,
    HOME,
    back_to_place,
    read_member_cookie,
    set_member_cookie,
)
from peerwell.web.members.notices import notice
from peerwell.web.sessions import site_address

router = APIRouter(prefix=HOME, include_in_schema=False)

_ERASED = "Your data has been erased from this service, so it has no page for you."
_MISMATCH = (
    "The posts held here do not match your forum account, so there is no page for you yet. "
    "Please tell the forum’s staff."
)


@router.get("/sign-in", dependencies=[Visitors])
def sign_in(request: Request, community: OpenCommunity, quiet: bool = False) -> Response:
    """Always asks the forum, since someone else may now be signed in there."""
    browser, back = new_token(), f"{site_address(request)}{HOME}/return"
    forum = sign_in_address(community.settings.forum_url, _secret(request), browser, back, quiet)
    response = RedirectResponse(forum, 303)
    set_member_cookie(request, response, browser, "nonce", NONCE_SECONDS)
    _end_session(request, response)
    return response


@router.get("/return", dependencies=[Visitors])
def returned(request: Request, community: OpenCommunity, sso: str = "", sig: str = "") -> Response:
    answer = read_answer(_secret(request), read_member_cookie(request, "nonce"), sso, sig)
    response = back_to_place(request)
    if answer is None:
        return response
    sessions = community.accounts.members
    with community.database.writing():  # so that no erasure comes between the check and the session
        if sessions.was_erased(answer.user):
            return notice(request, 403, _ERASED, final=True)
        if sessions.is_mismatched(answer.user):
            return notice(request, 403, _MISMATCH, final=True)
        token = sessions.start(*answer)
    if token is None:
        raise InputError(STALE)
    set_member_cookie(request, response, token)
    return response


@router.post("/sign-out", dependencies=[Members])
def sign_out(request: Request, framed: Annotated[bool, Form()] = False) -> Response:
    response = RedirectResponse(EMBED if framed else HOME, 303)
    _end_session(request, response)
    return response


def _end_session(request: Request, response: Response) -> None:
    if request.state.member:
        request.app.state.community.accounts.members.end(read_member_cookie(request))
    set_member_cookie(request, response, "")


def _secret(request: Request) -> bytes:
    secret: bytes = request.app.state.connect_secret
    if not (secret and request.app.state.community.settings.forum_url):
        raise NotFoundError("This community has not set up pages for its members.")
    return secret
