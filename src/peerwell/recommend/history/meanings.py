"""What each thread means: the vector of its opening post, where search has made one."""

import numpy as np

from peerwell.arrays import Floats, GrowingArray

THREADS_KEPT = 20_000  # the latest, which take 30 MB
_THREADS_COMPARED = 5000
_UNRELATED = np.zeros(10)  # so that, of a handful of threads, a close one is not the usual one


class Meanings:
    """Unit vectors of one model, by thread. They arrive late, in any order, or never."""

    def __init__(self, model: str = "", threads: int = 0) -> None:
        self.model = model
        self.serial = 0  # how far into the store's vectors it has got
        self._first = max(0, threads - THREADS_KEPT)
        self._vectors: GrowingArray | None = None

    def put(self, thread: int, vector: Floats) -> None:
        if (row := thread - self._first) < 0:
            return
        if self._vectors is None:
            self._vectors = GrowingArray(np.float32, len(vector))
        if (lacking := row + 1 - len(self._vectors.values)) > 0:
            self._vectors.extend(np.zeros((lacking, len(vector)), np.float32))
        self._vectors.values[row] = vector / max(float(np.linalg.norm(vector)), 1e-9)

    def closeness(self, thread: int, by_words: Floats) -> Floats:
        """How close each of the first threads is to one, from 0 to 1.

        `by_words` has a value for each, which stands wherever either vector is lacking. A cosine
        is measured from the usual one, which differs by model, and squared to spread as those do.
        """
        row, end = thread - self._first, len(by_words) - self._first
        vectors = np.zeros((0, 0)) if self._vectors is None else self._vectors.values[: max(end, 0)]
        if not 0 <= row < len(vectors) or not vectors[row].any():
            return by_words
        start = max(0, len(vectors) - _THREADS_COMPARED)
        cosines = vectors[start:] @ vectors[row]
        known = np.flatnonzero(cosines)
        usual = min(float(np.median(np.append(cosines[known], _UNRELATED))), 0.9)
        close = by_words.copy()
        close[self._first + start + known] = ((cosines[known] - usual).clip(0) / (1 - usual)) ** 2
        return close
