"""The first question, the progress that Today polls, and dismissing the checklist."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from peerwell.web.access import Admins, JobWorker, OpenCommunity, Readers
from peerwell.web.rendering import render
from peerwell.web.start.arrival import arrival_of
from peerwell.web.start.homes import HOMES

router = APIRouter(prefix="/start", include_in_schema=False)


@router.get("", dependencies=[Admins])
def start_page(request: Request, home: str = "") -> Response:
    return render(request, "start/start.html", homes=HOMES, home=HOMES.get(home), chosen=home)


@router.get("/progress", dependencies=[Readers])
def progress(
    request: Request, community: OpenCommunity, worker: JobWorker, empty: bool = False
) -> Response:
    """Today reloads at the end, and as soon as one that was `empty` has something to show."""
    arrival = arrival_of(community, worker)
    response = render(request, "start/_arrival.html", arrival=arrival, empty=empty)
    if not arrival.under_way or (empty and community.browse.has_threads()):
        response.headers["HX-Refresh"] = "true"
    return response


@router.post("/dismiss", dependencies=[Admins])
def dismiss_checklist(community: OpenCommunity) -> Response:
    community.configure(show_checklist=False)
    return RedirectResponse("/", 303)
