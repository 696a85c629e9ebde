"""The API's operations. Each docstring is published as its operation's description."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import msgspec
from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from peerwell.accounts.keys import Scope
from peerwell.accounts.staff import Role
from peerwell.errors import InputError
from peerwell.jobs.history import Job
from peerwell.recommend.methods import METHODS
from peerwell.records import NOT_ADVICE, ImportReport, Suggestion
from peerwell.search import RANKERS
from peerwell.web.access import READING_ROLES, JobWorker, OpenCommunity, allow
from peerwell.web.api import answers, feedback
from peerwell.web.api.shapes import (
    POST_FIELDS,
    Refusal,
    SearchResults,
    WaitingThreads,
    waiting_thread,
)
from peerwell.web.refusals import API_PREFIX
from peerwell.web.rendering import without_hints

router = APIRouter(
    prefix=API_PREFIX,
    responses={"4XX": {"model": Refusal, "description": "Refused, with the cause in one line"}},
    generate_unique_id_function=lambda route: route.name,
)

MAX_POSTS_BYTES = 8 * 1024**2

Searchers = allow(*READING_ROLES, scopes=[Scope.SEARCH])
Suggesters = allow(*READING_ROLES, scopes=[Scope.SUGGEST])

_PUBLISHED_THREADS = CapacityLimiter(20)

MOST_RESULTS = 100
Length = Annotated[int, Query(ge=1, le=MOST_RESULTS, description="The most results to return.")]
MemberId = Annotated[str, Query(description="A member's id. An unknown one counts as a newcomer.")]
ThreadId = Annotated[str, Query(description="A thread's id.")]
Method = Annotated[str | None, Query(description="A method of scoring. Left out: the default.")]

_POSTS_BODY = {
    "required": True,
    "content": {
        "application/json": {
            "schema": {
                "type": "array",
                "items": {
                    "type": "object",
                    "required": ["author", "created_at"],
                    "properties": {name: {"description": it} for name, it in POST_FIELDS.items()},
                },
            },
            "example": [
                {
                    "post_id": "901",
                    "thread_id": "77",
                    "author": "42",
                    "created_at": "2025-03-01T09:30:00Z",
                    "group": "Sleep",
                    "title": "Waking at four every night",
                    "text": "Has anything helped you?",
                }
            ],
        }
    },
}


@router.get("/search", dependencies=[Searchers])
async def search(
    community: OpenCommunity,
    q: Annotated[str, Query(description="The question or words to look for.")],
    k: Length = 10,
    ranker: Annotated[str, Query(description=f"One of: {', '.join(RANKERS)}.")] = "hybrid",
    collection: Annotated[
        str | None, Query(description="forum, library, or a collection's name. Left out: all.")
    ] = None,
    viewer: Annotated[str | None, Query(description="The id of the member who asks.")] = None,
    group: Annotated[str | None, Query(description="Only posts in a group, by id or name.")] = None,
    since: Annotated[str | None, Query(description="The first day, as 2024-03-31.")] = None,
    until: Annotated[str | None, Query(description="The last day, as 2024-03-31.")] = None,
    prefer: Annotated[
        str | None, Query(description="plain, technical or any. Left out: what suits the viewer.")
    ] = None,
    as_typed: Annotated[bool, Query(description="Do not correct spelling.")] = False,
) -> SearchResults:
    """The best threads and library documents for a query, one hit for each thread.

    Show any `help` first, even if there are no hits, and the `disclaimer` with the hits.
    Each hit lists any `corrections` to the query. Show them, and offer the query `as_typed`.
    """

    def results() -> SearchResults:
        hits = community.search(
            q, k, ranker, collection, viewer,
            group=group, since=since, until=until, prefer=prefer, as_typed=as_typed,
        )  # fmt: skip
        return SearchResults(community.search_help(q), NOT_ADVICE, hits)

    return await run_in_threadpool(results)  # a plain route changes thread again, to be encoded


async def _suggested(
    suggest: Callable[..., list[Suggestion]], subject: str, k: int, method: str | None
) -> list[Suggestion]:
    """Requests that may wait for a method to be fitted must not use up the others' threads."""
    threads = None if method in (None, *METHODS) else _PUBLISHED_THREADS
    return await to_thread.run_sync(partial(suggest, subject, k, method=method), limiter=threads)


