"""The upload page: a file is previewed, then imported, and the last import can be undone."""

from collections.abc import Callable
from functools import cache, partial
from zoneinfo import available_timezones

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from peerwell.community import Community
from peerwell.errors import InputError, PeerwellError
from peerwell.imports.doubts import sounds_private
from peerwell.imports.preview import Preview
from peerwell.jobs import Worker
from peerwell.jobs.previews import Draft
from peerwell.sources import ReadOptions
from peerwell.web.access import Admins, JobWorker, OpenCommunity
from peerwell.web.forms import MAX_UPLOAD_BYTES, Uploaders, form_file, form_text
from peerwell.web.guard import as_size
from peerwell.web.importing import answers
from peerwell.web.rendering import render, without_hints

router = APIRouter(prefix="/import", include_in_schema=False)

PATIENCE_SECONDS = 4.0  # a preview that takes longer shows its progress
_OUT_OF_DATE = "That page was out of date, so nothing was done. This is how things stand now."


@router.get("", dependencies=[Admins])
def import_page(request: Request, undone: bool = False) -> Response:
    return _page(request, undone=undone)


@router.post("", dependencies=[Uploaders])
async def upload(request: Request, worker: JobWorker) -> Response:
    def accept() -> str:
        worker.previews.accept(*form_file(form)).ready.wait(PATIENCE_SECONDS)
        return "/import"

    async with request.form() as form:
        return await _act(request, accept)


@router.get("/progress", dependencies=[Admins])
def progress(request: Request, worker: JobWorker) -> Response:
    draft = worker.previews.current()
    if not draft:  # it was imported, or cancelled elsewhere
        return Response(status_code=204, headers={"HX-Redirect": "/"})
    if draft.ready.is_set():
        return Response(status_code=204, headers={"HX-Refresh": "true"})
    return render(request, "importing/_progress.html", draft=draft)


@router.post("/preview", dependencies=[Admins])
async def preview_again(request: Request, worker: JobWorker) -> Response:
    def revise() -> str:
        _revised(worker, form)
        return "/import"

    async with request.form() as form:
        return await _act(request, revise)


@router.post("/confirm", dependencies=[Admins])
async def confirm(request: Request, worker: JobWorker) -> Response:
    def start() -> str:
        first, shown = _shown(worker, form)
        begin = partial(_import, worker, shown, answers.ticked_boards(shown, form))
        if (draft := _revised(worker, form, begin)) is first:
            begin(draft)
        elif draft.refusal or not draft.ready.is_set():
            return "/import"
        return "/"

    async with request.form() as form:
        return await _act(request, start)


@router.post("/cancel", dependencies=[Admins])
def cancel(worker: JobWorker) -> Response:
    if draft := worker.previews.current():
        worker.previews.discard(draft)
    return RedirectResponse("/import", 303)


@router.post("/undo", dependencies=[Admins])
async def undo(request: Request, community: OpenCommunity, worker: JobWorker) -> Response:
    def take_back() -> str:
        last = community.imports.last()
        if _is_importing(worker) or not last or last.at.isoformat() != form_text(form, "at"):
            raise InputError(_OUT_OF_DATE)
        community.imports.undo()
        worker.prepare()
        return "/import?undone=true"

    async with request.form() as form:
        return await _act(request, take_back)


async def _act(request: Request, action: Callable[[], str]) -> Response:
    try:
        return RedirectResponse(await run_in_threadpool(action), 303)
    except PeerwellError as error:
        return await run_in_threadpool(_page, request, without_hints(str(error)))


def _shown(worker: Worker, form: FormData) -> tuple[Draft, Preview]:
    draft = worker.previews.current()
    if not (draft and draft.preview and draft.token == form_text(form, "token")):
        raise InputError(_OUT_OF_DATE if draft else "That file is no longer waiting here.")
    return draft, draft.preview


def _revised(worker: Worker, form: FormData, then: Callable[[Draft], None] | None = None) -> Draft:
    draft, preview = _shown(worker, form)
    if (options := answers.answered(preview, form)) != preview.options:
        ReadOptions.named({it: options[it] for it in ("timezone", "encoding") if it in options})
        draft = worker.previews.revise(draft, options, then)
        draft.ready.wait(PATIENCE_SECONDS)
    return draft


def _import(worker: Worker, shown: Preview, ticked: set[str], draft: Draft) -> None:
    if not (draft.preview and _holds_no_surprise(draft.preview, shown, ticked)):
        raise InputError("Nothing is imported yet. Check the new preview, then press Import.")
    worker.import_export(draft.path.name, draft.path, draft.preview.options)
    worker.previews.discard(draft)


def _holds_no_surprise(preview: Preview, shown: Preview, ticked: set[str]) -> bool:
    """No board comes in that was not ticked, and no column is read that was not chosen."""
    taken = {board.id for board in answers.shown_boards(preview) if board.taken}
    same_sheet = not (preview.table and shown.table) or preview.table.sheet == shown.table.sheet
    return not preview.problems and taken == ticked and same_sheet


def _is_importing(worker: Worker) -> bool:
    job = worker.latest("import")
    return job is not None and job.state in ("queued", "running")


@cache
def _time_zones() -> list[str]:
    places = (it for it in available_timezones() if "/" in it and not it.startswith("Etc/"))
    return ["UTC", *sorted(places)]


def _page(request: Request, problem: str = "", undone: bool = False) -> Response:
    worker: Worker = request.app.state.worker
    community: Community = request.app.state.community
    status = 400 if problem else 200
    if draft := worker.previews.current():
        return render(
            request,
            "importing/preview.html",
            status,
            problem=problem or without_hints(draft.refusal),
            draft=draft,
            preview=draft.preview,
            answers=answers,
            sounds_private=sounds_private,
            time_zones=_time_zones(),
        )
    importing = _is_importing(worker)
    return render(
        request,
        "importing/upload.html",
        status,
        problem=problem,
        undone=undone,
        importing=importing,
        last=None if importing else community.imports.last(),
        upload_limit=as_size(MAX_UPLOAD_BYTES),
    )
