"""Cuts posts into passages, and describes each by its words and by the terms found in it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from peerwell.arrays import Ints
from peerwell.classify.classifiers import Rows
from peerwell.classify.hashing import hash_letters, hash_words
from peerwell.safety.terms import COMMON, CONTEXTS, Match, Terms, hashtags_in, plain

if TYPE_CHECKING:
    from scipy.sparse import csr_array

PASSAGE_WORDS, STRIDE = 60, 45


class Passage(NamedTuple):
    post: int
    text: str
    plain: str
    matches: list[Match]


def cut(text: str) -> list[str]:
    """Overlapping runs of words. The last is as long as the others, so it keeps its context."""
    words = text.split()
    last = len(words) - PASSAGE_WORDS
    if last <= 0:
        return [text]
    return [" ".join(words[i : i + PASSAGE_WORDS]) for i in (*range(0, last, STRIDE), last)]


def passages_of(
    texts: Sequence[str], plains: Sequence[str], terms: Terms, gated: bool
) -> list[Passage]:
    """If gated, only the passages that hold a term: most posts then cost one search."""
    found = []
    for post, (text, whole) in enumerate(zip(texts, plains, strict=True)):
        if gated and not terms.occur_in(whole):
            continue
        for part in cut(text):
            words = whole if part is text else plain(part)
            if gated and not terms.occur_in(words):
                continue
            matches = terms.find(words, hashtags_in(part))
            if not gated or any(map(terms.is_topical, matches)):  # an idiom may hide them all
                found.append(Passage(post, part, words, matches))
    return found


def posts_of(passages: Sequence[Passage]) -> Ints:
    return np.array([passage.post for passage in passages], int)


def hash_passages(passages: Sequence[Passage], letters: bool) -> "csr_array":
    if letters:
        return hash_letters([passage.text for passage in passages])
    return hash_words([passage.plain for passage in passages], COMMON)


def column_of(match: Match) -> int:
    return match.group * len(CONTEXTS) + match.context


def describe(passages: Sequence[Passage], terms: Terms, letters: bool = False) -> Rows:
    """A dense column for each group of terms in each context: the root of how many differ."""
    counts = np.zeros((len(passages), len(terms.groups) * len(CONTEXTS)), np.float32)
    for row, passage in enumerate(passages):
        for match in set(passage.matches):
            counts[row, column_of(match)] += 1
    return Rows(hash_passages(passages, letters), np.sqrt(counts))
