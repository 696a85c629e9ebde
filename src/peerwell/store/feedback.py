"""Keeps impressions, requests to help, dismissals and restrictions. The gate applies them."""

import time
from collections.abc import Iterable

from peerwell.records import HelpRequest, Offer, Restriction, RestrictionKind
from peerwell.store.database import WEEK, Database, as_time
from peerwell.store.erasure.erasures import is_erased

_IMPRESSIONS_KEPT = 4 * WEEK
_IMPRESSIONS_COUNTED = 1000  # enough to tell shares apart, and quick however busy the week was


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


def add_request(database: Database, thread: str, member: str, at: float, by: str) -> None:
    database.write("INSERT INTO help_requests VALUES (?, ?, ?, ?)", [thread, member, at, by])


def remove_request(database: Database, thread: str, member: str) -> None:
    sql = "DELETE FROM help_requests WHERE thread_id = ? AND member = ?"
    database.write(sql, [thread, member])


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


def add_dismissal(database: Database, member: str, kind: Offer, item: str) -> None:
    with database.writing():
        if is_erased(database, member):
            return
        database.execute("INSERT OR IGNORE INTO dismissals VALUES (?, ?, ?)", [member, kind, item])


def undo_dismissal(database: Database, member: str, kind: Offer, item: str) -> None:
    sql = "DELETE FROM dismissals WHERE member = ? AND kind = ? AND item = ?"
    database.write(sql, [member, kind, item])


def dismissed(database: Database, member: str | None, kind: str) -> set[str]:
    sql = "SELECT item FROM dismissals WHERE member = ? AND kind = ?"
    return set(database.column(sql, [member, kind]))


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
