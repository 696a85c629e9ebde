"""Bounded samples of what members wrote, for figures that need not read every post."""

from typing import NamedTuple

from peerwell.store.database import Database

_WORDS = "trim(title || char(10) || substr(text, 1, 2000))"
_HAS_WORDS = "(title != '' OR text != '')"


class Stretch(NamedTuple):
    posts: int
    texts: list[str]


def latest_texts_by(database: Database, member: str, most: int) -> list[str]:
    return database.column(
        f"""SELECT {_WORDS} FROM posts WHERE author = ? AND author != '' AND {_HAS_WORDS}
            ORDER BY created_at DESC LIMIT ?""",
        [member, most],
    )


def public_span(database: Database) -> tuple[float, float] | None:
    """The times of the first and last posts with words."""
    edge = f"SELECT created_at FROM posts WHERE {_HAS_WORDS} ORDER BY created_at"
    first, last = database.value(f"{edge} LIMIT 1"), database.value(f"{edge} DESC LIMIT 1")
    return None if first is None else (first, last)


def sample_stretch(database: Database, start: float, end: float, most: int) -> Stretch:
    """How many posts with words fall from `start` up to `end`, and an even sample of them."""
    keys = database.column(
        """SELECT key FROM posts WHERE created_at >= ? AND created_at < ?
           AND key NOT IN (SELECT key FROM posts WHERE title = '' AND text = '')""",
        [start, end],
    )
    sql = f"SELECT {_WORDS} FROM posts WHERE key = ?"
    texts = (database.value(sql, [key]) for key in keys[:: -(-len(keys) // most) or 1])
    return Stretch(len(keys), [text for text in texts if text])
