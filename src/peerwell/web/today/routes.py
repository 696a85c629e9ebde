"""Today: urgent flags, the threads that wait for a reply, and who could give one."""

from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from peerwell.web.access import JobWorker, OpenCommunity, Readers
from peerwell.web.parameters import PageNumber
from peerwell.web.rendering import render
from peerwell.web.start.arrival import arrival_of
from peerwell.web.start.checklist import checklist
from peerwell.web.start.homes import HOMES

router = APIRouter(dependencies=[Readers], include_in_schema=False)

_URGENT = 5


@router.get("/")
def today(
    request: Request,
    community: OpenCommunity,
    worker: JobWorker,
    page: PageNumber = 1,
    order: Literal["longest", "newest"] = "longest",
) -> HTMLResponse:
    arrival = arrival_of(community, worker)  # first: it may end while the rest is read
    urgent = community.safety.flags(urgent=True).items[:_URGENT]
    always: dict[str, Any] = {
        "arrival": arrival,
        "checklist": checklist(community, request.state.account),
        "urgent": urgent,
        "alerts": community.alerts.on_flags(flag.id for flag in urgent),
        "urgent_counts": community.safety.counts(urgent=True),
        "flag_counts": community.safety.counts(),
        "reading": community.safety.screening.status(),
    }
    if not community.browse.has_threads():
        return render(request, "today/today.html", waiting=None, homes=HOMES, **always)
    waiting = community.vitality.waiting(page, order == "newest", staff=True)
    listed = [item.thread.id for item in waiting.page.items]
    proposed = community.propose_helpers(listed, staff=True)
    answerers = {thread: list(proposed.get(thread, ())) for thread in listed}
    has_paths = any(item.thread.url.startswith("/") for item in waiting.page.items)
    return render(
        request,
        "today/today.html",
        waiting=waiting,
        **always,
        standing=community.safety.standing(item.thread.opening.id for item in waiting.page.items),
        offered=community.browse.answerable(answerers),
        answerers=answerers,
        asked={thread: community.feedback.requests(thread) for thread in answerers},
        outcomes=community.feedback.outcomes(),
        missing=community.imports.missing(),
        now=community.now(),
        order=order,
        links_need_address=has_paths and not community.settings.forum_url,
    )
