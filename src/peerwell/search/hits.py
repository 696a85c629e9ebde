"""Turns ranked keys into hits: through the gate, one for each thread."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from peerwell.records import FORUM, Hit
from peerwell.search.snippets import make_snippet
from peerwell.store.database import as_time
from peerwell.store.gate import Gate
from peerwell.text.links import full_link

_KEYS_PER_CHECK = 40


class Found(NamedTuple):
    row: sqlite3.Row
    is_post: bool
    score: float


def visible_results(gate: Gate, scores: Mapping[int, float]) -> Iterator[Found]:
    """Best first, with only the best post of each thread."""
    ranked = sorted(scores, key=lambda key: (-scores[key], key))
    threads: set[str] = set()
    for start in range(0, len(ranked), _KEYS_PER_CHECK):
        keys = ranked[start : start + _KEYS_PER_CHECK]
        posts, documents = gate.posts(keys), gate.documents(keys)
        for key in keys:
            if key in documents:
                yield Found(documents[key], False, scores[key])
            elif key in posts and posts[key]["thread_id"] not in threads:
                threads.add(posts[key]["thread_id"])
                yield Found(posts[key], True, scores[key])


def make_hit(found: Found, query_terms: Collection[str], forum_url: str) -> Hit:
    row = found.row
    snippet, marks = make_snippet(row["text"] or row["title"], query_terms)
    if not found.is_post:
        return Hit(
            row["id"], "document", row["title"], snippet, found.score, marks,
            url=full_link(row["url"], ""), collection=row["collection"],
        )  # fmt: skip
    return Hit(
        row["id"], "post", row["thread_title"], snippet, found.score, marks,
        url=full_link(row["url"], forum_url), thread_id=row["thread_id"], collection=FORUM,
        author=row["author"], author_name=row["author_name"], created_at=as_time(row["created_at"]),
    )  # fmt: skip
