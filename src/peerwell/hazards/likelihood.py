"""The Cox-intensity likelihood with Breslow's rule for ties, its maximum, and the jackknife.

Each period's events fall on its units in shares proportional to exp(scores @ weights), and the
loss is -sum(count * ln share). This is Eq. 9 of Crain (2012) with each period's baseline profiled
out. The gradient runs over all units at risk: Eq. 10 keeps only the event's own, and diverges.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats, Ints
from peerwell.hazards.panel import NotEstimable

BLOCK = 4096  # rows that stay in the processor's cache
MAX_STEPS, MAX_HALVINGS = 100, 40
SETTLED = 1e-5  # the last step's size; Newton's method leaves an error near its square
FLAT = 1e-9  # curvature for each event, below which the loss has no lowest point


class Separation(Exception):
    """The loss keeps falling along `direction`, or does not depend on it."""

    def __init__(self, direction: Floats) -> None:
        self.direction = direction


@dataclass(frozen=True, eq=False)
class Point:
    weights: Floats
    expected: Floats  # each row's count
    loss: float


class Likelihood:
    """`scores` is rows x rank, with columns of variance 1. Rows are in order of period."""

    def __init__(self, scores: Floats, counts: Floats, period: Ints) -> None:
        self.scores, self.counts, self.period = scores, counts, period
        self.sizes, self.totals = np.bincount(period), np.bincount(period, counts)
        self.bounds = np.r_[0, self.sizes.cumsum()]
        self.observed = counts @ scores

    def at(self, weights: Floats) -> Point:
        logs = self.scores @ weights
        peaks = np.maximum.reduceat(logs, self.bounds[:-1])
        logs -= peaks.repeat(self.sizes)
        rates = np.exp(logs, out=logs)
        sums = np.add.reduceat(rates, self.bounds[:-1])
        rates *= (self.totals / sums).repeat(self.sizes)
        loss = self.totals @ (peaks + np.log(sums)) - self.observed @ weights
        return Point(weights, rates, float(loss))

    def derivatives(self, point: Point) -> tuple[Floats, Floats]:
        """The loss's gradient and Hessian."""
        means, roots = self._means(point), np.sqrt(point.expected)
        hessian = -(means.T * self.totals) @ means
        for start in range(0, len(roots), BLOCK):
            block = self.scores[start : start + BLOCK] * roots[start : start + BLOCK, None]
            hessian += block.T @ block
        return self.totals @ means - self.observed, hessian

    def maximise(self) -> tuple[Point, Floats]:
        """The best point and its Hessian, by Newton steps halved until the loss does not rise."""
        point = self.at(np.zeros(self.scores.shape[1]))
        for _ in range(MAX_STEPS):
            gradient, hessian = self.derivatives(point)
            curvatures, directions = np.linalg.eigh(hessian)
            if curvatures[0] < FLAT * self.counts.sum():
                flat = directions[:, curvatures < 100 * FLAT * self.counts.sum()]
                drift = flat @ (point.weights @ flat)
                raise Separation(drift if drift.any() else flat[:, 0])
            step = -directions @ (gradient @ directions / curvatures)
            if np.abs(step).max() < SETTLED:
                return self.at(point.weights + step), hessian
            point = self._descend(point, step)
        raise NotEstimable("The fit did not settle. Try fewer features, or logs of skewed ones.")

    def jackknife(self, point: Point, hessian: Floats, unit: Ints) -> Floats:
        """Units x rank, whose cross-product is the weights' covariance.

        Each row is one Newton step towards the fit that leaves the unit out.
        """
        means, roots = self._means(point), np.sqrt(point.expected)
        surprises = self.counts - point.expected
        members = np.split(np.argsort(unit, kind="stable"), np.bincount(unit).cumsum()[:-1])
        shifts = np.empty((len(members), len(hessian)))
        for number, rows in enumerate(members):
            block = self.scores.take(rows, axis=0) - means.take(self.period[rows], axis=0)
            pull = surprises[rows] @ block
            block *= roots[rows][:, None]
            shifts[number] = np.linalg.solve(hessian - block.T @ block, pull)
        shifts *= np.sqrt(1 - 1 / len(members))
        return shifts

    def _means(self, point: Point) -> Floats:
        """The scores that each period expects of an event."""
        by_period = csr_array((point.expected, np.arange(len(self.counts)), self.bounds))
        means: Floats = by_period @ self.scores / self.totals[:, None]
        return means

    def _descend(self, point: Point, step: Floats) -> Point:
        # A long step can land where one unit takes every share and the loss only looks flat.
        step = step / max(1, np.linalg.norm(step) / (1 + np.linalg.norm(point.weights)))
        for halvings in range(MAX_HALVINGS):
            trial = self.at(point.weights + step / 2**halvings)
            if trial.loss <= point.loss * (1 + 1e-12):
                return trial
        return point
