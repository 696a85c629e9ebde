"""Impressions, requests to help, restrictions and the groups' statuses, as they are stored."""

import time
from collections.abc import Iterable

from peerwell.records import HelpRequest, Restriction, RestrictionKind
from peerwell.store.database import DAY, LISTED, WEEK, Database, as_list, as_time
from peerwell.store.erasure.erasures import is_erased

_IMPRESSIONS_KEPT = 4 * WEEK
_IMPRESSIONS_COUNTED = 1000  # enough to tell shares apart, and quick however busy the week was
_STATUS_HOLDS_FOR = 28 * DAY  # as far ahead as the forecast behind a status looks


def add_impressions(
    database: Database, member: str, groups: Iterable[str], at: float, newcomer: bool
) -> None:
    with database.writing():
        if is_erased(database, member):
            return
        expired = min(at, time.time()) - _IMPRESSIONS_KEPT
        database.execute("DELETE FROM impressions WHERE at < ?", [expired])
        database.execute_many(
            """INSERT INTO impressions VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
               SET at = excluded.at, newcomer = excluded.newcomer WHERE excluded.at > at""",
            ((group, member, at, newcomer) for group in groups),
        )


def recent_impressions(database: Database, at: float) -> dict[str, int]:
    """How many of the week's latest impressions each group had."""
    rows = database.execute(
        """SELECT group_id, count(*) FROM (
               SELECT group_id FROM impressions WHERE at > ? AND at <= ? ORDER BY at DESC LIMIT ?)
           GROUP BY group_id""",
        [at - WEEK, at, _IMPRESSIONS_COUNTED],
    )
    return dict(rows.fetchall())


def requests_in_busiest_week(database: Database, member: str, at: float) -> int:
    """The most requests that the member has in any seven days that include a time."""
    times = database.column(
        "SELECT at FROM help_requests WHERE member = ? AND at > ? AND at < ?",
        [member, at - WEEK, at + WEEK],
    )
    ends = [at, *(later for later in times if later > at)]
    return max(sum(end - WEEK < asked <= end for asked in times) for end in ends)


def requests_for(database: Database, thread: str) -> list[HelpRequest]:
    rows = database.execute(
        """SELECT r.member, m.name, r.at, asked_by
           FROM help_requests r JOIN members m ON m.id = r.member
           WHERE r.thread_id = ? ORDER BY r.at""",
        [thread],
    )
    return [HelpRequest(member, name, as_time(at), by) for member, name, at, by in rows]


def asked_per_thread(database: Database, threads: Iterable[str]) -> dict[str, int]:
    sql = f"SELECT thread_id, count(*) FROM help_requests WHERE thread_id {LISTED} GROUP BY 1"
    return dict(database.execute(sql, [as_list(threads)]).fetchall())


def set_restriction(database: Database, member: str, kind: RestrictionKind, holds: bool) -> None:
    with database.writing():
        if holds and not is_erased(database, member):
            sql = "INSERT OR IGNORE INTO restrictions VALUES (?, ?, ?)"
            database.execute(sql, [member, kind, time.time()])
        else:
            sql = "DELETE FROM restrictions WHERE member = ? AND kind = ?"
            database.execute(sql, [member, kind])


def restrictions(database: Database, member: str | None = None) -> list[Restriction]:
    """One member's, or everyone's. Newest first."""
    rows = database.execute(
        """SELECT r.member, coalesce(m.name, r.member), r.kind, r.since
           FROM restrictions r LEFT JOIN members m ON m.id = r.member
           WHERE :member IS NULL OR r.member = :member ORDER BY r.since DESC""",
        {"member": member},
    )
    return [Restriction(id_, name, kind, as_time(since)) for id_, name, kind, since in rows]


def groups_with_status(database: Database, status: str, present: float) -> set[str]:
    """Empty if the statuses are too old at `present`, or come from a later day."""
    sql = "SELECT group_id FROM group_status WHERE status = ? AND as_of BETWEEN ? AND ?"
    return set(database.column(sql, [status, present - _STATUS_HOLDS_FOR, present + DAY]))
