"""Search, and the library's pages that it finds."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from peerwell.errors import InputError
from peerwell.records import FORUM, LIBRARY
from peerwell.store import browse
from peerwell.web.access import OpenCommunity, Readers
from peerwell.web.rendering import render

router = APIRouter(dependencies=[Readers], include_in_schema=False)

_THREADS = 20
_DOCUMENTS = 6


@router.get("/search")
def search(request: Request, community: OpenCommunity, q: str = "") -> HTMLResponse:
    query = q.strip()
    has_threads = browse.has_threads(community.database)
    has_library = browse.has_documents(community.database)
    posts, documents, refusal = [], [], ""
    try:
        if query and has_threads:
            posts = community.search(query, k=_THREADS, collection=FORUM)
        if query and has_library:
            documents = community.search(query, k=_DOCUMENTS, collection=LIBRARY)
    except InputError as error:
        refusal = str(error)
    return render(
        request,
        "search.html",
        400 if refusal else 200,
        query=query,
        posts=posts,
        documents=documents,
        refusal=refusal,
        has_threads=has_threads,
        has_library=has_library,
        search_status=community.search_status(),
    )
