"""Search, and the library's pages that it finds."""

from functools import partial

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from peerwell.errors import InputError, NotFoundError
from peerwell.records import FORUM, LIBRARY, NOT_ADVICE, Hit
from peerwell.text.words import terms
from peerwell.web.access import OpenCommunity, Readers
from peerwell.web.rendering import render

router = APIRouter(dependencies=[Readers], include_in_schema=False)

_RESULTS = 20
_DOCUMENTS_BESIDE_POSTS = 6


@router.get("/search")
def search(
    request: Request,
    community: OpenCommunity,
    q: str = "",
    collection: str = "",
    group: str = "",
    since: str = "",
    until: str = "",
    prefer: str = "",
    as_typed: bool = False,
) -> HTMLResponse:
    """A group narrows the members' posts, and leaves the library beside them as it is."""
    query = q.strip()
    has_threads, has_library = community.browse.has_threads(), not community.library.is_empty()
    in_threads = has_threads and collection in ("", FORUM)
    in_library = collection != FORUM and (has_library or bool(collection))
    find = partial(
        community.search,
        query,
        since=since,
        until=until,
        prefer=prefer or None,
        as_typed=as_typed,
        staff=True,
    )
    posts, documents, refusal, dates_hide_pages = list[Hit](), list[Hit](), "", False
    try:
        if query and in_threads:
            posts = find(k=_RESULTS, collection=FORUM, group=group)
        if query and in_library:
            k = _DOCUMENTS_BESIDE_POSTS if in_threads else _RESULTS
            documents = find(k=k, collection=collection or LIBRARY)
            if since or until:
                at_any_date = find(k=k, collection=collection or LIBRARY, since=None, until=None)
                undated = any(hit.created_at is None for hit in at_any_date)
                dates_hide_pages = undated or len(at_any_date) > len(documents)
    except (InputError, NotFoundError) as error:
        refusal = str(error)
    chosen = {
        "collection": collection, "group": group, "since": since, "until": until, "prefer": prefer
    }  # fmt: skip
    return render(
        request,
        "search/search.html",
        400 if refusal else 200,
        query=query,
        help=community.search_help(query),
        not_advice=NOT_ADVICE,
        posts=posts,
        documents=documents,
        by_meaning_alone=_by_meaning_alone(query, posts + documents),
        refusal=refusal,
        dates_hide_pages=dates_hide_pages,
        corrections=next((hit.corrections for hit in posts + documents), ()),
        chosen={name: value for name, value in chosen.items() if value},
        groups=community.browse.group_names(),
        collections=community.library.names(),
        in_threads=in_threads,
        in_library=in_library,
        has_threads=has_threads,
        has_library=has_library,
        search_status=community.search_status(),
    )


def _by_meaning_alone(query: str, hits: list[Hit]) -> bool:
    """Search by meaning finds something for any query, even for nonsense."""
    typed = set(terms(query))
    return bool(hits) and not any(it.marks or typed.intersection(terms(it.title)) for it in hits)
