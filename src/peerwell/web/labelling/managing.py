"""Admins make, extend, export and remove labelling projects. Exports are POSTs, to be audited."""

import re
import shutil
from contextlib import suppress
from typing import Annotated, BinaryIO

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool

from peerwell.accounts.staff import Role
from peerwell.community import Community
from peerwell.errors import InputError, NotFoundError
from peerwell.jobs.uploads import stage_file
from peerwell.labelling.schemes import SHIPPED
from peerwell.stats.sampling import GIVEN, STRATIFIED
from peerwell.text.spreadsheets import csv_text
from peerwell.web.access import Admins, OpenCommunity, allow
from peerwell.web.forms import form_file, form_text
from peerwell.web.labelling.routes import MAX_TABLE_BYTES, Text, projects_page, status_page
from peerwell.web.rendering import address, render

router = APIRouter(prefix="/labelling", include_in_schema=False)

_COLUMNS = "text", "issue", "private", "public", "visibility"
_FIELDS = "project", "source", "scheme", "sample", "size", "issues", "ignore", *_COLUMNS


@router.post("/create", dependencies=[allow(Role.ADMIN, max_body=MAX_TABLE_BYTES)])
async def create(request: Request, community: OpenCommunity) -> Response:
    async with request.form() as form:
        typed = {name: form_text(form, name) for name in _FIELDS}
        try:
            if typed["source"] != "table" and getattr(form.get("file"), "filename", None):
                raise InputError("You chose a file. Tick “A table”, or clear the file.")
            upload = form_file(form) if typed["source"] == "table" else None
            told = await run_in_threadpool(_create, community, typed, upload)
        except InputError as error:
            return await run_in_threadpool(projects_page, request, str(error), typed)
    request.state.audited = {"project": typed["project"]}
    onward = address("/labelling/status", project=typed["project"], **told)
    if "hx-request" in request.headers:
        return Response(status_code=204, headers={"HX-Redirect": onward})
    return RedirectResponse(onward, 303)


@router.post("/extend", dependencies=[Admins])
def extend(
    request: Request, community: OpenCommunity, project: Text, size: Text = "", issues: Text = ""
) -> Response:
    try:
        if not community.labelling.status(project).of_posts:
            raise InputError("This project was not drawn from the community’s posts.")
        report = community.labelling.create(
            project, size=_size(size), extend=True, issues=_names(issues)
        )
    except InputError as error:
        return status_page(request, project, problem=str(error), size=size, issues=issues)
    return RedirectResponse(address("/labelling/status", project=project, added=report.added), 303)


@router.post("/export", dependencies=[Admins])
def export(
    community: OpenCommunity, project: Text, resolution: Annotated[str, Form()] = ""
) -> Response:
    """With no resolution, the items that still want answers."""
    table = community.labelling.exported(project, resolution or None)
    name = re.sub(r"[^A-Za-z0-9]+", "-", f"{project} {resolution or 'unfinished'}").strip("-")
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(
        csv_text(table.columns, table.iter_rows()), media_type="text/csv", headers=headers
    )


@router.get("/remove", dependencies=[Admins])
def ask_to_remove(request: Request, community: OpenCommunity, project: str) -> Response:
    return render(request, "labelling/remove.html", project=community.labelling.status(project))


@router.post("/remove", dependencies=[Admins])
def remove(community: OpenCommunity, project: Text) -> Response:
    with suppress(NotFoundError):  # a double click
        community.labelling.remove(project)
    return RedirectResponse(address("/labelling", gone="project"), 303)


def _create(
    community: Community, typed: dict[str, str], upload: tuple[str, BinaryIO] | None
) -> dict[str, int]:
    """Returns the counts that the next page tells of."""
    if typed["scheme"] not in SHIPPED:  # any other name would be read as a path on the server
        raise InputError("Choose what the labellers are asked.")
    whole = typed["sample"] == GIVEN
    if whole and not upload:
        raise InputError("Only a table can be taken whole. Choose a sample of the posts.")
    size = None if whole else _size(typed["size"])
    path = upload and stage_file(community.folder, "labels", *upload)
    try:
        report = community.labelling.create(
            typed["project"],
            path,
            SHIPPED[typed["scheme"]],
            sample=None if whole else typed["sample"] or STRATIFIED,
            size=size,
            issues=_names(typed["issues"]),
            columns={name: typed[name] for name in _COLUMNS if typed[name]},
            ignore_columns=_names(typed["ignore"]),
        )
    except InputError as error:  # the uploader knows the file by its name alone
        raise InputError(str(error).replace(str(path), path.name)) if path else error from None
    finally:
        if path:
            shutil.rmtree(path.parent, ignore_errors=True)
    return {"added": report.added, "skipped": sum(report.skipped.values())}


def _names(typed: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, typed.split(","))))


def _size(typed: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", digits := typed.strip().replace(",", "")):
        raise InputError("Give the number of items as a whole number, such as 300.")
    return int(digits)
