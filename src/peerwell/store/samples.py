"""Bounded samples of what members wrote, for figures that need not read every post."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

from peerwell.store.database import DAY, HAS_WORDS, LISTED, Database, as_list
from peerwell.store.flags import screened_words

_WORDS = "trim(title || char(10) || substr(text, 1, 2000))"


class Stretch(NamedTuple):
    posts: int
    texts: list[str]


class Words(NamedTuple):
    """A post as a screen reads it."""

    key: int
    words: str


def latest_posts(database: Database, most: int) -> list[Words]:
    sql = f"SELECT key FROM posts WHERE {HAS_WORDS} ORDER BY created_at DESC LIMIT ?"
    return _words_of(database, database.column(sql, [most]))


def last_month(database: Database, most: int) -> tuple[int, list[Words]]:
    """How many posts with words came in the 30 days up to the newest, and an even sample."""
    _, newest = public_span(database) or (0, 0)
    sql = f"SELECT key FROM posts WHERE created_at > ? AND {HAS_WORDS} ORDER BY created_at DESC"
    keys = database.column(sql, [newest - 30 * DAY])
    return len(keys), _words_of(database, keys[:: -(-len(keys) // most) or 1])


def shuffled(posts: Iterable[Words]) -> list[Words]:
    """By their words, so that a few new posts change little of a sample from either end."""
    return sorted(posts, key=lambda post: zlib.crc32(post.words.encode()))


def _words_of(database: Database, keys: list[int]) -> list[Words]:
    sql = f"SELECT key, title, text, tags FROM posts WHERE key {LISTED}"
    return [
        Words(row["key"], screened_words(row)) for row in database.execute(sql, [as_list(keys)])
    ]


def latest_texts_by(database: Database, member: str, most: int) -> list[str]:
    return database.column(
        f"""SELECT {_WORDS} FROM posts WHERE author = ? AND author != '' AND {HAS_WORDS}
            ORDER BY created_at DESC LIMIT ?""",
        [member, most],
    )


def authors_of(database: Database, texts: Iterable[str]) -> set[str]:
    """Who wrote posts with just these words, whether sampled, screened or copied to a table."""
    wanted, authors = {tuple(text.split()) for text in texts} - {()}, set()
    sql = f"SELECT author, title, text, tags, {_WORDS} AS sampled FROM posts WHERE author != ''"
    for post in database.execute(sql):
        whole = f"{post['title']}\n{post['text']}"
        forms = {post["text"], post["sampled"], whole, screened_words(post)}
        if any(tuple(form.split()) in wanted for form in forms):
            authors.add(post["author"])
    return authors


def labelled_authors(database: Database) -> list[str]:
    """Who wrote the workspace's posts that have a label in any project."""
    return database.column(
        """SELECT DISTINCT author FROM posts WHERE id IN (SELECT source FROM label_items i
           JOIN label_answers a ON a.item = i.serial WHERE post_key IS NOT NULL)"""
    )


def public_span(database: Database) -> tuple[float, float] | None:
    """The times of the first and last posts with words."""
    edge = f"SELECT created_at FROM posts WHERE {HAS_WORDS} ORDER BY created_at"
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


class PostText(NamedTuple):
    author: str
    channel: str
    text: str  # the title and the start of the text


def texts_between(database: Database, start: float, end: float, most: int) -> list[PostText]:
    """The newest `most` posts with words, from `start` up to but not including `end`."""
    rows = database.execute(
        f"""SELECT author, channel, title || ' ' || substr(text, 1, 2000) FROM posts
            WHERE created_at >= ? AND created_at < ? AND {HAS_WORDS}
            ORDER BY created_at DESC, position DESC LIMIT ?""",
        [start, end, most],
    )
    return [PostText(*row) for row in rows]
