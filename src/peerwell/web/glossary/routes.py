"""The Glossary page, where admins also add the community's own words."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from peerwell.errors import InputError
from peerwell.web.access import Admins, OpenCommunity, Readers
from peerwell.web.rendering import address, render

_READING_SECONDS = 1.5  # for each request; the page asks again until every text is read
_PAIRS_SHOWN = 200

router = APIRouter(prefix="/glossary", include_in_schema=False)
Typed = Annotated[str, Form()]


@router.get("", dependencies=[Readers])
def glossary(request: Request) -> Response:
    return _page(request)


@router.post("/add", dependencies=[Admins])
def add(
    request: Request,
    community: OpenCommunity,
    wording: Typed = "",
    means: Typed = "",
    kind: Typed = "",
) -> Response:
    try:
        community.words.add(wording, means, kind or None)
    except InputError as error:
        return _page(request, str(error), {"wording": wording, "means": means, "kind": kind})
    return RedirectResponse(address("/glossary", done="added"), 303)


@router.post("/remove", dependencies=[Admins])
def remove(community: OpenCommunity, wording: Typed) -> Response:
    community.words.remove(wording)
    return RedirectResponse(address("/glossary", done="removed"), 303)


def _page(request: Request, problem: str = "", typed: dict[str, str] | None = None) -> Response:
    from peerwell.concepts import credit

    community = request.app.state.community
    pairs, unread = community.words.glossary(_READING_SECONDS)
    return render(
        request,
        "glossary/glossary.html",
        status=400 if problem else 200,
        pairs=pairs[:_PAIRS_SHOWN],
        found=len(pairs),
        unread=unread,
        no_library=community.library.is_empty(),
        own=community.words.own(),
        credit=credit(),
        problem=problem,
        values=typed or {},
    )
