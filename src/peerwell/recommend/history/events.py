"""Reads the posts as the events from which suggestions are made, and tells which have changed.

A post is known by its position, which outlasts an edit or a move, where its key does not.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from peerwell.store.database import Database, as_list

_SUBJECT_LENGTH = 1000


class Event(NamedTuple):
    """Who did what, where and when."""

    position: int
    created_at: float
    author: str
    thread_id: str  # empty for a private tie
    partner: str  # the recipient, or the author of the parent
    group_ids: str
    channel: str
    length: int
    asks: bool  # it has a question mark
    subject: str  # for a post that opens a thread: its title, tags and first words
    leads: bool = False  # the store takes it for its thread's opening post
    parent: int = 0  # the position of the post that it replies to


class Opening(NamedTuple):
    """The post that opens a thread."""

    author: str | None
    groups: set[str]


def events_after(database: Database, revision: int, rewritten: bool = False) -> Iterator[Event]:
    """The posts that arrived after a revision, and on request those `rewritten` since."""
    return _events(
        database,
        "p.key > :revision AND (:rewritten OR p.position > :revision)",
        {"revision": revision, "rewritten": rewritten},
    )


def events_around(
    database: Database, revision: int, threads: Iterable[str], keys: Iterable[int]
) -> Iterator[Event]:
    """What was written after a revision, its threads and some others whole, and some posts."""
    wanted = """p.key IN (
        SELECT key FROM posts WHERE key > :revision UNION ALL SELECT value FROM json_each(:keys)
        UNION ALL SELECT key FROM posts WHERE thread_id IN (
            SELECT thread_id FROM posts NOT INDEXED WHERE key > :revision AND thread_id != ''
            UNION SELECT value FROM json_each(:threads)))"""
    given = {"revision": revision, "threads": as_list(threads), "keys": as_list(keys)}
    return _events(database, wanted, given)


def _events(database: Database, wanted: str, given: Mapping[str, object]) -> Iterator[Event]:
    """In order of time."""
    rows = database.execute(
        f"""SELECT p.position, p.created_at, p.author, p.thread_id,
                iif(p.recipient != '', p.recipient, coalesce(parent.author, '')),
                coalesce((SELECT group_concat(group_id, '|') FROM post_groups
                          WHERE post_key = p.key), ''),
                p.channel, length(p.title) + length(p.text), instr(p.title || p.text, '?') > 0,
                iif(p.created_at = t.created_at,
                    p.title || ' ' || p.title || ' ' || p.tags || ' '
                    || substr(p.text, 1, {_SUBJECT_LENGTH}), ''),
                p.key IS t.opening_key, coalesce(parent.position, 0)
            FROM posts p NOT INDEXED LEFT JOIN threads t ON t.id = p.thread_id
            LEFT JOIN posts parent ON parent.id = p.parent_id AND parent.recipient = ''
            WHERE {wanted} ORDER BY p.created_at, p.key IS NOT t.opening_key, p.position""",
        given,
    )
    return map(Event._make, rows)


def rewritten_after(database: Database, revision: int) -> dict[int, int]:
    """The position of each post that an edit or a move gave a key after a revision, by key."""
    sql = "SELECT key, position FROM posts WHERE key > ? AND key != position"
    return dict(database.execute(sql, [revision]).fetchall())


def backdated_after(database: Database, revision: int, before: float) -> list[int]:
    """The positions of the posts that arrived after a revision, but are dated before a time."""
    return database.column(
        """SELECT position FROM posts NOT INDEXED
           WHERE key > ?1 AND position > ?1 AND created_at < ?2""",
        [revision, before],
    )


def reopened_after(database: Database, revision: int) -> list[int]:
    """The positions of the earlier posts of threads whose opening post is newer than a revision."""
    return database.column(
        """SELECT p.position FROM posts o NOT INDEXED
           CROSS JOIN threads t ON t.id = o.thread_id AND t.opening_key = o.key
           CROSS JOIN posts p ON p.thread_id = t.id WHERE o.key > ?1 AND p.position <= ?1""",
        [revision],
    )


def opening_of(database: Database, thread: str) -> Opening | None:
    rows = database.execute(
        """SELECT nullif(author, ''), group_id FROM threads
           LEFT JOIN post_groups ON post_key = opening_key WHERE id = ?""",
        [thread],
    ).fetchall()
    return Opening(rows[0][0], {group for _, group in rows if group}) if rows else None
