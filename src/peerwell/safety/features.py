"""Cuts posts into passages, and describes each by its words and by the terms found in it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from peerwell.labels.classifiers import Rows, hash_features, ngrams
from peerwell.safety.terms import CONTEXTS, Match, Terms, plain

PASSAGE_WORDS, STRIDE = 60, 45
STEM_MARK = "~"
_STEM_LETTERS = 5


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
            matches = terms.find(words)
            if matches or not gated:
                found.append(Passage(post, part, words, matches))
    return found


def names_of(passage: Passage) -> set[str]:
    """Words, pairs of words, and the starts of words."""
    words = passage.plain.split()
    names = ngrams(words)
    names.update([word[:_STEM_LETTERS] + STEM_MARK for word in words if len(word) >= _STEM_LETTERS])
    return names


def column_of(match: Match) -> int:
    return match.group * len(CONTEXTS) + match.context


def describe(passages: Sequence[Passage], terms: Terms) -> Rows:
    """A dense column for each group of terms in each context: the root of how many differ."""
    counts = np.zeros((len(passages), len(terms.groups) * len(CONTEXTS)), np.float32)
    for row, passage in enumerate(passages):
        for match in set(passage.matches):
            counts[row, column_of(match)] += 1
    return Rows(hash_features(map(names_of, passages)), np.sqrt(counts))
