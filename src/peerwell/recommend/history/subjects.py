"""What each thread is about: its weightiest terms, fixed when it opens."""

import math
import zlib
from collections import Counter

import numpy as np

from peerwell.arrays import Floats, GrowingArray, Ints
from peerwell.text.words import content_terms

_BUCKETS = 2**17
_TERMS_PER_THREAD = 24


class Subjects:
    """Unit TF-IDF vectors over hashed terms. A term's rarity is as it was when the thread
    opened, so a replay of history sees what a member would have seen."""

    def __init__(self) -> None:
        self._terms = GrowingArray(np.int32, _TERMS_PER_THREAD)
        self._weights = GrowingArray(np.float32, _TERMS_PER_THREAD)
        self._threads_with: Counter[int] = Counter()

    def extend(self, texts: list[str]) -> None:
        terms = np.zeros((len(texts), _TERMS_PER_THREAD), np.int32)
        weights = np.zeros(terms.shape, np.float32)
        for row, text in enumerate(texts):
            if ranked := self._weigh(text, len(self._terms.values) + row + 1):
                weights[row, : len(ranked)], terms[row, : len(ranked)] = zip(*ranked, strict=True)
        self._terms.extend(terms)
        self._weights.extend(
            weights / np.linalg.norm(weights, axis=1, keepdims=True).clip(min=1e-9)
        )

    def _weigh(self, text: str, threads: int) -> list[tuple[float, int]]:
        counts = Counter(zlib.crc32(term.encode()) % _BUCKETS for term in content_terms(text))
        seen = self._threads_with
        seen.update(counts.keys())
        # A term that no other thread has yet is more often a typo than a subject.
        weighted = [
            (math.sqrt(count) * math.log((threads + 5) / max(seen[term], 4)), term)
            for term, count in counts.items()
        ]
        return sorted(weighted, reverse=True)[:_TERMS_PER_THREAD]

    def blend(self, threads: Ints, shares: Floats) -> Floats:
        """The unit vector of a weighted sum of threads."""
        terms = self._terms.values[threads].ravel()
        weights = (self._weights.values[threads] * shares[:, None].astype(np.float32)).ravel()
        vector = np.zeros(_BUCKETS, np.float32)
        np.add.at(vector, terms, weights)
        vector[terms] /= max(math.sqrt(vector[terms] @ weights), 1e-9)
        return vector

    def likeness(self, vector: Floats, threads: Ints) -> Floats:
        """The cosine of each thread with a unit vector."""
        shared = vector.take(self._terms.values.take(threads, axis=0))
        cosines: Floats = np.einsum("ij,ij->i", shared, self._weights.values.take(threads, axis=0))
        return cosines
