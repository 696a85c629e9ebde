"""What each thread is about: its weightiest terms, fixed when it opens."""

import math
import zlib
from collections import Counter
from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peerwell.arrays import Floats, GrowingArray, Ints, places_in_runs
from peerwell.text.words import content_terms

_TERM_BITS = 17
_BUCKETS = 2**_TERM_BITS
_MOST_USES = 2**14 - 1
_TERMS_PER_THREAD = 24
_THREADS_AT_ONCE = 4096  # a row's number must fit in 15 bits


def counted_terms(text: str) -> list[int]:
    """Each of its hashed terms, with the number of its uses in the bits above."""
    counts = Counter(zlib.crc32(term.encode()) % _BUCKETS for term in content_terms(text))
    return [min(count, _MOST_USES) << _TERM_BITS | term for term, count in counts.items()]


class Subjects:
    """Unit TF-IDF vectors over hashed terms. A term's rarity is as it was when the thread
    opened, so a replay of history sees what a member would have seen."""

    def __init__(self, saved: Mapping[str, NDArray[Any]] | None = None) -> None:
        self._terms = GrowingArray(np.int32, _TERMS_PER_THREAD)
        self._weights = GrowingArray(np.float32, _TERMS_PER_THREAD)
        self._threads_with = np.zeros(_BUCKETS, np.int32)
        if saved:
            self._terms = GrowingArray.of(saved["weightiest"])
            self._weights = GrowingArray.of(saved["weights"])
            self._threads_with = saved["threads_with"]

    def arrays(self) -> dict[str, NDArray[Any]]:
        terms, weights = self._terms.values, self._weights.values
        return {"weightiest": terms, "weights": weights, "threads_with": self._threads_with}

    def extended(self, counted: Ints, lengths: Ints) -> "Subjects":
        """With more threads, each of which has its length of `counted_terms` in turn."""
        longer = copy(self)
        longer._terms, longer._weights = copy(self._terms), copy(self._weights)
        if len(counted):
            longer._threads_with = self._threads_with.copy()
        edges = np.append(0, np.cumsum(lengths))
        for start in range(0, len(lengths), _THREADS_AT_ONCE):
            stop = min(start + _THREADS_AT_ONCE, len(lengths))
            longer._weigh(counted[edges[start] : edges[stop]], lengths[start:stop])
        return longer

    def _weigh(self, counted: Ints, lengths: Ints) -> None:
        """Fields are packed into one integer, since that sorts many times faster."""
        terms = np.zeros((len(lengths), _TERMS_PER_THREAD), np.int32)
        weights = np.zeros(terms.shape, np.float32)
        if len(counted):
            row = np.repeat(np.arange(len(lengths)), lengths)
            term = counted.astype(np.int64) & _BUCKETS - 1
            by_term = np.sort(term << 32 | np.arange(len(term)))
            seen = self._threads_with[term] + 1
            seen[by_term & 0xFFFFFFFF] += places_in_runs(by_term >> 32)
            np.maximum.at(self._threads_with, term, seen)
            # A term that no other thread has yet is more often a typo than a subject.
            rarity = np.log((len(self._terms.values) + row + 6) / np.maximum(seen, 4))
            weight = (np.sqrt(counted >> _TERM_BITS) * rarity).astype(np.float32)
            bits = weight.view(np.int32).astype(np.int64)  # positive floats sort as their bits do
            ranked = np.sort(row << 48 | bits << _TERM_BITS | term)[::-1]
            place = places_in_runs(ranked >> 48)
            ranked, place = ranked[kept := place < _TERMS_PER_THREAD], place[kept]
            terms[ranked >> 48, place] = ranked & _BUCKETS - 1
            bits = ranked >> _TERM_BITS & 0x7FFFFFFF
            weights[ranked >> 48, place] = bits.astype(np.int32).view(np.float32)
            weights /= np.linalg.norm(weights, axis=1, keepdims=True).clip(min=1e-9)
        self._terms.extend(terms)
        self._weights.extend(weights)

    def blend(self, threads: Ints, shares: Floats) -> Floats:
        """The unit vector of a weighted sum of threads."""
        terms = self._terms.values.take(threads, axis=0).ravel().astype(np.intp)  # cast only once
        weights = self._weights.values.take(threads, axis=0) * shares[:, None].astype(np.float32)
        weights = weights.ravel()
        vector = np.zeros(_BUCKETS, np.float32)
        np.add.at(vector, terms, weights)
        vector /= max(math.sqrt(vector.take(terms) @ weights), 1e-9)
        return vector

    def likeness(self, vector: Floats, threads: Ints) -> Floats:
        """The cosine of each thread with a unit vector."""
        shared = vector.take(self._terms.values.take(threads, axis=0))
        cosines: Floats = np.einsum("ij,ij->i", shared, self._weights.values.take(threads, axis=0))
        return cosines
