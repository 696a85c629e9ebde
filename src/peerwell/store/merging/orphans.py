"""Threads that have lost their opening post.

Their replies take its groups, which say who may read them. If it was erased, they also lose the
titles and links that can repeat its words.
"""

import re

from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.merging.staging import POST_COLUMNS, POST_MARKS, stage_again
from peerwell.store.revisions import reserve_keys, retire

_OPENERS = """json_each(?) j CROSS JOIN posts o ON o.key = j.value
    CROSS JOIN threads t ON t.id = o.thread_id AND t.opening_key = o.key"""
_AFTER_ERASED_OPENER = """
    thread_id IN (SELECT thread_id FROM orphaned_threads WHERE opening_id IS NULL)
    AND created_at >= (SELECT opened_at FROM orphaned_threads WHERE thread_id = p.thread_id)"""
_NOW_ERASED = """opening_id = NULL,
    opened_at = iif(opening_id IS NULL, opened_at, excluded.opened_at)"""
_TOUCHED = "thread_id IN touched_threads"
_OPENER_LEFT_OUT = """thread_id IN
    (SELECT thread_id FROM left_out WHERE thread_id != '' AND parent_id = '')"""
_PLACE = "id, thread_id, parent_id, group_ids, created_at, title != ''"
_TOPIC_LINK = re.compile(r"(.*?/t/)(?:(?!\d+/)[^/]+/)?(\d+(?:/\d+)?)")  # with or without a slug


def note_withdrawn(database: Database, keys: list[int]) -> None:
    """For stored posts that have been touched, and are about to be withdrawn."""
    database.execute(
        f"""INSERT OR IGNORE INTO orphaned_threads
            SELECT t.id, o.group_ids, o.created_at, o.id FROM {_OPENERS}""",
        [as_list(keys)],
    )
    _hand_down_groups(database, "posts", _TOUCHED)


def note_erased(database: Database, keys: list[int]) -> None:
    """For stored posts that have been touched, and are about to be erased."""
    database.execute(
        f"""INSERT INTO orphaned_threads SELECT t.id, o.group_ids, o.created_at, NULL
            FROM {_OPENERS} WHERE true ON CONFLICT DO UPDATE SET {_NOW_ERASED}""",
        [as_list(keys)],
    )
    _hand_down_groups(database, "posts", _TOUCHED)


def note_erased_incoming(database: Database, serials: list[int]) -> None:
    """For incoming posts that are about to be dropped as an erased member's."""
    database.execute(
        f"""INSERT INTO orphaned_threads SELECT thread_id, group_ids, created_at, NULL FROM (
                SELECT serial, thread_id, parent_id, group_ids, created_at,
                    row_number() OVER (PARTITION BY thread_id ORDER BY
                        created_at, parent_id != '', id != thread_id, title = '', serial) AS place
                FROM incoming) first
            WHERE place = 1 AND thread_id != '' AND parent_id = '' AND serial {LISTED}
                AND NOT EXISTS (SELECT 1 FROM threads
                    WHERE id = first.thread_id AND created_at < first.created_at)
            ON CONFLICT DO UPDATE SET {_NOW_ERASED},
                group_ids = iif(excluded.group_ids != '', excluded.group_ids, group_ids)""",
        [as_list(serials)],
    )


def note_left_out(database: Database) -> None:
    """For opening posts that arrive already withdrawn. One with no date ties with the earliest."""
    database.execute(
        f"""WITH known AS (
                SELECT *, 1 AS gone FROM left_out WHERE {_OPENER_LEFT_OUT}
                UNION ALL SELECT {_PLACE}, 0 FROM incoming WHERE {_OPENER_LEFT_OUT}
                UNION ALL SELECT {_PLACE}, 0 FROM posts WHERE {_OPENER_LEFT_OUT}),
            dated AS (SELECT *, coalesce(
                created_at, min(created_at) OVER (PARTITION BY thread_id), 0) AS at FROM known),
            ranked AS (SELECT *, row_number() OVER (PARTITION BY thread_id ORDER BY
                at, parent_id != '', id IS NOT thread_id, NOT titled, group_ids = '', gone) AS place
                FROM dated)
            INSERT INTO orphaned_threads SELECT thread_id, group_ids, at, coalesce(id, '')
            FROM ranked WHERE place = 1 AND gone AND parent_id = ''
            ON CONFLICT DO UPDATE SET group_ids = excluded.group_ids WHERE group_ids = ''"""
    )
    stage_again(
        database,
        f"""{_OPENER_LEFT_OUT} AND group_ids = ''
            AND (SELECT group_ids FROM orphaned_threads WHERE thread_id = p.thread_id) != ''""",
    )


def group_incoming_replies(database: Database) -> None:
    """A withdrawn opening post that returns speaks for its thread again, unless it lost a group."""
    database.execute(
        """DELETE FROM orphaned_threads WHERE thread_id IN (
               SELECT thread_id FROM incoming i CROSS JOIN orphaned_threads o USING (thread_id)
               WHERE id = opening_id AND (i.group_ids != '' OR o.group_ids = ''))"""
    )
    _hand_down_groups(database, "incoming")


def clear_stored_titles(database: Database) -> None:
    titled = database.execute(
        f"""SELECT key, position, {POST_COLUMNS} FROM posts p
            WHERE {_AFTER_ERASED_OPENER} AND title != ''"""
    ).fetchall()
    # Under new keys, so that the index and the vectors lose the title too.
    retire(database, "posts", [row["key"] for row in titled])
    first = reserve_keys(database, len(titled)) + 1
    database.execute_many(
        f"INSERT INTO posts (key, position, {POST_COLUMNS}) VALUES (?, ?, {POST_MARKS})",
        [(key, *row[1:]) for key, row in enumerate(titled, first)],
    )
    clear_titles(database, "posts")


def clear_titles(database: Database, table: str) -> None:
    sql = f"SELECT rowid, url FROM {table} p WHERE {_AFTER_ERASED_OPENER}"
    database.execute_many(
        f"UPDATE {table} SET title = '', url = ? WHERE rowid = ?",
        [(_without_title(url), row) for row, url in database.execute(sql)],
    )


def _hand_down_groups(database: Database, table: str, among: str = "true") -> None:
    database.execute(
        f"""UPDATE {table} AS p
            SET group_ids = (SELECT group_ids FROM orphaned_threads WHERE thread_id = p.thread_id)
            WHERE {among} AND group_ids = ''
              AND EXISTS (SELECT 1 FROM orphaned_threads WHERE thread_id = p.thread_id)"""
    )


def _without_title(url: str) -> str:
    """Discourse finds a topic by its number, whatever the slug. Another site's link has to go."""
    found = _TOPIC_LINK.fullmatch(url)
    return f"{found[1]}topic/{found[2]}" if found else ""