@router.get("/suggestions/threads", dependencies=[Suggesters])
async def suggest_threads(
    community: OpenCommunity, member: MemberId, k: Length = 10, method: Method = None
) -> list[Suggestion]:
    """Threads that a member has not posted in and may care about."""
    return await _suggested(community.recommend_threads, member, k, method)


@router.get("/suggestions/groups", dependencies=[Suggesters])
async def suggest_groups(
    community: OpenCommunity, member: MemberId, k: Length = 10, method: Method = None
) -> list[Suggestion]:
    """Groups that a member has not posted in and may like."""
    return await _suggested(community.recommend_groups, member, k, method)


@router.get("/suggestions/people", dependencies=[Suggesters])
async def suggest_people(
    community: OpenCommunity, member: MemberId, k: Length = 10, method: Method = None
) -> list[Suggestion]:
    """Members whom a member has not met and may like to."""
    return await _suggested(community.recommend_people, member, k, method)


@router.get("/suggestions/answerers", dependencies=[Suggesters])
async def suggest_answerers(
    community: OpenCommunity,
    thread: ThreadId,
    k: Length = 10,
    method: Method = None,
) -> list[Suggestion]:
    """Members who could answer a thread."""
    return await _suggested(community.recommend_answerers, thread, k, method)


@router.get("/suggestions/related-groups", dependencies=[Suggesters])
def related_groups(community: OpenCommunity, thread: ThreadId, k: Length = 3) -> list[Suggestion]:
    """Other groups in which a thread also belongs."""
    return community.related_groups(thread, k)


@router.get("/waiting", dependencies=[allow(*READING_ROLES, scopes=[Scope.WAITING])])
def waiting_threads(
    community: OpenCommunity,
    page: Annotated[int, Query(ge=1, description="A page past the end gives the last.")] = 1,
) -> WaitingThreads:
    """Recent threads with no reply: newcomers' first, then those that have waited longest."""
    settings = community.settings
    found = community.vitality.waiting(page)
    return WaitingThreads(
        threads=[waiting_thread(item, settings.forum_url) for item in found.page.items],
        total=found.total,
        from_newcomers=found.from_newcomers,
        page=found.page.number,
        has_next=found.page.has_next,
    )


@router.post(
    "/posts",
    dependencies=[allow(Role.ADMIN, scopes=[Scope.POSTS], max_body=MAX_POSTS_BYTES)],
    openapi_extra={"requestBody": _POSTS_BODY},
)
async def add_posts(request: Request, community: OpenCommunity, worker: JobWorker) -> ImportReport:
    """Add or update posts. An update keeps the fields that it leaves out. All are kept, or none."""
    try:
        rows = msgspec.json.decode(await request.body(), type=list[dict[str, Any]])
    except msgspec.ValidationError:
        raise InputError('Send a JSON list of posts, even for one: [{"author": …}].') from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise InputError("Send a JSON list of posts, in UTF-8. This is not valid JSON.") from None
    report = await run_in_threadpool(community.add_posts, rows)
    worker.wake()
    return _without_hints(report)


def _without_hints(report: ImportReport) -> ImportReport:
    return replace(report, notices=[*map(without_hints, report.notices)])


@router.get("/jobs", dependencies=[allow(Role.ADMIN, scopes=[Scope.JOBS])])
def list_jobs(worker: JobWorker) -> list[Job]:
    """Background jobs, newest first, with the progress of the one that is running."""
    return [
        replace(
            job,
            message=without_hints(job.message),
            report=job.report and _without_hints(job.report),
        )
        for job in worker.jobs()
    ]


router.include_router(answers.router)
router.include_router(feedback.router)
