"""Cuts posts into passages, and describes each by its words and by the terms found in it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats, Ints
from peerwell.classify.classifiers import Rows
from peerwell.classify.hashing import BUCKETS, buckets_of, hash_features, hash_letters, ngrams
from peerwell.safety.terms import COMMON, CONTEXTS, FILLER, STOP, Match, Terms, hashtags_in, plain
from peerwell.text.words import per_million

PASSAGE_WORDS, STRIDE = 60, 45
_STEM_LETTERS = 5
_EVERYDAY = 300  # uses in a million words: "keep" or "best" explains no flag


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


def names_of(plain_text: str) -> set[str]:
    """Words, pairs of words, and the starts of words."""
    words = plain_text.split()
    names = ngrams(words) - COMMON
    names.update([word[:_STEM_LETTERS] + "~" for word in words if len(word) >= _STEM_LETTERS])
    return names


def hash_passages(passages: Sequence[Passage], letters: bool) -> csr_array:
    if letters:
        return hash_letters([passage.text for passage in passages])
    return hash_features(names_of(passage.plain) for passage in passages)


def word_weights(passage: Passage, weights: Floats, letters: bool) -> dict[str, float]:
    """About how much each word, or pair of words, adds to the log odds. Leaves out filler."""
    if letters:
        names = sorted(set(re.findall(r"\w+", passage.text.lower())))
        found = hash_letters(names).sign() @ weights[:BUCKETS]
    else:
        names = sorted(name for name in ngrams(passage.plain.split()) if STOP not in name)
        found = weights[buckets_of(names)]
    scale = max(hash_passages([passage], letters).nnz, 1) ** -0.5
    weighed = zip(names, (scale * found).tolist(), strict=True)
    return {name: weight for name, weight in weighed if any(map(_is_telling, name.split()))}


def _is_telling(word: str) -> bool:
    return word not in FILLER and len(word) > 2 and per_million(word) < _EVERYDAY


def column_of(match: Match) -> int:
    return match.group * len(CONTEXTS) + match.context


def describe(passages: Sequence[Passage], terms: Terms, letters: bool = False) -> Rows:
    """A dense column for each group of terms in each context: the root of how many differ."""
    counts = np.zeros((len(passages), len(terms.groups) * len(CONTEXTS)), np.float32)
    for row, passage in enumerate(passages):
        for match in set(passage.matches):
            counts[row, column_of(match)] += 1
    return Rows(hash_passages(passages, letters), np.sqrt(counts))
