"""Counts and times of public posts, for the waiting list and the overview.

Times are seconds since 1970. A range includes its start and not its end.
"""

from datetime import datetime

from peerwell.store.database import Database, as_time
from peerwell.store.evidence import FIRST_POST_IS_KNOWN, TRULY_OPENS
from peerwell.store.flags import FIRST_ANSWER_AT


def first_post_time(database: Database) -> float | None:
    earliest: float | None = database.value("SELECT min(created_at) FROM threads")
    return earliest


def count_unthreaded(database: Database, since: float) -> int:
    """Posts of which it is not known whether they ask or reply."""
    sql = "SELECT count(*) FROM posts WHERE created_at >= ? AND NOT threaded AND recipient = ''"
    return int(database.value(sql, [since]))


def count_maybe_new(database: Database, since: float) -> int:
    """Members first seen since a time, who may have posted before the export begins."""
    sql = f"SELECT count(*) FROM members m WHERE first_post_at >= ? AND NOT {FIRST_POST_IS_KNOWN}"
    return int(database.value(sql, [since]))


def posts_and_authors(database: Database, start: float, end: float) -> tuple[int, int]:
    posts, authors = database.execute(
        """SELECT count(*), count(DISTINCT nullif(author, '')) FROM posts
           WHERE created_at >= ? AND created_at < ? AND recipient = ''""",
        [start, end],
    ).fetchone()
    return posts, authors


def group_posts(database: Database, group_id: str, start: float, end: float) -> int:
    sql = (
        "SELECT count(*) FROM post_groups WHERE group_id = ? AND created_at >= ? AND created_at < ?"
    )
    return int(database.value(sql, [group_id, start, end]))


def first_replies(database: Database, since: float) -> list[tuple[float, float | None]]:
    """When each thread was opened, and when someone else first replied and was not withheld."""
    rows = database.execute(
        f"""SELECT t.created_at, {FIRST_ANSWER_AT}
            FROM threads t JOIN posts o ON o.key = t.opening_key
            WHERE t.created_at >= ? AND {TRULY_OPENS}""",
        [since],
    )
    return [tuple(row) for row in rows]


def first_returns(database: Database, since: float, gap: float) -> list[tuple[float, float | None]]:
    """When each newcomer first posted, and when they next did at least `gap` seconds later."""
    rows = database.execute(
        f"""SELECT first_post_at,
             (SELECT min(created_at) FROM posts
              WHERE author = m.id AND created_at >= m.first_post_at + ? AND recipient = '')
           FROM members m WHERE first_post_at >= ? AND {FIRST_POST_IS_KNOWN}""",
        [gap, since],
    )
    return [tuple(row) for row in rows]


def last_sync(database: Database) -> datetime | None:
    """When a live forum was last known to have no further reply."""
    at = database.value("SELECT synced_at FROM connection")
    return as_time(at) if at else None
