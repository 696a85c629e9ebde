"""Intervals, differences and tests for estimates that may share authors.

Intervals are skewed as Wilson's are: a rare rate that comes out low also seems to vary less, so a
value is judged by the variance that it would have if it were the true one.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, stdtrit

from peerwell.arrays import Floats, Ints
from peerwell.stats.metrics import Z_95, Estimate

_LEAST_P = 1e-12


class Significance(NamedTuple):
    statistic: float
    degrees: int
    p: float


@dataclass(frozen=True)
class Statistic:
    """A true value d above `value` would have a variance of `variance + skew * d - bend * d²`."""

    value: float
    variance: float
    of_labelling: float  # the part of the variance that more labels would remove
    skew: float
    bend: float
    degrees: float
    bounds: tuple[float, float]
    authors: Ints  # in order, each once
    influence: Floats  # of each author

    def interval(self, alpha: float = 0.05) -> Estimate:
        critical = float(stdtrit(self.degrees, alpha / 2)) ** 2
        scale, shift = 1 + critical * self.bend, critical * self.skew / 2
        margin = math.sqrt(shift**2 + scale * critical * self.variance)
        lowest, highest = self.bounds
        steps = 0, (shift - margin) / scale, (shift + margin) / scale
        return Estimate(*(min(highest, max(lowest, self.value + step)) for step in steps))

    def correlation(self, other: "Statistic") -> float:
        """Through the authors whom both have."""
        places = np.searchsorted(other.authors, self.authors).clip(max=len(other.authors) - 1)
        shared = other.authors[places] == self.authors
        lengths = float(np.linalg.norm(self.influence) * np.linalg.norm(other.influence))
        together = float(self.influence[shared] @ other.influence[places[shared]])
        return together / lengths if lengths else 0.0


class Gap:
    """One rate less another. Its interval is put together from theirs, as Newcombe's is."""

    def __init__(self, one: Statistic, other: Statistic) -> None:
        self._rates, self._correlation = (one, other), one.correlation(other)

    def interval(self, alpha: float = 0.05) -> Estimate:
        one, other = (rate.interval(alpha) for rate in self._rates)
        gap = one.value - other.value
        below = self._joined(one.value - one.low, other.high - other.value)
        above = self._joined(one.high - one.value, other.value - other.low)
        return Estimate(gap, gap - below, gap + above)

    def p(self) -> float:
        """The level at which the interval just reaches 0."""
        holds, excludes = _LEAST_P, 1.0
        for _ in range(20):
            alpha = math.sqrt(holds * excludes)
            _, low, high = self.interval(alpha)
            holds, excludes = (alpha, excludes) if low <= 0 <= high else (holds, alpha)
        return excludes

    def _joined(self, one: float, other: float) -> float:
        return math.sqrt(max(one**2 + other**2 - 2 * self._correlation * one * other, 0))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment for having made all of these tests."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(p) for p in stepped.clip(max=1)[np.argsort(order)]]


def all_equal(rates: Sequence[Statistic]) -> Significance | None:
    """A chi-square test of whether rates differ, with the variances that equal rates would have."""
    if len(rates) < 2:
        return None
    values, own, skews, bends, degrees = np.transpose(
        [(it.value, it.variance, it.skew, it.bend, it.degrees) for it in rates]
    )
    variances = own
    for _ in range(5):
        steps = np.average(values, weights=1 / variances) - values
        variances = np.maximum(own + skews * steps - bends * steps**2, own / 4)
    errors = np.sqrt(variances) * stdtrit(degrees, 0.975) / Z_95
    correlations = np.eye(len(rates))
    for one, other in combinations(range(len(rates)), 2):
        correlations[one, other] = correlations[other, one] = rates[one].correlation(rates[other])
    contrasts = np.diff(np.eye(len(rates)), axis=0)
    gaps, spread = contrasts @ values, contrasts * errors @ correlations @ (contrasts * errors).T
    statistic = float(gaps @ np.linalg.pinv(spread) @ gaps)
    return Significance(statistic, len(gaps), float(chdtrc(len(gaps), statistic)))


def labels_for_width(rate: Statistic, labels: int, posts: int, width: float) -> int | None:
    """How many more labels should narrow a rate's interval to `width`. None if no number would."""

    def enough(total: int) -> bool:
        left = (1 / total - 1 / posts) / (1 / labels - 1 / posts) if total > labels else 1
        kept = 1 - rate.of_labelling / rate.variance * (1 - left)
        later = replace(
            rate, variance=rate.variance * kept, skew=rate.skew * kept, bend=rate.bend * kept
        )
        _, low, high = later.interval()
        return high - low <= width

    more = bisect_left(range(labels, posts + 1), True, key=enough)
    return more if labels + more <= posts else None
