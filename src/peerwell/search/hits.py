"""Turns ranked keys into hits: through the gate, one for each thread."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from peerwell.lazy import memo
from peerwell.records import FORUM, Hit
from peerwell.search.passages import passage_span
from peerwell.search.snippets import make_snippet
from peerwell.store.database import as_optional_time, as_time
from peerwell.store.gate import Gate
from peerwell.text.language import is_foreign
from peerwell.text.links import full_link
from peerwell.text.technicality import reading_level, technicality_of

_KEYS_PER_CHECK = 16  # enough for most lists of ten
_LEANINGS = {"plain": -1, "technical": 1}
_MIDDLE_LEVEL, _LEVEL_RANGE = 0.65, 0.15
_GREATEST_SHIFT = 0.1  # of the best score, up or down


@dataclass(frozen=True)
class Found:
    row: sqlite3.Row
    is_post: bool
    score: float

    @property
    def text(self) -> str:
        return str(self.row["text"] or self.row["title"])

    @property
    def _label(self) -> float | None:
        return None if self.is_post else self.row["technicality"]

    @memo
    def technicality(self) -> float:
        """A document's own label, or else an estimate."""
        return technicality_of(self.text) if self._label is None else float(self._label)

    @memo
    def reading_level(self) -> str:
        """Empty for another language, all of whose words the estimate takes for jargon."""
        level = reading_level(self.technicality)
        return "" if level != "plain" and self._label is None and is_foreign(self.text) else level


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


def by_preference(results: list[Found], prefer: str) -> list[Found]:
    """Moves results by their reading level, too little to put a poor match above a good one."""
    if prefer not in _LEANINGS or not results:
        return results
    shift = _LEANINGS[prefer] * _GREATEST_SHIFT * (results[0].score - min(0.0, results[-1].score))

    def moved(found: Found) -> Found:
        level = max(-1.0, min(1.0, (found.technicality - _MIDDLE_LEVEL) / _LEVEL_RANGE))
        return replace(found, score=found.score + shift * level) if found.reading_level else found

    return sorted(map(moved, results), key=lambda found: -found.score)


def make_hit(found: Found, wanted: Collection[str], passage: int | None, forum_url: str) -> Hit:
    """`passage` numbers the part of the text that is closest to the query in meaning."""
    row = found.row
    span = None if passage is None else passage_span(found.text, passage)
    snippet, marks = make_snippet(found.text, wanted, span)
    hit = partial(
        Hit, row["id"], snippet=snippet, score=found.score, marks=marks,
        technicality=found.technicality, reading_level=found.reading_level,
    )  # fmt: skip
    if not found.is_post:
        return hit(
            kind="document", title=row["title"], url=full_link(row["url"], ""),
            collection=row["collection"], source=row["source"],
            created_at=as_optional_time(row["published_at"]),
        )  # fmt: skip
    return hit(
        kind="post", title=row["thread_title"], url=full_link(row["link"], forum_url),
        thread_id=row["thread_id"], collection=FORUM, author=row["author"],
        author_name=row["author_name"], created_at=as_time(row["created_at"]),
        withheld=tuple(sorted(row["withheld"].split("|"))) if row["withheld"] else (),
        accepted=bool(row["accepted"]),
    )  # fmt: skip
