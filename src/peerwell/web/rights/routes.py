"""Erasing a member, and the audit log."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import HTMLResponse

from peerwell.browse import Profile
from peerwell.records import Page
from peerwell.web.access import Admins, JobWorker, OpenCommunity
from peerwell.web.parameters import Id, PageNumber
from peerwell.web.rendering import render

router = APIRouter(dependencies=[Admins], include_in_schema=False)

_ENTRIES = 50


@router.get("/member/erase")
def confirm_erasure(request: Request, community: OpenCommunity, id_: Id) -> HTMLResponse:
    if community.has_member(id_):
        return render(request, "rights/erase.html", member=community.browse.member(id_))
    community.rights.member_data(id_)  # refuses an unknown id; a flag can outlast all their posts
    member = Profile(id_, id_, "", 0, None, None)
    return render(request, "rights/erase.html", member=member, cancel="/review")


@router.post("/member/erase")
def erase(
    request: Request, community: OpenCommunity, worker: JobWorker, member: Annotated[str, Form()]
) -> HTMLResponse:
    erasure = community.rights.erase(member, actor=request.state.account.name)
    worker.wake()
    return render(request, "rights/erase.html", erasure=erasure)


@router.get("/audit")
def audit(request: Request, community: OpenCommunity, page: PageNumber = 1) -> HTMLResponse:
    found = community.rights.audit(_ENTRIES + 1, (page - 1) * _ENTRIES)
    entries = Page(found[:_ENTRIES], page, len(found) > _ENTRIES)
    return render(request, "rights/audit.html", entries=entries)
