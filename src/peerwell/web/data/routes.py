"""The Data page: where posts come from, background jobs and backups."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from peerwell.community import Community
from peerwell.errors import InputError
from peerwell.imports import Choice
from peerwell.jobs import Worker
from peerwell.sources import ReadOptions
from peerwell.web.access import Admins, JobWorker, OpenCommunity
from peerwell.web.forms import MAX_UPLOAD_BYTES, Uploaders, form_file, form_text
from peerwell.web.guard import as_size
from peerwell.web.importing.answers import MEANINGS, OTHER_COLUMNS, USUAL_COLUMNS
from peerwell.web.rendering import render, without_hints

router = APIRouter(prefix="/data")

RECENT_JOBS = 4
_DATE_OPTIONS = ("timezone", "date_order")

_COLUMNS = USUAL_COLUMNS | OTHER_COLUMNS | MEANINGS
_CHOICES: dict[str, str | dict[Any, str]] = {
    "columns": "{item}: the column “{value}”",
    "ignore_columns": "The column “{item}” hides no posts",
    "timezone": "Times are in {value}",
    "date_order": {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"},
    "encoding": "Text is in {value}",
    "sheet": "Read the sheet “{value}”",
    "exclude_groups": "Leave out the group “{item}”",
    "include_groups": "Bring in the category “{item}”, and none that is not named",
    "public_groups": "The category “{item}” is public",
    "restricted_groups": "Bring in the restricted category “{item}”",
    "private_ties": {True: "Keep who messaged whom", False: "Do not keep who messaged whom"},
    "whole": {True: "Exports are whole: remove the posts they lack", False: "Exports are partial"},
}


@router.get("", dependencies=[Admins])
def data_page(request: Request) -> Response:
    return _page(request)


@router.get("/jobs", dependencies=[Admins])
def jobs_panel(request: Request, community: OpenCommunity, worker: JobWorker) -> Response:
    return render(request, "data/_jobs.html", **_jobs(community, worker))


@router.post("/missing", dependencies=[Admins])
async def settle_missing(request: Request, community: OpenCommunity, worker: JobWorker) -> Response:
    def settle() -> None:
        if not community.imports.missing():
            raise InputError("That question has been answered already.")
        community.imports.settle(whole=form_text(form, "whole") == "yes")
        worker.wake()

    async with request.form() as form:
        return await _act(request, form, settle)


@router.post("/forget", dependencies=[Admins])
async def forget_choice(request: Request, community: OpenCommunity) -> Response:
    async with request.form() as form:
        option, item = form_text(form, "option"), form_text(form, "item")
        return await _act(request, form, lambda: community.imports.forget(option, item))


@router.post("/members", dependencies=[Uploaders])
async def upload_members(request: Request, worker: JobWorker) -> Response:
    def add() -> None:
        options: dict[str, Any] = {
            name: text for name in _DATE_OPTIONS if (text := form_text(form, name))
        }
        ReadOptions.named(options)  # refuses a slip now, while the form can still be corrected
        worker.add_members(*form_file(form), form_text(form, "holds") == "joins", **options)

    async with request.form() as form:
        return await _act(request, form, add)


async def _act(request: Request, form: FormData, action: Callable[[], None]) -> Response:
    """Do what a form asks, or show the page again with the problem and what was typed."""
    try:
        await run_in_threadpool(action)
    except InputError as error:
        typed = {name: form_text(form, name) for name in form}
        return await run_in_threadpool(
            _page, request, problem=without_hints(str(error)), typed=typed
        )
    return RedirectResponse("/data", 303)


def _jobs(community: Community, worker: Worker) -> dict[str, Any]:
    # `busy` is read first: a job that ends in between then costs one more poll, not a stale page.
    busy, jobs = worker.busy, worker.jobs()
    jobs.sort(key=lambda job: not job.needs_attention)
    return {
        "busy": busy,
        "jobs": jobs,
        "recent": RECENT_JOBS,
        "missing": community.imports.missing(),
        "missing_posts": community.imports.missing_posts(),
        "choices": [(choice, _in_words(choice)) for choice in community.imports.choices()],
    }


def _in_words(choice: Choice) -> str:
    option, item, value = choice
    if isinstance(wording := _CHOICES[option], dict):
        return wording[value]
    return wording.format(
        item=_COLUMNS.get(item, item) if option == "columns" else item, value=value
    )


def _page(request: Request, problem: str = "", typed: dict[str, str] | None = None) -> Response:
    worker, community = request.app.state.worker, request.app.state.community
    return render(
        request,
        "data/data.html",
        status=400 if problem else 200,
        problem=problem,
        values=typed or {},
        upload_limit=as_size(MAX_UPLOAD_BYTES),
        **_jobs(community, worker),
    )
