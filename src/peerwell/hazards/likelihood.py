"""The Cox-intensity likelihood with Breslow's rule for ties, its maximum, and the jackknife.

Each period's events fall on its units in shares proportional to exp(scores @ weights), and the
loss is -sum(count * ln share). This is Eq. 9 of Crain (2012) with each period's baseline profiled
out. The gradient runs over all units at risk: Eq. 10 keeps only the event's own, and diverges.
"""

from dataclasses import dataclass

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.hazards.panel import NotEstimable, summer

BLOCK = 4096  # rows that stay in the processor's cache
MAX_STEPS, MAX_HALVINGS = 100, 40
SETTLED = 1e-7  # the last step's size; Newton's method leaves an error near its square
FLAT = 1e-9  # curvature for each event, below which the loss has no lowest point


class Separation(Exception):
    """The loss keeps falling along `direction`, or does not depend on it."""

    def __init__(self, direction: Floats) -> None:
        self.direction = direction


@dataclass(frozen=True, eq=False)
class Point:
    weights: Floats
    shares: Floats
    loss: float


class Likelihood:
    """`scores` is rows x rank, with columns of variance 1. Rows are in order of period."""

    def __init__(self, scores: Floats, counts: Floats, period: Ints) -> None:
        self.scores, self.counts, self.period = scores, counts, period
        self.starts = np.flatnonzero(np.diff(period, prepend=-1))
        self.totals = np.bincount(period, counts)[period]

    def at(self, weights: Floats) -> Point:
        logs = self.scores @ weights
        logs -= np.maximum.reduceat(logs, self.starts)[self.period]
        logs -= np.log(np.add.reduceat(np.exp(logs), self.starts))[self.period]
        return Point(weights, np.exp(logs), float(-self.counts @ logs))

    def derivatives(self, point: Point) -> tuple[Floats, Floats]:
        """The loss's gradient and Hessian."""
        expected, means = self._moments(point)
        hessian = np.zeros((len(point.weights),) * 2)
        for start in range(0, len(expected), BLOCK):
            rows = slice(start, start + BLOCK)
            block = self.scores[rows] - means[self.period[rows]]
            block *= np.sqrt(expected[rows, None])
            hessian += block.T @ block
        return (expected - self.counts) @ self.scores, hessian

    def maximise(self) -> Point:
        """Newton's method, with each step halved until the loss does not rise."""
        point = self.at(np.zeros(self.scores.shape[1]))
        for _ in range(MAX_STEPS):
            gradient, hessian = self.derivatives(point)
            curvatures, directions = np.linalg.eigh(hessian)
            if curvatures[0] < FLAT * self.counts.sum():
                flat = directions[:, curvatures < 100 * FLAT * self.counts.sum()]
                drift = flat @ (point.weights @ flat)
                raise Separation(drift if drift.any() else flat[:, 0])
            step = -directions @ (gradient @ directions / curvatures)
            point = self._descend(point, step)
            if np.abs(step).max() < SETTLED:
                return point
        raise NotEstimable("The fit did not settle. Try fewer features, or logs of skewed ones.")

    def jackknife(self, point: Point, unit: Ints) -> Floats:
        """Units x rank, whose cross-product is the weights' covariance.

        Each row is one Newton step towards the fit that leaves the unit out.
        """
        expected, means = self._moments(point)
        hessian = self.derivatives(point)[1]
        members = np.split(np.argsort(unit, kind="stable"), np.bincount(unit).cumsum()[:-1])
        shifts = np.empty((len(members), len(hessian)))
        for number, rows in enumerate(members):
            block = self.scores[rows] - means[self.period[rows]]
            pull = (self.counts[rows] - expected[rows]) @ block
            block *= np.sqrt(expected[rows, None])
            shifts[number] = np.linalg.solve(hessian - block.T @ block, pull)
        shifts *= np.sqrt(1 - 1 / len(members))
        return shifts

    def _moments(self, point: Point) -> tuple[Floats, Floats]:
        """Each row's expected count, and the scores that each period expects of an event."""
        return point.shares * self.totals, summer(self.period, point.shares) @ self.scores

    def _descend(self, point: Point, step: Floats) -> Point:
        # A long step can land where one unit takes every share and the loss only looks flat.
        step = step / max(1, np.linalg.norm(step) / (1 + np.linalg.norm(point.weights)))
        for halvings in range(MAX_HALVINGS):
            trial = self.at(point.weights + step / 2**halvings)
            if trial.loss <= point.loss * (1 + 1e-12):
                return trial
        return point
