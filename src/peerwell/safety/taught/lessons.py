"""What an admin has taught a screen: pasted examples, and marks on the community's posts."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from peerwell.errors import InputError
from peerwell.files import digest
from peerwell.safety.screening.verdicts import digest_of
from peerwell.safety.taught.meaning import Labelled
from peerwell.store.database import Database
from peerwell.store.erasure.erasures import is_erased
from peerwell.store.erasure.examples import authors_of_copies
from peerwell.store.flags import screened_words

MOST_EXAMPLES, FEWEST_TO_FLAG, LONGEST_EXAMPLE = 100, 2, 500  # posts, posts and words


class Example(NamedTuple):
    text: str
    to_flag: bool
    author: str  # of the post that it copies, or ''


class Mark(NamedTuple):
    key: int
    words: str
    to_flag: bool


def split_posts(pasted: str) -> list[str]:
    """Empty lines part the posts. Without any, each line is a post."""
    blocks = re.split(r"\n\s*\n", pasted.strip())
    return blocks if len(blocks) > 1 else pasted.splitlines()


def _tidied(posts: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(" ".join(post.split()) for post in posts if re.search(r"\w", post)))


def checked_examples(to_flag: Sequence[str], to_leave: Sequence[str]) -> list[Labelled]:
    if isinstance(to_flag, str) or isinstance(to_leave, str):
        raise InputError("A screen takes lists of examples. Put a single one in a list.")
    to_flag, to_leave = _tidied(to_flag), _tidied(to_leave)
    if len(to_flag) < FEWEST_TO_FLAG:
        raise InputError(f"Give at least {FEWEST_TO_FLAG} different posts that should be flagged.")
    if max(len(to_flag), len(to_leave)) > MOST_EXAMPLES:
        raise InputError(f"Give at most {MOST_EXAMPLES} posts in each box.")
    for text in to_flag + to_leave:
        if len(text.split()) > LONGEST_EXAMPLE:
            raise InputError(f"“{text[:40]}…” is very long. Keep only the part that matters.")
    for text in to_leave:
        if text.casefold() in map(str.casefold, to_flag):
            raise InputError(f"“{text[:60]}” is in both boxes. Take it out of one.")
    return [(text, True) for text in to_flag] + [(text, False) for text in to_leave]


def examples(database: Database, kind: str) -> list[Labelled]:
    sql = "SELECT text, to_flag FROM screen_examples WHERE kind = ? ORDER BY serial"
    return [(text, bool(to_flag)) for text, to_flag in database.execute(sql, [kind])]


def with_authors(database: Database, kind: str, labelled: list[Labelled]) -> list[Example]:
    """A copied post may be gone by the time its author is erased. New examples read every post."""
    sql = "SELECT text, author FROM screen_examples WHERE kind = ?"
    authors = dict(database.execute(sql, [kind]).fetchall())
    authors |= authors_of_copies(database, [text for text, _ in labelled if text not in authors])
    return [Example(text, to_flag, authors.get(text, "")) for text, to_flag in labelled]


def save_examples(database: Database, kind: str, given: list[Example]) -> None:
    with database.writing():
        database.execute("DELETE FROM screen_examples WHERE kind = ?", [kind])
        database.execute_many(
            "INSERT INTO screen_examples (kind, text, to_flag, author) VALUES (?, ?, ?, ?)",
            [(kind, *each) for each in given if not is_erased(database, each.author)],
        )


def marks(database: Database, kind: str) -> list[Mark]:
    """Newest post first. A mark on a post that has since gone or been edited does not count."""
    rows = database.execute(
        """SELECT key, title, text, tags, digest, to_flag FROM screen_marks
           JOIN posts ON id = post_id AND recipient = '' WHERE kind = ?
           ORDER BY created_at DESC, position""",
        [kind],
    )
    found = ((Mark(row["key"], screened_words(row), bool(row["to_flag"])), row) for row in rows)
    return [mark for mark, row in found if digest_of(mark.words) == row["digest"]]


def save_marks(database: Database, kind: str, given: Mapping[int, bool | None]) -> None:
    """By posts' keys, so that none lands on words that were not shown. None takes a mark off."""
    with database.writing():
        for key, to_flag in given.items():
            sql = "SELECT id, author, title, text, tags FROM posts WHERE key = ? AND recipient = ''"
            if not (row := database.execute(sql, [key]).fetchone()):
                continue
            sql = "DELETE FROM screen_marks WHERE kind = ? AND post_id = ?"
            database.execute(sql, [kind, row["id"]])
            if to_flag is not None:
                mark = [kind, row["id"], digest_of(screened_words(row)), to_flag, row["author"]]
                database.execute("INSERT INTO screen_marks VALUES (?, ?, ?, ?, ?)", mark)


def version(database: Database, kind: str) -> str:
    """Changes with the examples and the marks."""
    sql = "SELECT post_id, digest, to_flag FROM screen_marks WHERE kind = ? ORDER BY post_id"
    taught = [examples(database, kind), list(map(tuple, database.execute(sql, [kind])))]
    return digest(json.dumps(taught).encode())


def forget(database: Database, kind: str) -> None:
    with database.writing():
        for table in ("screen_examples", "screen_marks"):
            database.execute(f"DELETE FROM {table} WHERE kind = ?", [kind])
