"""What a screen would flag among a community's recent posts, found in seconds on any forum."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.records import Post
from peerwell.safety.choices import SENSITIVITIES, STANDARD
from peerwell.safety.harms import CarefulJudge, Judge, quick_judge
from peerwell.safety.screens import Reading, Screen
from peerwell.safety.taught import lessons
from peerwell.safety.taught.learnt import kept_vectors
from peerwell.safety.taught.meaning import Meaning, closest, statements
from peerwell.store.database import Database
from peerwell.store.gate import Gate, as_post
from peerwell.store.revisions import current_revision
from peerwell.store.samples import Words, last_month, latest_posts, shuffled
from peerwell.text.excerpts import as_written

_MOST_POSTS = 3000  # that the words of are looked at
_MOST_CAREFUL_WORDS, _MOST_SAMPLED_WORDS = 7000, 4000
_LIKELIEST = 200  # sentences
_FOUND, _NEAR = 10, 5  # posts shown


class Shown(NamedTuple):
    key: int  # by which it is marked
    post: Post
    sentence: str
    flagged: bool
    mark: bool | None  # whether it should be flagged


@dataclass(frozen=True)
class Preview:
    month: int  # posts in the 30 days up to the newest
    counts: dict[str, int]  # of those, how many each sensitivity would have flagged
    estimated: bool
    read: int = 0  # recent posts that a taught screen read
    flagged: int = 0  # of those
    sampled: bool = False  # whether there were others
    found: list[Shown] = field(default_factory=list)  # unmarked, and spread over all that it flags
    near: list[Shown] = field(default_factory=list)  # unmarked, and the closest that it leaves
    marked: list[Shown] = field(default_factory=list)


_COUNTED: WeakKeyDictionary[Database, dict[str, tuple[object, Preview]]] = WeakKeyDictionary()


def count_flags(database: Database, screen: Screen, judge: Judge) -> Preview:
    """For a screen that is not taught. Counted again only when it or the posts have changed."""
    counted = _COUNTED.setdefault(database, {})
    unstepped = replace(screen, sensitivity=STANDARD).fingerprint
    basis = unstepped, judge.fingerprint, current_revision(database)
    if screen.kind not in counted or counted[screen.kind][0] != basis:
        counted[screen.kind] = basis, _count(database, screen, judge)
    return counted[screen.kind][1]


def _count(database: Database, screen: Screen, judge: Judge) -> Preview:
    """The quick model reads the month, and the given one as many of its worst as there is time."""
    total, month = last_month(database, _MOST_POSTS)
    scores = screen.log_odds(Reading([post.words for post in month], quick_judge()))
    estimated = len(month) < total
    if screen.reads_meaning and judge.name != quick_judge().name:
        order = np.argsort(-scores)
        worst = _affordable([month[place] for place in order], _MOST_CAREFUL_WORDS)
        scores[order[: len(worst)]] = screen.log_odds(Reading([it.words for it in worst], judge))
        estimated |= len(worst) < len(month)
    return Preview(total, _by_step(_reaching(scores) * total / max(len(month), 1)), estimated)


def try_out(database: Database, screen: Screen, meaning: Meaning, judge: CarefulJudge) -> Preview:
    """Reads the sentences most like the examples, and a sample of whole posts for the rest."""
    vectors, marks = kept_vectors(judge), lessons.marks(database, screen.kind)

    def read(texts: dict[int, str]) -> dict[int, float]:
        found = screen.log_odds(Reading(list(texts.values()), judge, vectors))
        return dict(zip(texts, found.tolist(), strict=True))

    total, month = last_month(database, _MOST_POSTS)
    recent = dict(month) | dict(latest_posts(database, _MOST_POSTS - len(month)))
    sample = dict(_affordable(shuffled(month), _MOST_SAMPLED_WORDS))
    likely = _likeliest(recent, meaning.examples)
    wholes = sample | {mark.key: mark.words for mark in marks}
    glimpsed, texts = read(likely), likely | wholes
    scores = glimpsed | read(wholes)

    def count(found: dict[int, float], keys: Iterable[int]) -> Floats:
        return _reaching(np.array([found[key] for key in keys if key in found]))

    missed = (count(scores, sample) - count(glimpsed, sample)) / max(len(sample), 1)
    counts = (count(glimpsed, dict(month)) / max(len(month), 1) + missed) * total
    line, given = SENSITIVITIES[screen.sensitivity], {it.key: it.to_flag for it in marks}
    unmarked = sorted(scores.keys() - given.keys(), key=lambda key: (-scores[key], key))
    flagged = [key for key in unmarked if scores[key] >= line]

    def shown(keys: Sequence[int]) -> list[Shown]:
        written = recent | wholes
        sentences = {
            key: as_written(written[key], meaning.worst(texts[key], vectors)[0]) for key in keys
        }
        rows = Gate(database, staff=True).posts(keys)
        return [
            Shown(key, as_post(rows[key]), sentences[key], scores[key] >= line, given.get(key))
            for key in keys
            if key in rows
        ]

    return Preview(
        total,
        _by_step(counts),
        estimated=len(sample) < total,
        read=len(scores),
        flagged=sum(score >= line for score in scores.values()),
        sampled=len(scores) < len(recent),
        found=shown(flagged[:: -(-len(flagged) // _FOUND) or 1]),
        near=shown(unmarked[len(flagged) :][:_NEAR]),
        marked=shown(list(given)),
    )


def _likeliest(posts: dict[int, str], examples: Sequence[str]) -> dict[int, str]:
    """For the posts that are most like the examples, the sentence that is."""
    parts = [(key, part) for key, words in posts.items() for part in statements(words)]
    found: dict[int, str] = {}
    for place in closest([part for _, part in parts], examples):
        if len(found) < _LIKELIEST:
            found.setdefault(*parts[place])
    return found


def _affordable(posts: list[Words], words: int) -> list[Words]:
    """The first posts. No model reads more than about a thousand words of one."""
    spent = accumulate(min(len(post.words.split()) + 10, 1000) for post in posts)
    return posts[: sum(each <= words for each in spent)]


def _reaching(log_odds: Floats) -> Floats:
    return np.array([(log_odds >= line).sum() for line in SENSITIVITIES.values()], float)


def _by_step(counts: Floats) -> dict[str, int]:
    """An estimate could otherwise fall as the sensitivity rises."""
    rising: Ints = np.maximum.accumulate(counts.clip(min=0).round().astype(int))
    return dict(zip(SENSITIVITIES, rising.tolist(), strict=True))
