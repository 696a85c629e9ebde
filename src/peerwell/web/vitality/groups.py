"""The list of groups, and each group's page."""

from collections import Counter
from datetime import timedelta
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from peerwell.records import page_of
from peerwell.vitality.facade import BY_URGENCY
from peerwell.vitality.overview import Unit, group_activity
from peerwell.vitality.status import Status
from peerwell.web.access import OpenCommunity, Readers
from peerwell.web.charts import counts_over_time
from peerwell.web.parameters import Id, PageNumber
from peerwell.web.rendering import render

router = APIRouter(dependencies=[Readers], include_in_schema=False)

_LATELY = timedelta(days=30)


@router.get("/groups")
def groups(
    request: Request,
    community: OpenCommunity,
    page: PageNumber = 1,
    status: Status | Literal["all"] = "all",
) -> HTMLResponse:
    every = community.vitality.groups()
    counts = Counter(group.outlook.status for group in every)
    filters = {name: f"{name.capitalize()} ({counts[name]:,})" for name in BY_URGENCY}
    listed = [group for group in every if status in ("all", group.outlook.status)]
    return render(
        request,
        "vitality/groups.html",
        groups=page_of(listed, page),
        total=len(every),
        filters={"all": f"All ({len(every):,})", **filters},
        chosen=status,
        now=community.now(),
    )


@router.get("/group/strengths")
def strengths(request: Request, community: OpenCommunity, id_: Id) -> HTMLResponse:
    explanation = community.vitality.explain(id_)
    return render(request, "vitality/_group_strengths.html", 200, **explanation._asdict())


@router.get("/group")
def group(
    request: Request, community: OpenCommunity, id_: Id, page: PageNumber = 1, by: Unit = "week"
) -> HTMLResponse:
    now = community.now()
    vitals = next((found for found in community.vitality.groups() if found.id == id_), None)
    threads = community.browse.group_threads(id_, page)
    return render(
        request,
        "vitality/group.html",
        group=community.browse.group(id_),
        vitals=vitals,
        leaders=community.vitality.leaders(id_) if vitals else [],
        threads=threads,
        standing=community.safety.standing(thread.opening.id for thread in threads.items),
        regulars=community.browse.group_regulars(id_, now - _LATELY),
        activity=counts_over_time("Posts", group_activity(community.database, id_, now, by), by),
        lately=_LATELY,
        unit=by,
        sensitive=id_ in community.feedback.sensitive_groups(),
    )
