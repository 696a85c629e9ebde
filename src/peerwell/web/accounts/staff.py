"""The Staff page: accounts, sign-in links and API keys."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from peerwell.accounts.keys import Scope
from peerwell.accounts.staff import Role
from peerwell.community import Community
from peerwell.errors import InputError
from peerwell.web.access import Admins, OpenCommunity
from peerwell.web.accounts.links import INVITATION_HOURS, invitation_link
from peerwell.web.accounts.sign_in import Field
from peerwell.web.rendering import render
from peerwell.web.sessions import site_address

router = APIRouter(prefix="/staff", dependencies=[Admins])

ROLES = {
    Role.MODERATOR: "Reviews flagged posts, and opens every page outside the Admin menu.",
    Role.ADMIN: "Also imports data, changes settings, and manages staff and keys.",
    Role.LABELLER: "Sees only the posts that are put up for labelling.",
}
SCOPES = {
    Scope.SEARCH: "Search posts and the library.",
    Scope.SUGGEST: "Get suggestions for any member or thread.",
    Scope.WAITING: "List the threads that are waiting for a reply.",
    Scope.POSTS: "Add and update posts.",
    Scope.JOBS: "See background jobs.",
    Scope.FEEDBACK: "Record impressions, requests to help, dismissals and opt-outs.",
    Scope.BARS: "Bar members from suggestions, lift bars, and list who is restricted.",
}


@router.get("")
def staff_page(request: Request, community: OpenCommunity) -> Response:
    return _page(request, community)


@router.post("/add")
def add_account(
    request: Request, community: OpenCommunity, role: Annotated[Role, Form()], name: Field = ""
) -> Response:
    try:
        account = community.accounts.staff.add(name, role)
    except InputError as error:
        return _page(request, community, problem=str(error))
    return make_link(request, community, account.name)


@router.post("/link")
def make_link(request: Request, community: OpenCommunity, name: Field = "") -> Response:
    staff = community.accounts.staff
    account = staff.named(name)
    site = request.app.state.community.settings.site_url.rstrip("/") or site_address(request)
    link = invitation_link(staff, account, site)
    return _page(request, community, link=(account.name, link))


@router.post("/remove")
def remove_account(request: Request, community: OpenCommunity, name: Field = "") -> Response:
    try:
        community.accounts.staff.remove(name)
    except InputError as error:
        return _page(request, community, problem=str(error))
    return RedirectResponse("/staff", 303)


@router.post("/keys/add")
def add_key(
    request: Request,
    community: OpenCommunity,
    scopes: Annotated[list[Scope], Form(default_factory=list)],
    name: Field = "",
) -> Response:
    try:
        key = community.accounts.keys.add(name, scopes)
    except InputError as error:
        return _page(request, community, problem=str(error))
    return _page(request, community, key=(name, key))


@router.post("/keys/revoke")
def revoke_key(community: OpenCommunity, name: Field = "") -> Response:
    community.accounts.keys.revoke(name)
    return RedirectResponse("/staff#keys", 303)


def _page(
    request: Request,
    community: Community,
    problem: str = "",
    link: tuple[str, str] | None = None,
    key: tuple[str, str] | None = None,
) -> Response:
    """A new link or key comes as (name, secret), and is shown in this one response."""
    return render(
        request,
        "accounts/staff.html",
        status=400 if problem else 200,
        problem=problem,
        new_link=link,
        new_key=key,
        accounts=community.accounts.staff.accounts(),
        keys=community.accounts.keys.all(),
        roles=ROLES,
        scopes=SCOPES,
        invitation_hours=INVITATION_HOURS,
    )
