"""Reads the posts as a whole: how far they reach, and as a table for researchers."""

import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from peerwell.store.database import DAY, Database, as_time

if TYPE_CHECKING:
    import polars as pl

_CLOCK_SLACK_SECONDS = DAY  # times with no zone can be up to a day ahead


def newest_post_time(database: Database) -> datetime:
    """The community's "now". A post dated in the future does not move it."""
    newest = database.value(
        "SELECT max(created_at) FROM posts WHERE created_at <= ?",
        [time.time() + _CLOCK_SLACK_SECONDS],
    )
    return datetime.now(UTC) if newest is None else as_time(newest)


def holds_posts(database: Database) -> bool:
    return database.value("SELECT 1 FROM posts") is not None


def has_member(database: Database, member: str) -> bool:
    return database.value("SELECT 1 FROM members WHERE id = ?", [member]) is not None


def posts_frame(database: Database) -> "pl.DataFrame":
    """Every stored post in the posts table's columns, oldest first."""
    import polars as pl  # slow to import, and most commands never need it

    from peerwell.store.frames import as_frame

    cursor = database.execute(
        """SELECT p.id AS post_id, thread_id, parent_id, author, created_at, group_ids AS "group",
               channel, title, text, coalesce(m.name, '') AS author_name, p.url, tags, views,
               likes, recipient, accepted
           FROM posts p LEFT JOIN members m ON m.id = p.author ORDER BY created_at, position"""
    )
    numbers = {"created_at": pl.Float64, "views": pl.Int64, "likes": pl.Int64, "accepted": pl.Int8}
    schema = {name: numbers.get(name, pl.String) for name, *_ in cursor.description}
    microseconds = (pl.col("created_at") * 1e6).round().cast(pl.Int64)
    return as_frame(cursor, schema).with_columns(
        microseconds.cast(pl.Datetime("us", "UTC")), pl.col("accepted").cast(pl.Boolean)
    )
