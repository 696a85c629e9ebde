"""The Connect page: choose a kind of forum, check it, tick its boards, and watch it sync."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import FormData

from peerwell.community import Community
from peerwell.errors import PeerwellError
from peerwell.forums.following import KINDS, is_overridden
from peerwell.jobs import Worker
from peerwell.settings import settings_from_environment
from peerwell.web.access import Admins, JobWorker, OpenCommunity
from peerwell.web.forms import form_text
from peerwell.web.rendering import render, without_hints

router = APIRouter(prefix="/connect", dependencies=[Admins], include_in_schema=False)

_INTERVALS = {
    0.5: "Every 30 seconds",
    1: "Every minute",
    5: "Every 5 minutes",
    15: "Every 15 minutes",
    60: "Every hour",
    0: "Only when I ask",
}


async def _form(request: Request) -> FormData:
    return await request.form()


Sent = Annotated[FormData, Depends(_form)]


@router.get("")
def page(request: Request, community: OpenCommunity, kind: str = "") -> HTMLResponse:
    if kind in KINDS and community.sync.kind in ("", kind):
        return _fields_page(request, kind, {})
    return _front_page(request)


@router.get("/progress")
def progress(request: Request, community: OpenCommunity, worker: JobWorker) -> HTMLResponse:
    return render(request, "connect/_progress.html", **_progress(community, worker))


@router.post("/check")
def check(request: Request, form: Sent) -> HTMLResponse:
    return _boards_page(request, form)


@router.post("/save")
def save(request: Request, community: OpenCommunity, worker: JobWorker, form: Sent) -> Response:
    kind, minutes = form_text(form, "kind"), form_text(form, "minutes") or None
    try:
        community.sync.connect(kind, _typed(form), _ticks(form), minutes)
    except PeerwellError as error:
        return _boards_page(request, form, str(error))
    worker.sync_now()
    return RedirectResponse("/connect", 303)


@router.post("/interval")
def set_interval(request: Request, community: OpenCommunity, form: Sent) -> Response:
    try:
        community.configure(sync_minutes=form_text(form, "minutes"))
    except PeerwellError as error:
        return _front_page(request, str(error))
    return RedirectResponse("/connect", 303)


@router.post("/sync")
def sync_now(community: OpenCommunity, worker: JobWorker) -> Response:
    if community.sync.kind:
        worker.sync_now()
    return RedirectResponse("/connect", 303)


@router.post("/disconnect")
def disconnect(request: Request, worker: JobWorker) -> Response:
    try:
        worker.disconnect()
    except PeerwellError as error:
        return _front_page(request, str(error))
    return RedirectResponse("/connect", 303)


def _typed(form: FormData) -> dict[str, str]:
    """A password may begin or end with a space."""
    kind = KINDS.get(form_text(form, "kind"))
    return {
        it.name: value if it.secret else value.strip()
        for it in (kind.fields if kind else ())
        if isinstance(value := form.get(f"field_{it.name}"), str)
    }


def _ticks(form: FormData) -> list[str]:
    return [it for it in form.getlist("board") if isinstance(it, str)]


def _progress(community: Community, worker: Worker) -> dict[str, Any]:
    return {
        "syncing": worker.syncing,
        "job": worker.latest("sync"),
        "synced_at": community.sync.synced_at,
        "has_posts": community.browse.has_threads(),
    }


def _front_page(request: Request, problem: str = "") -> HTMLResponse:
    community, worker = request.app.state.community, request.app.state.worker
    return _render(
        request,
        "connect.html",
        problem,
        kinds=KINDS,
        kind=community.sync.kind,
        connection=community.sync.connection,
        minutes=community.settings.sync_minutes,
        **_progress(community, worker),
    )


def _fields_page(
    request: Request, kind: str, typed: dict[str, str], problem: str = ""
) -> HTMLResponse:
    if kind not in KINDS:
        return _front_page(request, problem)
    draft = request.app.state.community.sync.draft(kind, typed)
    overridden = [it for it in draft.fields if is_overridden(it)]
    return _render(request, "fields.html", problem, kind=kind, draft=draft, overridden=overridden)


def _boards_page(request: Request, form: FormData, problem: str = "") -> HTMLResponse:
    """With a `problem`, the form was this page's own, and its ticks are kept."""
    community = request.app.state.community
    kind, typed = form_text(form, "kind"), _typed(form)
    try:
        checked = community.sync.check(kind, typed)
    except PeerwellError as error:
        return _fields_page(request, kind, typed, str(error))
    draft = community.sync.draft(kind, checked.values)
    return _render(
        request,
        "boards.html",
        problem,
        kind=kind,
        draft=draft,
        checked=checked,
        ticked=_ticks(form) if problem else draft.ticked(checked.boards),
        minutes=community.settings.sync_minutes if community.sync.kind else draft.usual_minutes,
    )


def _render(request: Request, template: str, problem: str, **context: Any) -> HTMLResponse:
    minutes = context.get("minutes", 0)
    return render(
        request,
        f"connect/{template}",
        400 if problem else 200,
        problem=without_hints(problem),
        intervals=_INTERVALS | {minutes: _INTERVALS.get(minutes, f"Every {minutes:g} minutes")},
        interval_is_fixed="sync_minutes" in settings_from_environment(),
        **context,
    )
