"""Reads questions, and the replies that may stand as their answers."""

import sqlite3
from collections.abc import Iterable

from peerwell.errors import NotFoundError
from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.evidence import IS_A_REPLY, TRULY_OPENS
from peerwell.store.flags import STANDS

_MOST_REPLIES = 50  # of one thread


def opening_post(database: Database, thread: str) -> sqlite3.Row:
    sql = "SELECT o.* FROM threads t JOIN posts o ON o.key = t.opening_key WHERE t.id = ?"
    row: sqlite3.Row | None = database.execute(sql, [thread]).fetchone()
    if row is None:
        raise NotFoundError(f"There is no thread {thread!r}.")
    return row


def questions_among(database: Database, keys: Iterable[int]) -> list[sqlite3.Row]:
    """Those posts that open a thread: `key`, `thread_id`, `created_at` and `first_reply_at`."""
    return database.execute(
        f"""SELECT o.key, o.thread_id, t.created_at, t.first_reply_at
            FROM posts o CROSS JOIN threads t ON t.id = o.thread_id
            WHERE o.key {LISTED} AND t.opening_key = o.key AND {TRULY_OPENS}""",
        [as_list(keys)],
    ).fetchall()


def groups_of(database: Database, key: int) -> set[str]:
    return set(database.column("SELECT group_id FROM post_groups WHERE post_key = ?", [key]))


def reply_keys(database: Database, thread: str) -> list[int]:
    """Others' replies with no flag standing and no barred author, the likeliest answers first."""
    return database.column(
        f"""SELECT r.key FROM threads t CROSS JOIN posts o ON o.key = t.opening_key
            CROSS JOIN posts r ON r.thread_id = t.id
            WHERE t.id = ? AND {IS_A_REPLY} AND r.text != ''
                AND NOT EXISTS (SELECT 1 FROM flags WHERE post_key = r.key AND {STANDS})
                AND NOT EXISTS (SELECT 1 FROM restrictions WHERE member = r.author AND kind = 'bar')
            ORDER BY r.accepted DESC, r.likes DESC, r.created_at LIMIT {_MOST_REPLIES}""",
        [thread],
    )
