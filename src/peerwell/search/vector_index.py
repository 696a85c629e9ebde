"""Finds the texts nearest to a query: exactly among few, and in two stages among many."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from peerwell.arrays import Floats, GrowingArray, Ints
from peerwell.search.filters import Scope
from peerwell.search.semantic import Similarities
from peerwell.search.texts import StoredVectors, vectors_after, vectors_of
from peerwell.store.database import Database

EXACT_PASSAGES = 100_000  # beyond so many, only the signs of the vectors are kept in memory
_RESCORED = 8  # texts read from the store, for each one that is wanted
_SAMPLE_STEP = 64
_SCAN_ROWS = 32_768  # so that a scan's working arrays stay in the processor's cache
_SCANNERS = ThreadPoolExecutor(thread_name_prefix="peerwell-scan")


def sign_bits(vectors: Floats | Ints) -> NDArray[np.uint64]:
    """A column of 64-bit words for each vector."""
    packed = np.packbits(vectors > 0, axis=1)
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64).T


def differing_signs(words: Sequence[NDArray[np.uint64]], query: Floats) -> Ints:
    distances = np.zeros(len(words[0]), np.uint16)
    wanted = sign_bits(query[None])[:, 0]
    for start in range(0, len(distances), _SCAN_ROWS):
        rows = slice(start, start + _SCAN_ROWS)
        for word, bits in zip(words, wanted, strict=True):
            distances[rows] += np.bitwise_count(word[rows] ^ bits)
    return distances


@dataclass(frozen=True)
class Estimates:
    """For each passage, in how many signs it differs from a query."""

    keys: Ints
    distances: Future[Ints]  # worked out while the words are searched
    scope: Scope
    rescore: Callable[[list[int]], Similarities]

    def covering(self, keys: list[int], nearest: int = 0) -> Similarities:
        """True cosines for some texts, and for those likely to be the `nearest`."""
        likely = self.scope.leading(self._closest, _RESCORED * nearest) if nearest else {}
        return self.rescore([*keys, *likely])

    def _closest(self, count: int, keys: Sequence[int] | None) -> dict[int, float]:
        rows = slice(None) if keys is None else _places_of(keys, self.keys)
        owners, distances, reach = self.keys[rows], self.distances.result()[rows], count
        while True:  # a text may have many passages
            top = _least(distances, reach)[::-1]
            found = dict(zip(owners[top].tolist(), (-1.0 * distances[top]).tolist(), strict=True))
            if len(found) >= count or len(top) < reach:
                return found
            reach *= 2


def _places_of(wanted: Sequence[int], keys: Ints) -> Ints:
    """Several times quicker than `np.isin`, which makes more passes over millions of keys."""
    listed = np.array(wanted, np.int64)
    is_wanted = np.zeros(listed.max(initial=0) + 2, bool)  # the last stands for all higher keys
    is_wanted[listed] = True
    return np.flatnonzero(is_wanted.take(keys, mode="clip"))


def _least(values: Ints, count: int) -> Ints:
    """Where the smallest are, smallest first. A sample says about how small they must be."""
    sample, count = np.sort(values[::_SAMPLE_STEP]), min(count, len(values))
    cutoff = sample[min(count // _SAMPLE_STEP, len(sample) - 1)] if count else 0
    while len(rows := np.flatnonzero(values <= cutoff)) < count:
        cutoff += 1
    return rows[np.argsort(values[rows], kind="stable")[:count]]


class VectorIndex:
    """One model's vectors in memory. Those of removed texts stay until a restart or an
    erasure; the gate keeps them from being shown."""

    def __init__(self, database: Database, model: str) -> None:
        self.model = model
        self._database = database
        self._lock = threading.Lock()
        self._serial = 0
        self._matrix: GrowingArray | None = None
        self._signs: list[GrowingArray] = []  # one for each 64 dimensions
        self._keys = GrowingArray(np.int64)  # by passage, as the rest are
        self._collections = GrowingArray(np.int32)
        self._collection_numbers: dict[str, int] = {}

    def catch_up(self) -> int:
        """Load new vectors. Returns how many passages have them."""
        with self._lock:
            arriving = vectors_after(self._database, self.model, self._serial)
            while batch := list(islice(arriving, 10_000)):
                self._append(batch)
            return len(self._keys.values)

    def compare(self, query: Floats, scope: Scope) -> Similarities | Estimates | None:
        with self._lock:
            matrix = None if self._matrix is None else self._matrix.values
            signs = [word.values for word in self._signs]
            keys, numbers = self._keys.values, self._collections.values
        if not len(keys):
            return None
        kept = None
        if scope.collections is not None:
            wanted = [self._collection_numbers.get(name, -1) for name in scope.collections]
            kept = np.isin(numbers, wanted)
        if matrix is None:
            rows = slice(None) if kept is None else kept
            distances = _SCANNERS.submit(lambda: differing_signs(signs, query)[rows])
            return Estimates(keys[rows], distances, scope, partial(self.rescore, query))
        found = _similarities(keys, matrix, query)
        if kept is not None:
            found = found.where(kept[found.starts])
        return found if scope.keys is None else found.among(scope.keys)

    def rescore(self, query: Floats, keys: list[int]) -> Similarities:
        owners, vectors = vectors_of(self._database, self.model, keys)
        return _similarities(owners, vectors.reshape(-1, len(query)).astype(np.float32), query)

    def _append(self, batch: list[StoredVectors]) -> None:
        vectors = np.concatenate([item.vectors for item in batch])
        words = sign_bits(vectors.view("<i2"))  # as whole numbers, which compare much faster
        if not self._signs:
            self._signs = [GrowingArray(np.uint64) for _ in words]
            self._matrix = GrowingArray(np.float32, vectors.shape[1])
        for column, word in zip(self._signs, words, strict=True):
            column.extend(word)
        sizes, numbers = [len(item.vectors) for item in batch], self._collection_numbers
        collections = [numbers.setdefault(item.collection, len(numbers)) for item in batch]
        self._keys.extend(np.repeat([item.key for item in batch], sizes))
        self._collections.extend(np.repeat(collections, sizes))
        if len(self._keys.values) > EXACT_PASSAGES:
            self._matrix = None
        if self._matrix is not None:
            self._matrix.extend(vectors)
        self._serial = batch[-1].serial


def _similarities(owners: Ints, matrix: Floats, query: Floats) -> Similarities:
    """`owners` holds the key of each row's text. A text's rows are together."""
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    ends = np.append(starts, len(matrix))[1:]
    cosines = np.maximum.reduceat(matrix @ query, starts)
    return Similarities(owners[starts], cosines, query, matrix, starts, ends)
