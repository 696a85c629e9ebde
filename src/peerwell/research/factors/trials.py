"""MRk and RMSE of one relation's held-out pairs (Crain 2012, section 6.3)."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats, Ints, Mask
from peerwell.research.factors.encodings import Encoder

RIVALS = 30
_MOST_PAIRS = 1000
_MOST_CANDIDATES = 1000  # a random sample of candidates leaves the expected rank as it is


class Ranks(NamedTuple):
    expected: Floats  # for each pair
    tied: Floats  # the share of its candidates that tie with it


def expected_ranks(own: Floats, scores: Floats, candidates: Mask) -> Ranks:
    """Each pair's expected place among RIVALS of its candidates, of which it is not one."""
    count = candidates.sum(axis=1)
    higher = ((scores > own[:, None]) & candidates).sum(axis=1) / count
    tied = ((scores == own[:, None]) & candidates).sum(axis=1) / count
    return Ranks(1 + RIVALS * (higher + tied / 2), tied)


def symmetric(first: Ranks, second: Ranks) -> Ranks:
    return Ranks(np.maximum(first.expected, second.expected), (first.tied + second.tied) / 2)


class Trial:
    """Held-out pairs and their candidates. A method is asked for one table, `ids[0]` by `ids[1]`.

    Only entities that appear in training take part: all others would tie.
    """

    def __init__(
        self, held: csr_array, linked: csr_array, known: list[Mask], random: np.random.Generator
    ) -> None:
        pairs = held.tocoo()
        usable = np.flatnonzero(known[0][pairs.row] & known[1][pairs.col])
        chosen = random.permutation(usable)[:_MOST_PAIRS]
        ends = [pairs.row[chosen], pairs.col[chosen]]
        pools = [random.permutation(np.flatnonzero(mask))[:_MOST_CANDIDATES] for mask in known]
        self.ids: list[Ints] = [np.union1d(*both) for both in zip(ends, pools, strict=True)]
        rows, columns = (np.searchsorted(self.ids[side], ends[side]) for side in (0, 1))
        self._pools: list[Ints] = [np.searchsorted(self.ids[side], pools[side]) for side in (0, 1)]
        free = ~linked[self.ids[0]][:, self.ids[1]].astype(bool).toarray()
        candidates = [free.T[np.ix_(columns, self._pools[0])], free[np.ix_(rows, self._pools[1])]]
        rivalled = candidates[0].any(axis=1) & candidates[1].any(axis=1)
        self._candidates = [mask[rivalled] for mask in candidates]
        self._rows, self._columns = rows[rivalled], columns[rivalled]
        self._counts = pairs.data[chosen][rivalled]
        self._negatives = [
            pool[[random.choice(np.flatnonzero(row)) for row in mask]]
            for pool, mask in zip(self._pools, self._candidates, strict=True)
        ]

    def __len__(self) -> int:
        return len(self._rows)

    def ranks(self, table: Floats, side: int) -> Ranks:
        """Of each pair's left end (side 0) for its right end, or the reverse (side 1)."""
        facing, subjects = (table, self._rows) if side else (table.T, self._columns)
        scores = facing[np.ix_(subjects, self._pools[side])]
        return expected_ranks(table[self._rows, self._columns], scores, self._candidates[side])

    def squared_errors(self, table: Floats, encoder: Encoder) -> Floats:
        """For each pair, the mean over it and two unlinked pairs that each share an end with it."""
        errors = [
            table[self._rows, self._columns] - encoder.encode(self._counts),
            table[self._negatives[0], self._columns] - encoder.zero,
            table[self._rows, self._negatives[1]] - encoder.zero,
        ]
        means: Floats = np.mean(np.square(errors), axis=0)
        return means
