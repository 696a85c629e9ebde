"""The page on which staff label items one at a time, and a project's status for admins."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from peerwell.stats.agreement import FEWEST_ITEMS
from peerwell.web.access import Admins, AnyStaff, OpenCommunity
from peerwell.web.rendering import address, render

router = APIRouter(prefix="/labelling", include_in_schema=False)

Text = Annotated[str, Form()]
_ANSWERS_A_PAGE = 50


@router.get("", dependencies=[AnyStaff])
def projects(request: Request, community: OpenCommunity) -> Response:
    return render(request, "labelling/projects.html", projects=community.labelling.projects())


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
def status(request: Request, community: OpenCommunity, project: str) -> Response:
    found = community.labelling.status(project)
    return render(request, "labelling/status.html", project=found, fewest=FEWEST_ITEMS)


def _onward(project: str) -> Response:
    return RedirectResponse(address("/labelling/item", project=project), 303)
