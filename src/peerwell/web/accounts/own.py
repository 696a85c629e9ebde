"""A staff member's own account page."""

from fastapi import APIRouter, Request, Response

from peerwell.accounts.passwords import MIN_LENGTH
from peerwell.accounts.staff import Account
from peerwell.errors import InputError
from peerwell.web.access import AnyStaff, OpenCommunity
from peerwell.web.accounts.sign_in import Field, check_password, enter
from peerwell.web.rendering import render

router = APIRouter(dependencies=[AnyStaff])


@router.get("/account")
def account_page(request: Request, saved: bool = False) -> Response:
    return _page(request, saved=saved)


@router.post("/account/password")
def change_password(
    request: Request,
    community: OpenCommunity,
    current: Field = "",
    password: Field = "",
    again: Field = "",
) -> Response:
    account = request.state.account
    try:
        if password != again:
            raise InputError("The two new passwords differ. Type them again.")
        if _must_know_password(account) and not check_password(request, account.name, current):
            raise InputError("That is not your current password.")
        community.accounts.passwords.set(account, password)
    except InputError as error:
        return _page(request, problem=str(error))
    return enter(request, community.accounts.staff, account, "/account?saved=true")


def _must_know_password(account: Account) -> bool:
    """A sign-in link is also the way back in for someone who has forgotten their password."""
    return account.has_password and not account.by_link


def _page(request: Request, problem: str = "", saved: bool = False) -> Response:
    return render(
        request,
        "accounts/account.html",
        status=400 if problem else 200,
        problem=problem,
        saved=saved,
        ask_current=_must_know_password(request.state.account),
        min_length=MIN_LENGTH,
    )
