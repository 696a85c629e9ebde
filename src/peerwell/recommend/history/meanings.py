"""What each thread means: the vector of its opening post, where search has made one."""

from copy import copy

import numpy as np

from peerwell.arrays import Floats, GrowingArray, Ints

THREADS_KEPT = 20_000  # the latest, which take 30 MB
_THREADS_COMPARED = 5000
_UNRELATED = np.zeros(10)  # so that, of a handful of threads, a close one is not the usual one


class Meanings:
    """Unit vectors of one model, by thread. They arrive late, in any order, or never."""

    def __init__(self, model: str = "", threads: int = 0) -> None:
        self.model = model
        self.serial = 0  # how far into the store's vectors it has got
        self._first = max(0, threads - THREADS_KEPT)
        self._row_of = np.zeros(0, np.int32)  # by thread from the first, or -1
        self._vectors: GrowingArray | None = None

    def extended(self, threads: Ints, vectors: Floats, serial: int) -> "Meanings":
        """With more vectors, or newer ones. This one stays as it is."""
        later = copy(self)
        later.serial = serial
        kept = np.flatnonzero(threads >= self._first)
        if not len(kept):
            return later
        kept = kept[np.argsort(threads[kept])]  # so that threads close in time are close in memory
        slots, vectors = threads[kept] - self._first, vectors[kept]
        later._vectors = copy(self._vectors) or GrowingArray(np.float32, vectors.shape[1])
        lacking = max(0, int(slots[-1]) + 1 - len(self._row_of))
        later._row_of = np.pad(self._row_of, (0, lacking), constant_values=-1)
        later._row_of[slots] = len(later._vectors.values) + np.arange(len(slots))
        vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(min=1e-9)[:, None]
        later._vectors.extend(vectors)
        return later

    def closeness(self, thread: int, by_words: Floats) -> Floats:
        """How close each of the first threads is to one, from 0 to 1.

        `by_words` has a value for each, which stands wherever either vector is lacking. A cosine
        is measured from the usual one, which differs by model, and squared to spread as those do.
        """
        slot, rows = thread - self._first, self._row_of[: max(len(by_words) - self._first, 0)]
        if self._vectors is None or not 0 <= slot < len(rows) or rows[slot] < 0:
            return by_words
        vectors, start = self._vectors.values, max(0, len(rows) - _THREADS_COMPARED)
        known = np.flatnonzero(rows[start:] >= 0)
        if not len(known):
            return by_words
        compared = rows[start + known]
        low, high = compared.min(), compared.max() + 1
        cosines = (vectors[low:high] @ vectors[rows[slot]])[compared - low]
        known, cosines = known[cosines != 0], cosines[cosines != 0]
        usual = min(float(np.median(np.append(cosines, _UNRELATED))), 0.9)
        close = by_words.copy()
        close[self._first + start + known] = ((cosines - usual).clip(0) / (1 - usual)) ** 2
        return close
