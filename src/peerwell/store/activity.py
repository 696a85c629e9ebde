"""Reads the posts as a whole: as a table for researchers, and as events for the models."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

from peerwell.store.database import Database, as_time

if TYPE_CHECKING:
    import polars as pl

_CLOCK_SLACK_SECONDS = 86_400  # times with no zone can be up to a day ahead
_SUBJECT_LENGTH = 1000


class Event(NamedTuple):
    """Who did what, where and when."""

    created_at: float
    author: str
    thread_id: str  # empty for a private tie
    partner: str  # the recipient, or the author of the parent
    group_ids: str
    channel: str
    length: int
    asks: bool  # it has a question mark
    subject: str  # for a post that opens a thread: its title, tags and first words


def newest_post_time(database: Database) -> datetime:
    """The community's "now". A post dated in the future does not move it."""
    newest = database.value(
        "SELECT max(created_at) FROM posts WHERE created_at <= ?",
        [time.time() + _CLOCK_SLACK_SECONDS],
    )
    return datetime.now(UTC) if newest is None else as_time(newest)


def events_after(database: Database, revision: int) -> Iterator[Event]:
    """The posts that arrived after a revision, in order of time."""
    rows = database.execute(
        f"""SELECT p.created_at, p.author, p.thread_id,
                iif(p.recipient != '', p.recipient, coalesce(parent.author, '')),
                coalesce((SELECT group_concat(group_id, '|') FROM post_groups
                          WHERE post_key = p.key), ''),
                p.channel, length(p.title) + length(p.text), instr(p.title || p.text, '?') > 0,
                iif(p.created_at = t.created_at,
                    p.title || ' ' || p.title || ' ' || p.tags || ' '
                    || substr(p.text, 1, {_SUBJECT_LENGTH}), '')
            FROM posts p NOT INDEXED LEFT JOIN threads t ON t.id = p.thread_id
            LEFT JOIN posts parent ON parent.id = p.parent_id AND parent.recipient = ''
            WHERE p.key > :revision AND p.position > :revision
            ORDER BY p.created_at, p.key IS NOT t.opening_key, p.position""",
        {"revision": revision},
    )
    return map(Event._make, rows)


def earliest_after(database: Database, revision: int) -> float | None:
    """The time of the oldest post that arrived after a revision."""
    earliest: float | None = database.value(
        "SELECT min(created_at) FROM posts NOT INDEXED WHERE key > ?1 AND position > ?1", [revision]
    )
    return earliest


def holds_posts(database: Database) -> bool:
    return database.value("SELECT 1 FROM posts") is not None


def has_member(database: Database, member: str) -> bool:
    return database.value("SELECT 1 FROM members WHERE id = ?", [member]) is not None


def posts_frame(database: Database) -> "pl.DataFrame":
    """Every stored post in the posts table's columns, oldest first."""
    import polars as pl  # slow to import, and most commands never need it

    cursor = database.execute(
        """SELECT p.id AS post_id, thread_id, parent_id, author, created_at, group_ids AS "group",
               channel, title, text, coalesce(m.name, '') AS author_name, p.url, tags, views,
               likes, recipient
           FROM posts p LEFT JOIN members m ON m.id = p.author ORDER BY created_at, position"""
    )
    numbers = {"created_at": pl.Float64, "views": pl.Int64, "likes": pl.Int64}
    schema = {name: numbers.get(name, pl.String) for name, *_ in cursor.description}
    chunks = [pl.DataFrame(schema=schema)]
    while rows := cursor.fetchmany(50_000):
        chunks.append(pl.DataFrame(list(map(tuple, rows)), schema=schema, orient="row"))
    microseconds = (pl.col("created_at") * 1e6).round().cast(pl.Int64)
    return pl.concat(chunks).with_columns(microseconds.cast(pl.Datetime("us", "UTC")))
