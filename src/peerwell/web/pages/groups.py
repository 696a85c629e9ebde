"""The list of groups, and each group's page."""

from datetime import timedelta

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from peerwell.store import browse
from peerwell.vitality.overview import Unit, group_activity
from peerwell.web.access import OpenCommunity, Readers
from peerwell.web.charts import counts_over_time
from peerwell.web.pages.parameters import Id, PageNumber
from peerwell.web.rendering import render

router = APIRouter(dependencies=[Readers], include_in_schema=False)

_LATELY = timedelta(days=30)


@router.get("/groups")
def groups(request: Request, community: OpenCommunity, page: PageNumber = 1) -> HTMLResponse:
    now = community.now()
    listed = browse.groups(community.database, now - _LATELY, page)
    return render(request, "groups.html", groups=listed, lately=_LATELY, now=now)


@router.get("/group")
def group(
    request: Request, community: OpenCommunity, id_: Id, page: PageNumber = 1, by: Unit = "week"
) -> HTMLResponse:
    database, now = community.database, community.now()
    return render(
        request,
        "group.html",
        group=browse.group(database, id_),
        threads=browse.group_threads(database, id_, page),
        regulars=browse.group_regulars(database, id_, now - _LATELY),
        activity=counts_over_time("Posts", group_activity(database, id_, now, by), by),
        lately=_LATELY,
        unit=by,
        sensitive=id_ in community.feedback.sensitive_groups(),
    )
