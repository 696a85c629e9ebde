"""Ways to total posts by member, thread or group, and scales for the totals."""

from typing import Any

import numpy as np

from peerwell.arrays import Floats, Ints, Mask
from peerwell.recommend.history import NOBODY
from peerwell.recommend.moment import Posts

HOUR = 1 / 24
LONG_AGO = 3650.0  # days: the idle time of something that has not been seen at all

Features = dict[str, Any]
"""By name: a value for each candidate, or one value for them all."""


class Weights:
    """A total for each of some ids, such as how close each member is to one member."""

    def __init__(self, ids: Ints, amounts: Any, size: int) -> None:
        # The extra cell is where NOBODY, which is -1, reads its zero.
        self._totals = np.zeros(size + 1, np.float32)
        np.add.at(self._totals, ids, np.asarray(amounts, np.float32))
        self._totals[NOBODY] = 0.0

    def __getitem__(self, ids: Ints | int) -> Floats:
        totals: Floats = self._totals.take(ids)
        return totals

    def largest(self, count: int, without: Ints) -> Ints:
        totals = self._totals.copy()
        totals[without] = 0.0
        ids = (totals > 0).nonzero()[0]
        if 0 < count < len(ids):
            ids = ids[totals[ids] >= np.partition(totals[ids], -count)[-count]]
        return ids[(-totals[ids]).argsort(kind="stable")[:count]]


class Tally:
    """The posts that belong to each of some candidates, where `owners` says whose each post is.

    Its `posts` lie candidate by candidate, each one's oldest first, so a total is a sum over a run.
    """

    def __init__(self, candidates: Ints, posts: Posts, owners: Ints) -> None:
        self.size = size = len(candidates)
        # Small integers sort in linear time. Larger owners and NOBODY read the last cell.
        slot_of = np.full(candidates.max(initial=0) + 2, size, np.min_scalar_type(size))
        slot_of[candidates] = np.arange(size)
        slots = slot_of.take(np.minimum(owners, np.int32(len(slot_of) - 1)))
        rows = (slots != size).nonzero()[0]
        self.rows = rows.take(slots.take(rows).argsort(kind="stable"))
        self.slots = slots.take(self.rows)
        self.posts = posts[self.rows]
        self._edges = self.slots.searchsorted(np.arange(size + 1, dtype=slots.dtype))
        self.counts = self._edges[1:] - self._edges[:-1]
        self._filled = self.counts.nonzero()[0]
        self._starts = self._edges.take(self._filled)
        self._weighed: tuple[Any, Floats] | None = None  # means often share their weights

    def sum(self, amounts: Any) -> Floats:
        return self._for_all(np.add.reduceat(amounts, self._starts, dtype=np.float32), 0.0)

    def mean(self, values: Any, weights: Any, prior: float = 0.0) -> Floats:
        """A weighted mean, drawn toward `prior` where there is little to go on."""
        if self._weighed is None or self._weighed[0] is not weights:
            self._weighed = weights, self.sum(weights) + 1.0
        return (self.sum(values * weights) + prior) / self._weighed[1]

    def max(self, values: Floats) -> Floats:
        return self._for_all(np.maximum.reduceat(values, self._starts), 0.0)

    def newest(self) -> Posts:
        """The newest post of each candidate who has one."""
        return self.posts[self._edges[1:].take(self._filled) - 1]

    def idle(self, where: Mask | None = None) -> Floats:
        """Days since each candidate's newest post."""
        age = self.posts.age if where is None else np.where(where, self.posts.age, LONG_AGO)
        return self._for_all(np.minimum.reduceat(age, self._starts), LONG_AGO)

    def _for_all(self, values: Floats, otherwise: float) -> Floats:
        if len(values) == self.size:
            return values
        padded = np.empty(self.size, values.dtype)
        padded.fill(otherwise)
        padded[self._filled] = values
        return padded


def most_recent(ids: Ints, without: Ints, count: int) -> Ints:
    """Different ids, from the end of `ids` backwards."""
    # Only the cells that are written are read. The extra one is NOBODY's.
    last_row = np.empty(max(ids.max(initial=0), without.max(initial=0)) + 2, np.intp)
    for reach in (8 * count, len(ids)):
        latest = ids[max(len(ids) - reach, 0) :].astype(np.intp)
        rows = np.arange(len(latest))
        last_row[latest] = rows  # of repeated ids, the last is kept
        last_row[without] = last_row[NOBODY] = -1
        found: Ints = latest[last_row.take(latest) == rows][::-1]
        if len(found) >= count or reach >= len(ids):
            break
    return found[:count]


def marked(ids: Ints, size: int) -> Mask:
    """Which of `size` ids are among these. NOBODY reads an extra cell, and never is."""
    marks = np.zeros(size + 1, np.bool_)
    marks[ids.astype(np.intp)] = True
    marks[NOBODY] = False
    return marks


def log_days(days: Any) -> Any:
    """A time span on a scale where minutes, hours and months all differ."""
    return np.log(days + HOUR / 12)


def log_count(amount: Any) -> Any:
    return np.log(amount + 0.05)
