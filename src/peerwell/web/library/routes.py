"""The Library page: collections and their documents, which admins add and remove."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool

from peerwell.community import Community
from peerwell.errors import InputError, NotFoundError
from peerwell.sources.table import cells
from peerwell.web.access import Admins, JobWorker, OpenCommunity, Readers
from peerwell.web.forms import MAX_UPLOAD_BYTES, Uploaders, form_file, form_text
from peerwell.web.guard import as_size
from peerwell.web.parameters import Id, PageNumber
from peerwell.web.rendering import address, render

router = APIRouter(include_in_schema=False)


@router.get("/library", dependencies=[Readers])
def library(request: Request) -> Response:
    return _page(request)


@router.get("/library/collection", dependencies=[Readers])
def collection(
    request: Request, community: OpenCommunity, name: str, page: PageNumber = 1
) -> Response:
    documents = community.library.page(name, page)
    return render(request, "library/collection.html", name=name, documents=documents)


@router.get("/document", dependencies=[Readers])
def document(request: Request, community: OpenCommunity, collection: str, id_: Id) -> Response:
    found = community.library.document(collection, id_)
    return render(request, "search/document.html", document=found)


@router.post("/library/add", dependencies=[Uploaders])
async def add(request: Request, worker: JobWorker) -> Response:
    async with request.form() as form:
        typed = {name: form_text(form, name) for name in ("collection", "technicality")}
        try:
            label = cells.number(typed["technicality"], "Technicality")
            name = typed["collection"] or None
            await run_in_threadpool(worker.add_library, *form_file(form), name, label)
        except InputError as error:
            return await run_in_threadpool(_page, request, str(error), typed)
    return RedirectResponse("/library", 303)


@router.post("/library/add-site", dependencies=[Admins])
def add_site(
    request: Request,
    community: OpenCommunity,
    worker: JobWorker,
    site: Annotated[str, Form()] = "",
    collection: Annotated[str, Form()] = "",
) -> Response:
    try:
        community.websites.add_later(site, collection)
    except InputError as error:
        return _page(request, str(error), {"site": site, "site_collection": collection})
    worker.wake_websites()
    return RedirectResponse("/library", 303)


@router.post("/library/refresh-site", dependencies=[Admins])
def refresh_site(
    community: OpenCommunity, worker: JobWorker, site: Annotated[str, Form()]
) -> Response:
    community.websites.refresh_later(site)
    worker.wake_websites()
    return RedirectResponse("/library", 303)


@router.post("/library/remove-site", dependencies=[Admins])
def remove_site(community: OpenCommunity, site: Annotated[str, Form()]) -> Response:
    with suppress(NotFoundError):  # a double click
        community.websites.remove(site)
    return RedirectResponse(address("/library", gone="site"), 303)


@router.post("/library/remove-collection", dependencies=[Admins])
def remove_collection(community: OpenCommunity, collection: Annotated[str, Form()]) -> Response:
    return _remove(community, collection, None)


@router.post("/library/remove-document", dependencies=[Admins])
def remove_document(
    community: OpenCommunity, collection: Annotated[str, Form()], document: Annotated[str, Form()]
) -> Response:
    return _remove(community, collection, [document])


def _remove(community: Community, collection: str, ids: list[str] | None) -> Response:
    """After a double click, only the answer to the second is seen. It too says what is so."""
    with suppress(NotFoundError):
        community.remove_documents(collection, ids, wait=False)
    gone = "collection" if ids is None else "document"
    if collection in community.library.names():
        return RedirectResponse(address("/library/collection", name=collection, gone=gone), 303)
    return RedirectResponse(address("/library", gone=gone), 303)


def _page(request: Request, problem: str = "", typed: dict[str, str] | None = None) -> Response:
    state = request.app.state
    # The job is read first: if it ends in between, the page is polled once more and is not stale.
    job, reading = state.worker.latest("library"), state.worker.latest("websites")
    websites = state.community.websites.all()
    busy = any(each and each.state in ("queued", "running") for each in (job, reading))
    return render(
        request,
        "library/library.html",
        status=400 if problem else 200,
        job=job,
        reading=reading,
        websites=websites,
        busy=busy or any(site.waiting and not site.resting_until for site in websites),
        collections=state.community.collections(),
        problem=problem,
        values=typed or {},
        upload_limit=as_size(MAX_UPLOAD_BYTES),
    )
