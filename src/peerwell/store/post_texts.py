"""The words of the posts from a stretch of time, with who wrote them and in which channel."""

from typing import NamedTuple

from peerwell.store.database import HAS_WORDS, Database

_LONGEST_TEXT = 2000


class PostText(NamedTuple):
    author: str
    channel: str
    text: str  # the title and the start of the text


def texts_between(database: Database, start: float, end: float, most: int) -> list[PostText]:
    """The newest `most` posts with words, from `start` up to but not including `end`."""
    rows = database.execute(
        f"""SELECT author, channel, title || ' ' || substr(text, 1, {_LONGEST_TEXT}) FROM posts
            WHERE created_at >= ? AND created_at < ? AND {HAS_WORDS}
            ORDER BY created_at DESC, position DESC LIMIT ?""",
        [start, end, most],
    )
    return [PostText(*row) for row in rows]
