"""What staff see of the members' side: a preview, its set-up, and who may have left."""

from typing import Annotated
from urllib.parse import urlsplit

from fastapi import APIRouter, Form, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from peerwell.accounts.member_sessions import ForumUser
from peerwell.web.access import Admins, OpenCommunity, Readers
from peerwell.web.members.area import frame_ancestor
from peerwell.web.members.page import Wanted, member_page
from peerwell.web.parameters import Id
from peerwell.web.rendering import render
from peerwell.web.sessions import site_address

router = APIRouter(include_in_schema=False)


@router.get("/member/preview", dependencies=[Readers])
def preview(request: Request, community: OpenCommunity, id_: Id, view: Wanted) -> HTMLResponse:
    member = community.browse.member(id_)
    return member_page(request, ForumUser(member.id, member.name), view, preview=True)


@router.get("/members", dependencies=[Admins])
def setup(request: Request, community: OpenCommunity) -> HTMLResponse:
    site = site_address(request)
    return render(
        request,
        "members/setup.html",
        site=site,
        host=urlsplit(site).hostname,
        ancestor=frame_ancestor(community.settings.forum_url),
        has_secret=bool(request.app.state.connect_secret),
        ids=community.accounts.members.author_ids(),
        doubts=community.sync.doubted_members(),
    )


@router.post("/members/keep", dependencies=[Admins])
def keep(community: OpenCommunity, member: Annotated[str, Form()]) -> RedirectResponse:
    community.sync.keep(member)
    return RedirectResponse("/members", 303)
