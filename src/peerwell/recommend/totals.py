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
        return self._totals[ids]

    def largest(self, count: int) -> Ints:
        positive = np.flatnonzero(self._totals)
        return positive[np.argsort(-self._totals[positive], kind="stable")[:count]]


class Tally:
    """The posts that belong to each of some candidates, where `owners` says whose each post is."""

    def __init__(self, candidates: Ints, posts: Posts, owners: Ints) -> None:
        slot_of = np.full(
            max(candidates.max(initial=0), owners.max(initial=0)) + 2, NOBODY, np.int32
        )
        slot_of[candidates] = np.arange(len(candidates))
        slots = slot_of[owners]
        self.rows = np.flatnonzero(slots != NOBODY)
        self.slots = slots[self.rows].astype(np.intp)
        self.posts = posts[self.rows]
        self._size = len(candidates)

    def sum(self, amounts: Any = None) -> Floats:
        return np.bincount(self.slots, amounts, self._size).astype(np.float64, copy=False)

    def mean(self, values: Any, weights: Any, prior: float = 0.0) -> Floats:
        """A weighted mean, drawn toward `prior` where there is little to go on."""
        return (self.sum(values * weights) + prior) / (self.sum(weights) + 1.0)

    def max(self, values: Floats) -> Floats:
        largest = np.zeros(self._size, values.dtype)
        np.maximum.at(largest, self.slots, values)
        return largest

    def last_rows(self, where: Mask | None = None) -> Ints:
        """Each candidate's newest row of `posts`, or NOBODY."""
        rows = np.arange(len(self.slots)) if where is None else np.flatnonzero(where)
        last = np.full(self._size, NOBODY, np.intp)
        np.maximum.at(last, self.slots[rows], rows)
        return last

    def idle(self, where: Mask | None = None) -> Floats:
        """Days since each candidate's newest post."""
        days: Floats = np.append(self.posts.age, LONG_AGO)[self.last_rows(where)]
        return days


def most_recent(ids: Ints, without: Ints, count: int) -> Ints:
    """Different ids, from the end of `ids` backwards."""
    for reach in (8 * count, len(ids)):
        backwards = ids[: -reach - 1 : -1]
        found = backwards[np.sort(np.unique(backwards, return_index=True)[1])]
        found = found[(found != NOBODY) & ~np.isin(found, without)]
        if len(found) >= count:
            break
    return found[:count]


def log_days(days: Any) -> Any:
    """A time span on a scale where minutes, hours and months all differ."""
    return np.log(days + HOUR / 12)


def log_count(amount: Any) -> Any:
    return np.log(amount + 0.05)
