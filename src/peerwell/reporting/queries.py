"""What happened between two times, as frames. A range includes its start and not its end.

Every frame has `member`, which is null for a guest, and `at`. Those of waits have `ended` too.
"""

import polars as pl

from peerwell.store.database import DAY, Database, as_list
from peerwell.store.evidence import FIRST_POST_IS_KNOWN, IS_A_REPLY, TRULY_OPENS
from peerwell.store.flags import IS_URGENT, WITHHOLDS
from peerwell.store.frames import as_frame

_BOTS = "(SELECT value FROM json_each(:bots))"
_SHOWN = f"""NOT EXISTS (SELECT 1 FROM flags WHERE post_key = r.key AND {WITHHOLDS})
    AND NOT EXISTS (SELECT 1 FROM missing_posts WHERE post_id = r.id)"""
_HAS_A_CLOCK = "CAST(t.created_at AS INTEGER) % 900 != 0"  # no midnight, in any time zone
_INSTANT_SECONDS, _FEWEST_INSTANT = 60, 10
_FIRST_USE = """(SELECT min(at) FROM (SELECT min(at) AS at FROM audit
    UNION ALL SELECT min(at) FROM flag_decisions UNION ALL SELECT connected_at FROM connection))"""


def unmarked_bots(database: Database) -> list[str]:
    """Accounts most of whose posts are a thread's first reply, within a minute of its opening."""
    return database.column(
        f"""SELECT m.id FROM threads t
            CROSS JOIN posts r ON r.thread_id = t.id AND r.created_at = t.first_reply_at
            CROSS JOIN members m ON m.id = r.author
            WHERE t.first_reply_at - t.created_at <= {_INSTANT_SECONDS} AND {_HAS_A_CLOCK}
                AND r.author != t.author
            GROUP BY m.id HAVING count(*) >= {_FEWEST_INSTANT} AND 2 * count(*) > m.posts"""
    )


def group_ids(database: Database) -> list[str]:
    return database.column("SELECT id FROM groups")


def holds_words(database: Database) -> bool:
    return database.value("SELECT 1 FROM posts WHERE title != '' OR text != ''") is not None


def holds_replies(database: Database) -> bool:
    return database.value("SELECT 1 FROM threads WHERE posts > 1") is not None


def holds_times_of_day(database: Database) -> bool:
    """False if threads all last whole days, give or take summer time, and some replies no time."""
    timed = f"SELECT 1 FROM threads WHERE (last_post_at - created_at + 3600) % {DAY} > 7200"
    at_once = "SELECT 1 FROM threads WHERE first_reply_at = created_at"
    return bool(database.value(timed) or not database.value(at_once))


class Happenings:
    def __init__(self, database: Database, start: float, end: float, bots: list[str]) -> None:
        self._database = database
        self._given = {"start": start, "end": end, "bots": as_list(bots)}

    def posts(self) -> pl.DataFrame:
        return self._frame(
            f"""SELECT nullif(author, ''), created_at, thread_id, key
                FROM posts INDEXED BY posts_by_thread
                WHERE thread_id > '' AND {_during("created_at")} AND author NOT IN {_BOTS}""",
            thread=pl.String,
            key=pl.Int64,
        )

    def groups(self) -> pl.DataFrame:
        """`key, group`, for each group of each post."""
        sql = f"SELECT post_key, group_id FROM post_groups WHERE {_during('created_at')}"
        rows = self._database.execute(sql, self._given)
        return as_frame(rows, {"key": pl.Int64, "group": pl.String})

    def threads(self) -> pl.DataFrame:
        """With older ones that were still going, whose first reply may fall in the range."""
        return self._frame(
            f"""SELECT nullif(t.author, ''), t.created_at,
                    (SELECT r.created_at FROM posts r WHERE r.thread_id = t.id AND {IS_A_REPLY}
                     AND r.author NOT IN {_BOTS} AND {_SHOWN} ORDER BY r.created_at LIMIT 1)
                FROM threads t CROSS JOIN posts o ON o.key = t.opening_key
                WHERE t.created_at < :end AND t.last_post_at >= :start
                    AND t.author NOT IN {_BOTS} AND {TRULY_OPENS}""",
            ended=pl.Float64,
        )

    def newcomers(self) -> pl.DataFrame:
        """They wait until they post after their first day. `known`: they are no old hand."""
        return self._frame(
            f"""SELECT id, first_post_at,
                    (SELECT min(created_at) FROM posts WHERE author = m.id
                     AND created_at >= m.first_post_at + {DAY} AND recipient = ''),
                    {FIRST_POST_IS_KNOWN}
                FROM members m WHERE {_during("first_post_at")} AND id NOT IN {_BOTS}""",
            ended=pl.Float64,
            known=pl.Int8,
        )

    def urgent_posts(self) -> pl.DataFrame:
        """They wait until each of their urgent flags is decided.

        One is `watched` unless it was written before anyone here could have seen its flag.
        """
        return self._frame(
            f"""SELECT nullif(author, ''), posted_at,
                    iif(min(decision != ''), max((SELECT min(at) FROM flag_decisions d
                        WHERE (d.post_id, d.kind) = (f.post_id, f.kind))), NULL),
                    coalesce(posted_at >= {_FIRST_USE}, 0)
                        OR post_id IN (SELECT post_id FROM alerts WHERE about = 'flag')
                FROM flags f WHERE {IS_URGENT} AND {_during("posted_at")} GROUP BY post_id""",
            ended=pl.Float64,
            watched=pl.Int8,
        )

    def requests(self) -> pl.DataFrame:
        return self._frame(
            f"""SELECT h.member, h.at,
                    (SELECT min(created_at) FROM posts r WHERE r.thread_id = h.thread_id
                     AND +r.author = h.member AND r.created_at >= h.at AND {_SHOWN})
                FROM help_requests h JOIN threads t ON t.id = h.thread_id
                WHERE {_during("h.at")}""",
            ended=pl.Float64,
        )

    def lightly_screened(self) -> float:
        """The share of posts that the careful screens have yet to read."""
        sql = f"""SELECT avg(key > (SELECT screened FROM screening)
            OR key IN (SELECT key FROM skimmed_posts)) FROM posts WHERE {_during("created_at")}"""
        return float(self._database.execute(sql, self._given).fetchone()[0] or 0)

    def _frame(self, sql: str, **more: type[pl.DataType]) -> pl.DataFrame:
        rows = self._database.execute(sql, self._given)
        return as_frame(rows, {"member": pl.String, "at": pl.Float64, **more})


def _during(column: str) -> str:
    return f"{column} >= :start AND {column} < :end"
