"""Finds the texts nearest to a query: exactly among few, and by their signs first among many."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from peerwell.arrays import Floats, GrowingArray, Ints
from peerwell.search.filters import Scope
from peerwell.search.texts import count_vectors, vectors_of
from peerwell.search.vectors.semantic import Similarities
from peerwell.search.vectors.signs import (
    Pack,
    Words,
    agreement,
    differing_signs,
    last_serial,
    packs_between,
)
from peerwell.store.database import Database
from peerwell.store.revisions import retired_since

EXACT_PASSAGES = 100_000  # beyond so many, only the signs of the vectors are kept in memory
_RESCORED = 3  # texts read from the store, for each one that is wanted
_FEWEST_RESCORED = 100
_WEIGHED = 8  # passages whose signs are weighed, for each text that is read
_SPARSE_SHARE = 0.2  # of all passages: fewer are picked out before a scan, and more after it
_SAMPLE_STEP = 64
_SCANNERS = ThreadPoolExecutor(thread_name_prefix="peerwell-scan")


class Scan(NamedTuple):
    """In how many signs some passages differ from a query."""

    query: Floats
    keys: Ints  # of all passages, as the signs are
    signs: list[Words]
    rows: Ints | None  # those that were scanned, or None for all
    distances: Ints

    @staticmethod
    def of(query: Floats, keys: Ints, signs: list[Words], scope: Scope) -> "Scan":
        rows = None if scope.allowed is None else np.flatnonzero(scope.holds(keys))
        if rows is None:
            distances = differing_signs(signs, query)
        elif len(rows) < _SPARSE_SHARE * len(keys):
            distances = differing_signs([word.take(rows) for word in signs], query)
        else:
            distances = differing_signs(signs, query).take(rows)
        return Scan(query, keys, signs, rows, distances)

    def closest(self, count: int) -> list[int]:
        """The keys of the texts most likely to be the nearest."""
        reach = _WEIGHED * count
        while True:  # a text may have many passages
            top = _least(self.distances, reach)
            rows = top if self.rows is None else self.rows[top]
            weighed = agreement([word.take(rows) for word in self.signs], self.query)
            found = list(dict.fromkeys(self.keys[rows[np.argsort(-weighed)]].tolist()))
            if len(found) >= count or len(top) < reach:
                return found[:count]
            reach *= 2


@dataclass(frozen=True)
class Estimates:
    scan: Future[Scan]  # worked out while the words are searched
    rescore: Callable[[list[int]], Similarities]

    def covering(self, keys: list[int], nearest: int = 0) -> Similarities:
        """True cosines for some texts, and for those likely to be the `nearest`."""
        count = max(_FEWEST_RESCORED, _RESCORED * nearest)
        return self.rescore([*keys, *(self.scan.result().closest(count) if nearest else ())])


def _least(values: Ints, count: int) -> Ints:
    """Where the smallest are. A sample says about how small they must be."""
    if len(values) <= count:
        return np.arange(len(values))
    sample = np.sort(values[::_SAMPLE_STEP])
    cutoff = sample[min(count // _SAMPLE_STEP, len(sample) - 1)] + 1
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
        self._is_exact = True
        self._matrix: GrowingArray | None = None
        self._signs: list[GrowingArray] = []  # one for each 64 dimensions
        self._keys = GrowingArray(np.int64)  # by passage, as the rest are

    def catch_up(self) -> int:
        """Load new vectors. Returns how many passages have them."""
        database = self._database
        with self._lock, database.reading():
            if (last := last_serial(database)) > self._serial:
                if self._is_exact and last - self._serial > EXACT_PASSAGES:
                    self._is_exact = count_vectors(database, self.model) <= EXACT_PASSAGES
                for pack in packs_between(database, self.model, self._serial, last, self._is_exact):
                    self._append(pack)
                self._serial = last
            return len(self._keys.values)

    def forget_removed(self) -> None:
        with self._lock:
            if not len(self._keys.values):
                return
            kept = ~np.isin(self._keys.values, retired_since(self._database, 0))
            left = Pack(
                self._keys.values[kept],
                np.array([word.values[kept] for word in self._signs]),
                None if self._matrix is None else self._matrix.values[kept],
            )
            self._keys, self._signs, self._matrix = GrowingArray(np.int64), [], None
            self._append(left)

    def compare(self, query: Floats, scope: Scope) -> Similarities | Estimates | None:
        with self._lock:
            matrix = None if self._matrix is None else self._matrix.values
            keys, signs = self._keys.values, [word.values for word in self._signs]
        if not len(keys):
            return None
        if matrix is None:
            scan = _SCANNERS.submit(Scan.of, query, keys, signs, scope)
            return Estimates(scan, partial(self.rescore, query))
        found = Similarities.between(query, keys, matrix)
        return found if scope.allowed is None else found.where(scope.holds(found.keys))

    def rescore(self, query: Floats, keys: list[int]) -> Similarities:
        owners, vectors = vectors_of(self._database, self.model, keys)
        return Similarities.between(query, owners, vectors.reshape(-1, len(query)).astype("f4"))

    def _append(self, pack: Pack) -> None:
        self._signs = self._signs or [GrowingArray(np.uint64) for _ in pack.signs]
        for column, word in zip(self._signs, pack.signs, strict=True):
            column.extend(word)
        self._keys.extend(pack.keys)
        if self._is_exact and pack.vectors is not None and len(self._keys.values) <= EXACT_PASSAGES:
            self._matrix = self._matrix or GrowingArray(np.float32, pack.vectors.shape[1])
            self._matrix.extend(pack.vectors)
        else:
            self._is_exact, self._matrix = False, None
