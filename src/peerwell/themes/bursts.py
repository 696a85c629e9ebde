"""Finds the subjects that are new or growing beyond chance in a span of time.

A scan statistic (Kulldorff, 1997) among vectors in place of a map: around each recent thread lie
balls of its nearest threads, and a ball is a burst if too many of them are recent. Fixed clusters
would dilute a new subject.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc, xlogy

from peerwell.arrays import Floats, Ints, Mask
from peerwell.store.database import DAY
from peerwell.themes.threads import Threads, unit

FEWEST_MEMBERS = 5
LEAST_GROWTH = 2.0
_FALSE_ALARMS = 0.2  # a bound on those expected in a scan; overlapping balls make it loose
_BALLS = np.array([8, 12, 18, 27, 40, 60, 90, 135, 200, 300])
_SMOOTHING = 5  # a ball's centre is the mean of so many threads, whatever their dates
_MOST_SEEDS, _MOST_THREADS, _MOST_BURSTS = 3000, 30_000, 8
_THREADS_A_MEMBER = 5  # in one span, that count towards the forum's own growth
_REACH = 1 / 3  # of its core's usual cosine: a thread beyond is on another subject, however recent
_SAME_SUBJECT = 0.7  # the cosine of two bursts' centres


@dataclass(frozen=True)
class Burst:
    rows: Ints  # the subject's threads from any time, the most typical first
    lift: float  # the forum's recent threads for each earlier one, to judge the subject's by


def history_start(since: float, until: float) -> float:
    """A span is compared with the year before it, or with as long again if it is longer."""
    return since - max(365 * DAY, until - since)


def find_bursts(threads: Threads, since: float, until: float) -> list[Burst]:
    """The surest first. None unless there are earlier threads to compare with."""
    rng, times = np.random.default_rng(0), threads.times
    rows: Ints = np.flatnonzero((times >= history_start(since, until)) & (times <= until))
    rows = _sample(rows, _MOST_THREADS, rng)
    recent = times[rows] >= since
    if min(recent.sum(), (~recent).sum()) < _BALLS[0]:
        return []
    # A member has one voice on a subject in each span, however many threads they start.
    spans = np.where(recent, 0, 1 + (since - times[rows]) // max(until - since, DAY))
    voices = threads.members[rows] * (int(spans.max()) + 1) + spans.astype(np.int64)
    mean = threads.vectors[rows].mean(axis=0)
    scan = _Scan(unit(threads.vectors[rows] - mean), voices, recent, _recent_share(voices, recent))
    found = scan.bursts(_sample(np.flatnonzero(recent), _MOST_SEEDS, rng))
    unscanned = np.ones(len(times), bool)
    unscanned[rows] = False
    squares = np.maximum(1 - 2 * threads.vectors @ mean + mean @ mean, 1e-9)
    bursts = []
    for inside, centre, edge in found:
        cosines = (threads.vectors @ centre - mean @ centre) / np.sqrt(squares)
        others = np.flatnonzero(unscanned & (cosines >= edge))
        unscanned[others] = False
        members = np.concatenate([rows[inside], others])
        bursts.append(Burst(members[np.argsort(-cosines[members])], scan.share / (1 - scan.share)))
    return bursts


def growth(recent: int, earlier: int, lift: float) -> float:
    """Recent voices, over those that the subject's past and the forum's growth would give."""
    return recent / (lift * (earlier + 1))


def _sample(rows: Ints, most: int, rng: np.random.Generator) -> Ints:
    return rows if len(rows) <= most else np.sort(rng.choice(rows, most, replace=False))


def _recent_share(voices: Ints, recent: Mask) -> float:
    """By members or by threads, whichever makes a rise harder to claim."""
    _, first, counts = np.unique(voices, return_index=True, return_counts=True)
    by_threads = np.average(recent[first], weights=np.minimum(counts, _THREADS_A_MEMBER))
    return float(max(recent[first].mean(), by_threads))


def _nearest(cosines: Floats, count: int) -> Ints:
    count = min(count, cosines.shape[-1])
    near = np.argpartition(cosines, -count, axis=-1)[..., -count:]
    return np.take_along_axis(near, np.argsort(-np.take_along_axis(cosines, near, -1)), -1)


def _first_of_each(values: Ints) -> Mask:
    """In each row, where a value stands for the first time."""
    order = np.argsort(values, axis=-1, kind="stable")
    first = np.empty(values.shape, bool)
    is_new = np.diff(np.take_along_axis(values, order, -1), prepend=-1) != 0
    np.put_along_axis(first, order, is_new, -1)
    return first


@dataclass(frozen=True)
class _Scan:
    vectors: Floats
    voices: Ints
    recent: Mask
    share: float  # of a ball's voices that would be recent by chance

    def bursts(self, seeds: Ints) -> list[tuple[Ints, Floats, float]]:
        """Each one's rows, its centre, and the cosine at its edge."""
        blocks = np.array_split(seeds, len(seeds) // 256 + 1)
        near = np.concatenate([self._neighbours(block) for block in blocks])
        sizes = _BALLS[near.shape[1] >= _BALLS]
        first = _first_of_each(self.voices[near]) & (self.voices[near] != self.voices[seeds, None])
        free, limit = np.ones(len(self.voices), bool), _FALSE_ALARMS / (len(seeds) * len(sizes))
        found: list[tuple[Ints, Floats, float]] = []
        for _ in range(2 * _MOST_BURSTS):
            # A seed is recent by choice, so its own voice is no evidence.
            counted = first & free[near]
            hits = np.cumsum(counted & self.recent[near], axis=1)[:, sizes - 1]
            trials = np.cumsum(counted, axis=1)[:, sizes - 1]
            chances = np.where(free[seeds, None], bdtrc(hits - 1, trials, self.share), 1)
            chances[hits * (1 - self.share) < LEAST_GROWTH * self.share * (trials - hits)] = 1
            seed, size = np.unravel_index(chances.argmin(), chances.shape)
            if chances[seed, size] > limit or len(found) == _MOST_BURSTS:
                break
            ball = near[seed, : sizes[size]]
            inside, centre, edge = self._settled(ball[free[ball]], free)
            free[inside] = free[seeds[seed]] = False
            for number, (rows, other, reach) in enumerate(found):
                if centre @ other >= _SAME_SUBJECT:
                    found[number] = (np.concatenate([rows, inside]), other, reach)
                    break
            else:
                found.append((inside, centre, edge))
        return found

    def _neighbours(self, seeds: Ints) -> Ints:
        closest = _nearest(self.vectors[seeds] @ self.vectors.T, _SMOOTHING)
        return _nearest(self.vectors[closest].sum(axis=1) @ self.vectors.T, _BALLS[-1])

    def _settled(self, ball: Ints, free: Mask) -> tuple[Ints, Floats, float]:
        """Moves a ball to the middle of its recent threads, and gives it the likeliest size."""
        for _ in range(3):
            core = ball[self.recent[ball] & _first_of_each(self.voices[ball])]
            total = self.vectors[core].sum(axis=0)
            cosines = self.vectors @ unit(total)
            # Or each would be drawn in by its own part in the centre.
            cosines[core] = np.sum(self.vectors[core] * unit(total - self.vectors[core]), axis=1)
            near = _nearest(np.where(free, cosines, -2), min(2 * _BALLS[-1], int(free.sum())))
            near = near[: max(1, np.sum(cosines[near] >= _REACH * np.median(cosines[core])))]
            first = _first_of_each(self.voices[near])
            hits, trials = np.cumsum(first & self.recent[near]), np.cumsum(first)
            misses: Ints = trials - hits
            expected = trials * self.share
            ratios = xlogy(hits, hits / expected) + xlogy(misses, misses / (trials - expected))
            ball = near[: np.argmax(np.where(hits > expected, ratios, 0)) + 1]
            if not self.recent[ball].any():
                ball = core
        # The likeliest ball is only the subject's heart. It reaches as far as its rim still grows.
        rim = LEAST_GROWTH * self.share / (1 + (LEAST_GROWTH - 1) * self.share)
        ball = near[: max(len(ball), int(np.argmax(hits - rim * trials)) + 1)]
        return ball, unit(total), float(cosines[ball].min())
