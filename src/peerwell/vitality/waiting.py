"""Who is waiting for a reply."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from peerwell.browse import Browse, Thread
from peerwell.records import Page, page_of
from peerwell.settings import Settings
from peerwell.store.database import Database
from peerwell.vitality import counts


@dataclass(frozen=True)
class Waiting:
    thread: Thread
    waited: timedelta
    newcomer: bool  # the opener was new when they wrote it


@dataclass(frozen=True)
class WaitingList:
    page: Page[Waiting]
    total: int
    from_newcomers: int
    unthreaded: int  # recent posts whose export does not say whether they ask or reply


def waiting_list(
    database: Database,
    settings: Settings,
    now: datetime,
    page: int = 1,
    newest_first: bool = False,
    staff: bool = False,
) -> WaitingList:
    """Newcomers' threads first, and then those that have waited longest."""
    since = now.timestamp() - timedelta(days=settings.waiting_days).total_seconds()
    with database.reading():
        found = Browse(database).unanswered_threads(since, staff)
        new = {row.thread_id for row in found if row.is_from_newcomer(settings.newcomer_days)}
        found.sort(key=lambda row: (row.created_at, row.thread_id), reverse=newest_first)
        found.sort(key=lambda row: row.thread_id not in new)
        ids = page_of([row.thread_id for row in found], page)
        until = max(now, counts.last_sync(database) or now)  # a quiet forum's clock runs on
        waiting = [
            Waiting(thread, until - thread.opening.created_at, thread.id in new)
            for thread in Browse(database).threads(ids.items)
        ]
        unthreaded = counts.count_unthreaded(database, since)
    return WaitingList(Page(waiting, ids.number, ids.has_next), len(found), len(new), unthreaded)
