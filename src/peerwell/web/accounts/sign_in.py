"""Signing in by password or by link, and signing out."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from peerwell.accounts.credentials import new_token
from peerwell.accounts.passwords import Passwords, TooManyAttemptsError
from peerwell.accounts.staff import Account, Staff
from peerwell.web import sessions
from peerwell.web.access import AnyStaff, OpenCommunity, Visitors, home
from peerwell.web.rendering import render

router = APIRouter()

Field = Annotated[str, Form()]

_LOCAL_PATH = re.compile(r"/(?!/)[^\\\x00-\x20]*")
_DEAD_LINK = "That link has been used or has expired. Sign in here, or ask an admin for a new one."


@router.get("/sign-in", dependencies=[Visitors])
def sign_in_page(request: Request, wanted: Annotated[str, Query(alias="next")] = "") -> Response:
    if request.state.account:
        return RedirectResponse(home(request.state.account), 303)
    return _form(request, wanted=wanted)


@router.post("/sign-in", dependencies=[Visitors])
def sign_in(
    request: Request,
    community: OpenCommunity,
    name: Field = "",
    password: Field = "",
    wanted: Annotated[str, Form(alias="next")] = "",
) -> Response:
    try:
        account = check_password(request, name, password)
    except TooManyAttemptsError as error:
        return _form(request, 429, problem=str(error), name=name, wanted=wanted)
    if account is None:
        problem = "That name and password do not match."
        return _form(request, 400, problem=problem, name=name, wanted=wanted)
    destination = wanted if _LOCAL_PATH.fullmatch(wanted) else home(account)
    return enter(request, community.accounts.staff, account, destination)


@router.get("/sign-in/link", dependencies=[Visitors])
def open_link(request: Request, community: OpenCommunity, token: str = "") -> Response:
    staff = community.accounts.staff
    if account := staff.use_link(token):
        return enter(request, staff, account, home(account), by_link=True)
    if request.state.account:  # the same link, opened twice
        return RedirectResponse(home(request.state.account), 303)
    return _form(request, 400, problem=_DEAD_LINK)


@router.get("/sign-in/invitation", dependencies=[Visitors])
def invitation_page(request: Request, token: str = "") -> Response:
    return _form(request, invitation=token)


@router.post("/sign-in/invitation", dependencies=[Visitors])
def accept_invitation(request: Request, community: OpenCommunity, token: Field = "") -> Response:
    staff = community.accounts.staff
    if account := staff.use_link(token):
        return enter(request, staff, account, "/account", by_link=True)
    return _form(request, 400, problem=_DEAD_LINK)


@router.post("/sign-out", dependencies=[AnyStaff])
def sign_out(request: Request, community: OpenCommunity) -> Response:
    community.accounts.staff.end_session(sessions.read_cookie(request))
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(sessions.cookie_name(request))
    return response


def check_password(request: Request, name: str, password: str) -> Account | None:
    passwords: Passwords = request.app.state.community.accounts.passwords
    return passwords.check(name, password, request.client.host if request.client else "")


def enter(
    request: Request, staff: Staff, account: Account, destination: str, by_link: bool = False
) -> Response:
    """Start a session under a new cookie, never one that the browser brought."""
    staff.end_session(sessions.read_cookie(request))
    response = RedirectResponse(destination, 303)
    sessions.set_cookie(request, response, staff.start_session(account, by_link))
    return response


def _form(request: Request, status: int = 200, **context: str) -> Response:
    brought = sessions.read_cookie(request)
    cookie = brought or new_token()
    request.state.csrf_token = sessions.csrf_token(cookie)
    fields = dict.fromkeys(("problem", "name", "wanted", "invitation"), "") | context
    response = render(request, "accounts/sign_in.html", status=status, **fields)
    if not brought:
        sessions.set_cookie(request, response, cookie)
    return response
