"""Finds members' words among the posts that admins pasted as examples for a screen."""

import re
from collections.abc import Iterable, Iterator, Sequence

from peerwell.store.database import LISTED, Database, as_list

# Below these numbers of words, two people may well write the same thing.
_WHOLE_WORDS, _COPIED_WORDS = 3, 8


def authors_of_copies(database: Database, examples: Sequence[str]) -> dict[str, str]:
    """For each example that repeats a post, who wrote those words first."""
    posts = database.execute(
        """SELECT author, title || ' ' || text FROM posts WHERE author != ''
           ORDER BY created_at DESC"""
    )
    return dict(_copies(examples, posts))


def drop_copies(database: Database, member: str) -> None:
    """While the member's posts are still there to go by."""
    examples = database.column("SELECT text FROM screen_examples")
    sql = "SELECT author, title || ' ' || text FROM posts WHERE author = ?"
    copied = {example for example, _ in _copies(examples, database.execute(sql, [member]))}
    database.execute(f"DELETE FROM screen_examples WHERE text {LISTED}", [as_list(copied)])


def _copies(examples: Sequence[str], posts: Iterable[Sequence[str]]) -> Iterator[tuple[str, str]]:
    """Examples and authors. A copy may be a part of a post, or have words of the page around it."""
    from ahocorasick_rs import AhoCorasick

    runs = [(run, example) for example in examples for run in _runs(_words(example))]
    if not runs:
        return
    finder, whole = (
        AhoCorasick([run for run, _ in runs]),
        {_spaced(_words(it)): it for it in examples},
    )
    for author, text in posts:
        spaced = _spaced(_words(text))
        found = finder.find_matches_as_indexes(spaced, overlapping=True)
        yield from ((runs[index][1], author) for index, _, _ in found)
        if spaced in whole:
            yield whole[spaced], author


def _runs(words: list[str]) -> Iterator[str]:
    if len(words) >= _WHOLE_WORDS:
        for start in range(max(1, len(words) - _COPIED_WORDS + 1)):
            yield _spaced(words[start : start + _COPIED_WORDS])


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _spaced(words: list[str]) -> str:
    return f" {' '.join(words)} "
