"""The page on which staff label items one at a time, and a project's status for admins."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from peerwell.labelling.facade import USUAL_SIZE
from peerwell.stats.agreement import FEWEST_ITEMS
from peerwell.web.access import Admins, AnyStaff, OpenCommunity
from peerwell.web.guard import as_size
from peerwell.web.rendering import address, render

router = APIRouter(prefix="/labelling", include_in_schema=False)

Text = Annotated[str, Form()]
MAX_TABLE_BYTES = 128 * 1024**2  # a table is read whole, while its uploader waits
_ANSWERS_A_PAGE = 50


@router.get("", dependencies=[AnyStaff])
def projects(request: Request) -> Response:
    return projects_page(request)


@router.get("/item", dependencies=[AnyStaff])
def next_item(request: Request, community: OpenCommunity, project: str) -> Response:
    turn = community.labelling.turn(project, request.state.account.name)
    return render(request, "labelling/item.html", project=project, turn=turn)


@router.get("/answers", dependencies=[AnyStaff])
def own_answers(
    request: Request, community: OpenCommunity, project: str, start: Annotated[int, Query(ge=0)] = 0
) -> Response:
    labeller = request.state.account.name
    answers = community.labelling.own_answers(project, labeller, start, _ANSWERS_A_PAGE + 1)
    return render(
        request,
        "labelling/answers.html",
        project=project,
        answers=answers[:_ANSWERS_A_PAGE],
        older=start + _ANSWERS_A_PAGE if len(answers) > _ANSWERS_A_PAGE else None,
    )


@router.post("/answer", dependencies=[AnyStaff])
def answer(
    request: Request, community: OpenCommunity, project: Text, item: Text, option: Text = ""
) -> Response:
    """With no option, the item is skipped."""
    community.labelling.answer(project, request.state.account.name, item, option or None)
    return _onward(project)


@router.post("/undo", dependencies=[AnyStaff])
def undo(request: Request, community: OpenCommunity, project: Text, item: Text) -> Response:
    community.labelling.undo(project, request.state.account.name, item)
    return _onward(project)


@router.post("/restore", dependencies=[AnyStaff])
def restore(request: Request, community: OpenCommunity, project: Text) -> Response:
    community.labelling.restore_skipped(project, request.state.account.name)
    return _onward(project)


@router.get("/status", dependencies=[Admins])
def status(request: Request, project: str, added: int | None = None, skipped: int = 0) -> Response:
    return status_page(request, project, added=added, skipped=skipped)


def projects_page(
    request: Request, problem: str = "", typed: dict[str, str] | None = None
) -> Response:
    return render(
        request,
        "labelling/projects.html",
        status=400 if problem else 200,
        projects=request.app.state.community.labelling.projects(),
        problem=problem,
        values=typed or {},
        usual_size=USUAL_SIZE,
        upload_limit=as_size(MAX_TABLE_BYTES),
    )


def status_page(request: Request, project: str, problem: str = "", **told: object) -> Response:
    return render(
        request,
        "labelling/status.html",
        400 if problem else 200,
        project=request.app.state.community.labelling.status(project),
        fewest=FEWEST_ITEMS,
        problem=problem,
        **told,
    )


def _onward(project: str) -> Response:
    return RedirectResponse(address("/labelling/item", project=project), 303)
