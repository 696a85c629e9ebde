"""The Data page: uploads, background jobs and settings."""

from collections.abc import Callable
from typing import Any

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from peerwell.errors import InputError
from peerwell.jobs import Worker
from peerwell.settings import describe_settings, settings_from_environment
from peerwell.sources import ReadOptions
from peerwell.web.access import Admins, JobWorker, OpenCommunity
from peerwell.web.forms import MAX_UPLOAD_BYTES, Uploaders, form_file, form_text
from peerwell.web.guard import as_size
from peerwell.web.rendering import render

router = APIRouter(prefix="/data")

RECENT_JOBS = 4

# The columns that the form offers to map. The command line can map any.
COLUMNS = {
    "author": "Author",
    "created_at": "Date and time",
    "text": "Text",
    "title": "Title",
    "post_id": "Post id",
    "thread_id": "Thread id",
    "parent_id": "Id of the post replied to",
    "group": "Group",
    "recipient": "Recipient of a private message",
}
# `invented` is not here: no click should pass a demo off as real, or the reverse.
SETTINGS = {
    "community_name": "Community name",
    "forum_url": "Forum address",
    "waiting_days": "Days on Today",
    "newcomer_days": "Days as a newcomer",
    "minimum_tenure_days": "Days before meeting newcomers",
    "requests_per_helper": "Requests to a helper",
    "newcomers_per_small_group": "Newcomers to a small group",
    "small_group_members": "Size of a small group",
    "living_posts_per_week": "Posts a week in a living group",
    "sensitive_groups": "Sensitive groups",
    "crisis_webhook": "Crisis webhook",
    "site_url": "Address of this site",
    "embedding_model": "Search model",
    "refit_hours": "Hours between refits",
    "crisis_help": "Help in a crisis",
    "emergency_help": "Help in a medical emergency",
    "eating_disorder_help": "Help with an eating disorder",
    "emergency_terms": "Emergency terms",
}


@router.get("", dependencies=[Admins])
def data_page(request: Request, saved: bool = False) -> Response:
    return _page(request, saved=saved)


@router.get("/jobs", dependencies=[Admins])
def jobs_panel(request: Request, worker: JobWorker) -> Response:
    return render(request, "_jobs.html", **_jobs(worker))


@router.post("/import", dependencies=[Uploaders])
async def upload_export(request: Request, worker: JobWorker) -> Response:
    async with request.form() as form:
        return await _act(
            request, form, lambda: worker.import_export(*form_file(form), _read_options(form))
        )


@router.post("/settings", dependencies=[Admins])
async def save_settings(request: Request, community: OpenCommunity, worker: JobWorker) -> Response:
    def save() -> None:
        community.configure(**{name: form_text(form, name) for name in SETTINGS if name in form})
        worker.wake()

    async with request.form() as form:
        return await _act(request, form, save, "/data?saved=true")


async def _act(
    request: Request, form: FormData, action: Callable[[], None], then: str = "/data"
) -> Response:
    """Do what a form asks, or show the page again with the problem and what was typed."""
    try:
        await run_in_threadpool(action)
    except InputError as error:
        typed = {name: form_text(form, name) for name in form}
        return await run_in_threadpool(_page, request, problem=str(error), typed=typed)
    return RedirectResponse(then, 303)


def _read_options(form: FormData) -> dict[str, Any]:
    options: dict[str, Any] = {
        name: form_text(form, name) for name in ("timezone", "date_order", "encoding", "sheet")
    }
    options["columns"] = {
        name: heading for name in COLUMNS if (heading := form_text(form, f"column_{name}"))
    }
    for name in "exclude_groups", "restricted_groups":
        options[name] = tuple(filter(None, map(str.strip, form_text(form, name).splitlines())))
    options["private_ties"] = bool(form_text(form, "private_ties"))
    given = {name: value for name, value in options.items() if value}
    ReadOptions(**given)  # refuses a slip now, while the form can still be corrected
    return given


def _jobs(worker: Worker) -> dict[str, Any]:
    # `busy` is read first: a job that ends in between then costs one more poll, not a stale page.
    busy, jobs = worker.busy, worker.jobs()
    jobs.sort(key=lambda job: not job.needs_attention)
    return {"busy": busy, "jobs": jobs, "recent": RECENT_JOBS}


def _page(
    request: Request, problem: str = "", saved: bool = False, typed: dict[str, str] | None = None
) -> Response:
    worker, settings = request.app.state.worker, request.app.state.community.settings
    return render(
        request,
        "data.html",
        status=400 if problem else 200,
        problem=problem,
        saved=saved,
        values=msgspec.structs.asdict(settings) | (typed or {}),
        upload_limit=as_size(MAX_UPLOAD_BYTES),
        columns=COLUMNS,
        labels=SETTINGS,
        meanings=describe_settings(),
        overridden=settings_from_environment(),
        **_jobs(worker),
    )
