"""The words of the posts from a stretch of time, with who wrote them and in which channel."""

from collections.abc import Iterator
from typing import NamedTuple

from peerwell.store.database import Database

_LONGEST_TEXT = 2000


class PostText(NamedTuple):
    author: str
    channel: str
    text: str  # the title and the start of the text


def texts_between(database: Database, start: float, end: float, most: int) -> list[PostText]:
    """The newest `most` posts with words, from `start` up to but not including `end`."""
    rows = database.execute(
        f"""SELECT author, channel, title || ' ' || substr(text, 1, {_LONGEST_TEXT}) FROM posts
            WHERE created_at >= ? AND created_at < ? AND (title != '' OR text != '')
            ORDER BY created_at DESC, position DESC LIMIT ?""",
        [start, end, most],
    )
    return [PostText(*row) for row in rows]


class WholePost(NamedTuple):
    key: int
    id: str
    author: str
    created_at: float
    text: str  # with the title


def whole_posts(database: Database, size: int) -> Iterator[list[WholePost]]:
    """Every public post with words, `size` at a time, with no read left open in between."""
    sql = """SELECT key, id, author, created_at, trim(title || char(10) || text, char(10))
             FROM posts WHERE key > ? AND recipient = '' AND (title != '' OR text != '')
             ORDER BY key LIMIT ?"""
    last = -1
    while posts := [WholePost(*row) for row in database.execute(sql, [last, size])]:
        yield posts
        last = posts[-1].key
