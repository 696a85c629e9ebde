"""The Screens page: admins teach screens of their own, and set how sensitive each screen is."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import RedirectResponse

from peerwell.community import Community
from peerwell.errors import InputError, ModelUnavailableError, NotFoundError
from peerwell.safety.choices import SENSITIVITIES
from peerwell.safety.taught.lessons import split_posts
from peerwell.web.access import Admins, OpenCommunity
from peerwell.web.rendering import address, render

router = APIRouter(dependencies=[Admins], include_in_schema=False)

Text = Annotated[str, Form()]
_MARKS = {"flag": True, "leave": False, "none": None}


@router.get("/screens")
def screens(request: Request, community: OpenCommunity) -> Response:
    return render(request, "screens/screens.html", screens=community.screens.listing(), typed={})


@router.get("/screen")
def screen(request: Request, community: OpenCommunity, name: str) -> Response:
    to_flag, to_leave = map("\n\n".join, community.screens.examples(name))
    return _page(request, community, name, {"to_flag": to_flag, "to_leave": to_leave})


@router.get("/screen/preview")
def preview(request: Request, community: OpenCommunity, name: str) -> Response:
    """The part of a screen's page that has to read posts."""
    found, problem = None, ""
    try:
        found = community.screens.preview(name)
    except (InputError, ModelUnavailableError) as error:
        problem = str(error)
    return render(
        request,
        "screens/_preview.html",
        screen=community.screens.find(name),
        preview=found,
        problem=problem,
        steps=SENSITIVITIES,
    )


@router.post("/screens/add")
def add(
    request: Request,
    community: OpenCommunity,
    screen: Text = "",
    to_flag: Text = "",
    to_leave: Text = "",
) -> Response:
    try:
        name = community.screens.draft(screen, split_posts(to_flag), split_posts(to_leave))
    except InputError as error:
        return render(
            request,
            "screens/screens.html",
            status=400,
            screens=community.screens.listing(),
            typed={"screen": screen, "to_flag": to_flag, "to_leave": to_leave},
            problem=str(error),
        )
    return _back(name)


@router.post("/screen/examples")
def set_examples(
    request: Request,
    community: OpenCommunity,
    screen: Text,
    to_flag: Text = "",
    to_leave: Text = "",
) -> Response:
    try:
        community.screens.set_examples(screen, split_posts(to_flag), split_posts(to_leave))
    except InputError as error:
        typed = {"to_flag": to_flag, "to_leave": to_leave}
        return _page(request, community, screen, typed, str(error))
    return _back(screen, done="examples")


async def _marks(request: Request) -> dict[int, bool | None]:
    """Each field is named by a post's key."""
    fields = (await request.form()).items()
    return {
        int(key): _MARKS[mark]
        for key, mark in fields
        if key.isdecimal() and len(key) < 19 and isinstance(mark, str) and mark in _MARKS
    }


@router.post("/screen/marks")
def mark(
    community: OpenCommunity,
    screen: Text,
    marks: Annotated[dict[int, bool | None], Depends(_marks)],
) -> Response:
    community.screens.mark(screen, marks)
    return _back(screen, done="marks" if marks else "nothing")


@router.post("/screen/sensitivity")
def set_sensitivity(community: OpenCommunity, screen: Text, sensitivity: Text) -> Response:
    community.screens.set_sensitivity(screen, sensitivity)
    return _back(screen, done="sensitivity")


@router.post("/screen/on")
def switch_on(community: OpenCommunity, screen: Text) -> Response:
    community.screens.switch(screen, on=True)
    return _back(screen)


@router.post("/screen/off")
def switch_off(community: OpenCommunity, screen: Text) -> Response:
    community.screens.switch(screen, on=False)
    return _back(screen)


@router.post("/screen/remove")
def remove(community: OpenCommunity, screen: Text) -> Response:
    with suppress(NotFoundError):  # as after a double click
        community.screens.remove(screen, wait=False)
    return RedirectResponse(address("/screens", done="removed"), 303)


def _back(name: str, **query: str) -> Response:
    return RedirectResponse(address("/screen", name=name, **query), 303)


def _page(
    request: Request, community: Community, name: str, typed: dict[str, str], problem: str = ""
) -> Response:
    return render(
        request,
        "screens/screen.html",
        status=400 if problem else 200,
        screen=community.screens.find(name),
        typed=typed,
        problem=problem,
    )
