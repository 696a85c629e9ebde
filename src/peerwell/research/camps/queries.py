"""Who posted what and who answered whom, without anyone's words, for the camp analysis."""

import polars as pl

from peerwell.store.database import DAY, Database
from peerwell.store.frames import as_frame

_COLUMNS = {
    "post": pl.String,
    "author": pl.String,
    "day": pl.Float64,
    "public": pl.Boolean,
    "channel": pl.String,
    "partner": pl.String,
    "tags": pl.String,
    "views": pl.Int64,
    "likes": pl.Int64,
    "thread": pl.String,
    "opens": pl.Boolean,
    "parent": pl.String,
}


def camp_activity(database: Database, until: float) -> pl.DataFrame:
    """Posts and private ties in order of time. `day` counts from 1970, and `until` is in seconds.

    `partner` is the recipient, the parent's author, or else the thread's opener. Posts that are
    withheld from members count too: they are what is studied, and only totals come out.
    """
    cursor = database.execute(
        f"""SELECT p.id, p.author, p.created_at / {DAY}, p.recipient = '', p.channel,
               CASE WHEN p.recipient != '' THEN p.recipient
                    WHEN parent.id IS NOT NULL THEN parent.author
                    WHEN p.parent_id = '' AND p.key != t.opening_key THEN t.author ELSE '' END,
               p.tags, p.views, p.likes, p.thread_id, p.key IS t.opening_key, p.parent_id
           FROM posts p LEFT JOIN threads t ON t.id = p.thread_id
           LEFT JOIN posts parent ON parent.id = p.parent_id AND parent.recipient = ''
           WHERE p.created_at <= ? ORDER BY p.created_at, p.position""",
        [until],
    )
    return as_frame(cursor, _COLUMNS)


def member_names(database: Database) -> set[str]:
    """Every member's id and name, in lower case."""
    return {
        name.lower() for row in database.execute("SELECT id, name FROM members") for name in row
    }
