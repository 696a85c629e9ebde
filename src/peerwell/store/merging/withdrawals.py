"""Removes posts that are no longer public, and keeps an older export from bringing them back."""

import time

from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.merging import derived, orphans
from peerwell.store.merging.staging import Staged
from peerwell.store.revisions import mark_reshaped, retire

_UNLISTED = """FROM listings l CROSS JOIN posts p USING (thread_id)
    WHERE p.created_at <= l.as_of AND coalesce(p.edited_at <= l.as_of, 1)
      AND p.id NOT IN (SELECT value FROM json_each(l.post_ids))
      AND p.id NOT IN (SELECT id FROM incoming)"""


def apply_withdrawals(database: Database, staged: Staged, as_of: float, live: bool) -> int:
    """Returns how many stored posts were removed."""
    age = {"as_of": as_of, "live": live}
    _spare_threads_with_public_openers(database)
    staged.withdrawn_authors.update(database.column("SELECT user_id FROM forum_bot"))  # no member
    for table in ("posts", "incoming") if staged.withdrawn_authors else ():
        database.execute(
            f"INSERT INTO withdrawals (post_id) SELECT id FROM {table} WHERE author {LISTED}",
            [as_list(staged.withdrawn_authors)],
        )
    keys = database.column(f"{_withdrawn('key', 'posts')} UNION SELECT key {_UNLISTED}")
    _remember(database, age)
    staged.skipped["in a thread that is not public"] += database.execute(
        f"DELETE FROM incoming WHERE serial IN ({_withdrawn('serial', 'incoming')})"
    ).rowcount
    staged.skipped["removed by an earlier import"] += _drop_returning(database, age)
    if keys:
        derived.touch_stored(database, keys)
        orphans.note_withdrawn(database, keys)
        retire(database, "posts", keys)
        mark_reshaped(database)
    return len(keys)


def export_time(database: Database) -> float:
    """An export is as old as its newest post."""
    newest: float | None = database.value(
        """SELECT max(at) FROM (
               SELECT coalesce(edited_at, created_at) AS at FROM incoming
               UNION ALL SELECT coalesce(edited_at, created_at) FROM withdrawals
               UNION ALL SELECT as_of FROM listings) WHERE at <= ?""",
        [time.time()],
    )
    return newest or database.value("SELECT max(created_at) FROM posts") or 0.0


def _spare_threads_with_public_openers(database: Database) -> None:
    """A private post takes its thread with it only if it opened the thread."""
    database.execute(
        """UPDATE withdrawals SET thread_id = NULL FROM (
               SELECT thread_id AS id, min(created_at) AS opened FROM (
                   SELECT thread_id, created_at FROM incoming
                   UNION ALL SELECT id, created_at FROM threads
                   WHERE id IN (SELECT thread_id FROM withdrawals))
               WHERE thread_id IN (SELECT thread_id FROM withdrawals) GROUP BY 1) t
           WHERE t.id = withdrawals.thread_id AND t.opened < withdrawals.created_at"""
    )


def _withdrawn(column: str, table: str) -> str:
    return f"""SELECT {column} FROM withdrawals w CROSS JOIN {table} p ON p.id = w.post_id
               WHERE coalesce(p.edited_at <= w.edited_at, 1)
               UNION SELECT {column} FROM {table}
               WHERE thread_id IN (SELECT thread_id FROM withdrawals)"""


def _remember(database: Database, age: dict[str, float]) -> None:
    when = "iif(:live, coalesce(edited_at, :as_of), :as_of)"
    database.execute(
        f"""INSERT INTO withdrawn
            SELECT 'post', post_id, {when} FROM withdrawals WHERE post_id IS NOT NULL
            UNION ALL SELECT 'thread', thread_id, {when} FROM withdrawals
                WHERE thread_id IS NOT NULL
            UNION ALL SELECT 'post', p.id, :as_of {_UNLISTED}
            ON CONFLICT DO UPDATE SET as_of = max(as_of, excluded.as_of)""",
        age,
    )


def _drop_returning(database: Database, age: dict[str, float]) -> int:
    """A withdrawn thread returns only with its opening post: a reply cannot vouch for it.

    A live post may be a request that is sent again, so it returns only with a later edit.
    """
    if not database.value("SELECT 1 FROM withdrawn"):
        return 0
    when = "iif(:live, coalesce(i.edited_at, 0) - 0.001, :as_of)"
    database.execute(
        f"""DELETE FROM withdrawn WHERE (kind, id) IN (
                SELECT w.kind, w.id FROM incoming i CROSS JOIN withdrawn w
                ON w.kind = 'thread' AND w.id = i.thread_id
                WHERE {when} >= w.as_of AND i.parent_id = ''
                  AND (i.id = i.thread_id OR i.title != '' OR i.group_ids != ''))""",
        age,
    )
    return database.execute(
        f"""DELETE FROM incoming AS i
            WHERE EXISTS (SELECT 1 FROM withdrawn WHERE kind = 'thread' AND id = i.thread_id)
               OR ({when} < (SELECT as_of FROM withdrawn WHERE kind = 'post' AND id = i.id)
                   AND i.id NOT IN (SELECT id FROM posts))""",
        age,
    ).rowcount
