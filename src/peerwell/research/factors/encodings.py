"""Turns counts of posts, which follow a power law, into targets that factors can reach.

Crain (2012), section 6.2.1. The printed power law has a flat tail and the printed link takes a
fractional power of a negative number, so both are rederived.
See docs/methods/factorisation.md.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array
from scipy.special import ndtr, ndtri, zeta

from peerwell.arrays import Floats

_SLOPES = (-12.0, -1.01)  # the sum diverges at -1, and counts that are all 1 run to minus infinity
_LONGEST_PLATEAU = 20


@dataclass(frozen=True)
class PowerLaw:
    """p(a) is proportional to max(a, plateau) ** slope, for whole a from 1."""

    slope: float
    plateau: int

    @property
    def total(self) -> float:
        return float(self.plateau ** (self.slope + 1) + zeta(-self.slope, self.plateau + 1))

    def chance(self, counts: Floats) -> Floats:
        chances: Floats = np.maximum(counts, self.plateau) ** self.slope / self.total
        return chances

    def tail(self, counts: Floats) -> Floats:
        """The chance of a larger count."""
        flat = np.maximum(self.plateau - counts, 0) * self.plateau**self.slope
        tail: Floats = (flat + zeta(-self.slope, np.maximum(counts, self.plateau) + 1)) / self.total
        return tail


def fit_power_law(counts: Floats) -> PowerLaw:
    """The most likely slope and plateau."""
    values, times = np.unique(counts, return_counts=True)

    def surprise(slope: float, plateau: int) -> float:
        return -float(times @ np.log(PowerLaw(slope, plateau).chance(values)))

    fits = {
        plateau: minimize_scalar(surprise, bounds=_SLOPES, args=(plateau,))
        for plateau in range(1, _LONGEST_PLATEAU + 1)
    }
    best = min(fits, key=lambda plateau: fits[plateau].fun)
    return PowerLaw(float(fits[best].x), best)


@dataclass(frozen=True)
class Encoder:
    """One relation's encoding, fitted on its positive training counts."""

    encoding: str
    counts: Floats
    density: float  # the share of pairs with a positive count

    @staticmethod
    def of(encoding: str, table: csr_array) -> "Encoder":
        # The spare cell keeps the target of zeros finite in a full table.
        return Encoder(encoding, table.data, table.nnz / (math.prod(table.shape) + 1))

    @cached_property
    def law(self) -> PowerLaw:
        return fit_power_law(self.counts)

    @property
    def zero(self) -> float:
        """The target of a pair with no posts."""
        return 0.0 if self.encoding in ("N", "B") else float(ndtri((1 - self.density) / 2))

    def encode(self, counts: Floats) -> Floats:
        """The targets of positive counts. L's predictions are on T's scale."""
        if self.encoding == "B":
            return np.ones(len(counts))
        if self.encoding == "N":
            return counts / math.sqrt(np.mean(self.counts**2))
        values, places = np.unique(counts, return_inverse=True)
        beyond = self.law.tail(values) + self.law.chance(values) / 2
        targets: Floats = -ndtri(self.density * beyond)[places]
        return targets

    def link(self, predictions: Floats) -> tuple[Floats, Floats]:
        """The counts that predictions stand for, up to twice the largest, and their slopes."""
        power = self.law.slope + 1
        scale = -power * self.law.total / self.density
        tail = ndtr(-predictions) + (2 * self.counts.max()) ** power / scale
        counts = (scale * tail) ** (1 / power)
        bell = np.exp(-(predictions**2) / 2) / math.sqrt(2 * math.pi)
        return counts, counts * bell / (-power * tail)
