"""Themes: what is rising, what is most asked, and what members talk about."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from peerwell.concepts import credit
from peerwell.themes.identity import LONGEST_NAME
from peerwell.themes.saved import FEWEST_THREADS
from peerwell.web.access import Admins, JobWorker, OpenCommunity, Readers
from peerwell.web.rendering import render

router = APIRouter(prefix="/themes", include_in_schema=False)

ThemeId = Annotated[int, Form()]


@router.get("", dependencies=[Readers])
def themes(request: Request, community: OpenCommunity, worker: JobWorker) -> Response:
    subjects = community.subjects
    # Read first: if the job ends in between, the page is polled once more and is not stale.
    fitting, job = worker.is_due("themes") or subjects.is_due(), worker.latest("themes")
    found = subjects.themes(hidden=True)
    return render(
        request,
        "themes/themes.html",
        readiness=subjects.status(),
        problem=community.search_status().problem,
        fitting=fitting,
        job=job,
        themes=[theme for theme in found if not theme.hidden],
        hidden=[theme for theme in found if theme.hidden],
        questions=subjects.most_asked(),
        has_library=bool(community.library.names()),
        credit=credit(),
        fewest_threads=FEWEST_THREADS,
        longest_name=LONGEST_NAME,
    )


@router.post("/rename", dependencies=[Admins])
def rename(community: OpenCommunity, theme: ThemeId, name: Annotated[str, Form()] = "") -> Response:
    community.subjects.rename(theme, name)
    return RedirectResponse(f"/themes#theme-{theme}", 303)


@router.post("/hide", dependencies=[Admins])
def hide(
    community: OpenCommunity, theme: ThemeId, undo: Annotated[bool, Form()] = False
) -> Response:
    community.subjects.hide(theme, not undo)
    return RedirectResponse(f"/themes#theme-{theme}", 303)
