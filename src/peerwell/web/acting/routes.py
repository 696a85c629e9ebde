"""The page on which an admin connects the forum's bot, and says what it may do."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from peerwell.errors import InputError
from peerwell.forums.discourse.acting.facade import HasPostsError
from peerwell.web.access import Admins, OpenCommunity
from peerwell.web.rendering import render

router = APIRouter(dependencies=[Admins], include_in_schema=False)

Text = Annotated[str, Form()]
Tick = Annotated[bool, Form()]


@router.get("/acting")
def page(request: Request) -> HTMLResponse:
    return _page(request)


@router.post("/acting/connect")
def connect(
    request: Request,
    community: OpenCommunity,
    name: Text = "",
    key: Text = "",
    drop_posts: Tick = False,
) -> Response:
    try:
        community.acting.connect(name, key, drop_posts=drop_posts)
    except InputError as error:
        has_posts = isinstance(error, HasPostsError)
        return _page(request, 400, problem=str(error), name=name, has_posts=has_posts)
    return RedirectResponse("/acting", 303)


@router.post("/acting/disconnect")
def disconnect(community: OpenCommunity) -> Response:
    community.acting.disconnect()
    return RedirectResponse("/acting", 303)


@router.post("/acting/flags")
def switch_flags(request: Request, undo: Tick = False) -> Response:
    return _switch(request, "flag", not undo)


@router.post("/acting/messages")
def switch_messages(request: Request, undo: Tick = False) -> Response:
    return _switch(request, "message", not undo)


@router.post("/acting/seen")
def seen(community: OpenCommunity, deed: Annotated[int, Form(ge=0, lt=2**63)]) -> Response:
    community.acting.note_seen(deed)
    return RedirectResponse("/acting#history", 303)


def _switch(request: Request, kind: Literal["flag", "message"], on: bool) -> Response:
    try:
        request.app.state.community.acting.switch(kind, on)
    except InputError as error:
        return _page(request, 400, problem=str(error))
    return RedirectResponse(f"/acting#{kind}", 303)


def _page(request: Request, status: int = 200, **more: Any) -> HTMLResponse:
    community = request.app.state.community
    note, message = community.acting.samples()
    return render(
        request,
        "acting/acting.html",
        status,
        forum=community.sync.address if community.sync.kind == "discourse" else "",
        bot=community.acting.bot,
        obstacle=community.acting.obstacle,
        note=note,
        message=message,
        history=community.acting.history(),
        **more,
    )
