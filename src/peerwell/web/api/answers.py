"""Ready answers in the API. The docstring is published as the operation's description."""

from typing import Annotated

from fastapi import APIRouter, Query

from peerwell.accounts.keys import Scope
from peerwell.errors import InputError
from peerwell.records import NOT_ADVICE
from peerwell.web.access import READING_ROLES, OpenCommunity, allow
from peerwell.web.api.shapes import SearchResults

router = APIRouter()


@router.get("/ready-answers", dependencies=[allow(*READING_ROLES, scopes=[Scope.SEARCH])])
def ready_answers(
    community: OpenCommunity,
    thread: Annotated[str, Query(description="A thread's id.")] = "",
    q: Annotated[str, Query(description="A typed question, in place of a thread.")] = "",
    k: Annotated[int, Query(ge=1, le=20, description="The most results to return.")] = 3,
    viewer: Annotated[str | None, Query(description="The id of the member who will read.")] = None,
) -> SearchResults:
    """Earlier replies to the same question, then passages of the library. Often there are none.

    Show any `help` first, and the `disclaimer` with the hits.
    """
    if bool(thread) == bool(q):
        raise InputError("Give either a thread or a question (q).")
    if thread:
        return SearchResults([], NOT_ADVICE, community.ready_answers(thread, k, viewer))
    answers = community.search_answers(q, k, viewer)
    return SearchResults(community.search_help(q), NOT_ADVICE, answers)
