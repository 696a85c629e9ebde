"""A fitted model, and the relative risks that it implies. They are associations, not causes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from peerwell.arrays import Floats, Ints
from peerwell.errors import InputError
from peerwell.frames import Rows
from peerwell.hazards.panel import NotEstimable

MIN_NEW_VARIANCE = 0.01  # selection skips a feature that the chosen ones predict better than this


@dataclass(frozen=True)
class Effect:
    """A ratio of event rates, its interval, and the p-value against a ratio of 1."""

    name: str
    ratio: float
    low: float
    high: float
    p_value: float


@dataclass(frozen=True, eq=False)
class HazardFit:
    """Arrays follow `names`: the panel's features, less those in `dropped`."""

    names: tuple[str, ...]
    dropped: dict[str, str]
    columns: Ints  # where each name stands in the panel
    coefficients: Floats
    shifts: Floats  # units x names; its cross-product is the coefficients' covariance
    covariance: Floats  # of the features, within periods
    level: float
    warnings: tuple[str, ...]

    @property
    def correlations(self) -> Floats:
        spreads = np.sqrt(np.diag(self.covariance))
        correlations: Floats = self.covariance / np.outer(spreads, spreads)
        return correlations

    def log_rates(self, features: Floats) -> Floats:
        """Log rates, up to a constant for each period, of rows with ALL the panel's columns."""
        features, width = np.asarray(features, float), len(self.names) + len(self.dropped)
        if features.shape[-1:] != (width,):
            raise InputError(f"Give all {width} of the panel's features, dropped ones included.")
        return features[..., self.columns] @ self.coefficients

    def relative_risks(self) -> Rows[Effect]:
        """The rate ratio when a feature is one SD higher, and the others move along with it."""
        return Rows(self.conditional_risk(name, ()) for name in self.names)

    def conditional_risk(self, name: str, given: Iterable[str]) -> Effect:
        """The rate ratio for one SD of the part of a feature that `given` does not predict."""
        held = sorted({self._index(other) for other in given if other not in self.dropped})
        index = self._index(name)
        if index in held:
            raise InputError(f"{name} cannot vary while it is held fixed. Take it out of `given`.")
        residual = self._residual_covariance(held)[index]
        return self._effect(name, residual / np.sqrt(residual[index]))

    def coefficient_effects(self) -> Rows[Effect]:
        """exp(coefficient): the rate ratio for one more of a feature, with all others fixed."""
        contrasts = np.eye(len(self.names))
        return Rows(self._effect(name, contrasts[i]) for i, name in enumerate(self.names))

    def _index(self, name: str) -> int:
        if name in self.dropped:
            raise NotEstimable(f"{name} was left out of the fit: it {self.dropped[name]}.")
        if name not in self.names:
            raise InputError(f"No feature is called {name!r}. The fit's `names` lists them.")
        return self.names.index(name)

    def _residual_covariance(self, held: list[int]) -> Floats:
        """The covariance of what is left of each feature after regression on the held ones."""
        shared = self.covariance[held]
        return self.covariance - shared.T @ np.linalg.solve(shared[:, held], shared)

    def _gains(self, chosen: list[str]) -> dict[str, float]:
        """|ln conditional risk| of each feature that the chosen ones leave room for."""
        residual = self._residual_covariance([self._index(name) for name in chosen])
        return {
            name: float(abs(residual[i] @ self.coefficients) / np.sqrt(residual[i, i]))
            for i, name in enumerate(self.names)
            if residual[i, i] >= MIN_NEW_VARIANCE * self.covariance[i, i]
        }

    def _effect(self, name: str, contrast: Floats) -> Effect:
        estimate, error = contrast @ self.coefficients, np.linalg.norm(self.shifts @ contrast)
        freedom = len(self.shifts) - 1
        margin = error * stdtrit(freedom, (1 + self.level) / 2)
        with np.errstate(over="ignore"):
            ratio, low, high = np.exp([estimate, estimate - margin, estimate + margin]).tolist()
        # Counts that the model fits exactly leave only rounding in both estimate and error.
        statistic = abs(estimate) / max(float(error), 1e-12)
        return Effect(name, ratio, low, high, float(2 * stdtr(freedom, -statistic)))


def select_features(fits: HazardFit | Iterable[HazardFit], count: int) -> list[str]:
    """Up to `count` names, each with the largest |ln conditional risk| given those before it.

    With a fit for each event type, the sum over the fits decides, among the names in all of them.
    """
    models: Sequence[HazardFit] = [fits] if isinstance(fits, HazardFit) else list(fits)
    if not models:
        raise InputError("Give at least one fit to select features from.")
    chosen: list[str] = []
    while len(chosen) < count:
        gains = [model._gains(chosen) for model in models]
        shared = [name for name in gains[0] if all(name in gain for gain in gains)]
        if not shared:
            break
        chosen.append(max(shared, key=lambda name: sum(gain[name] for gain in gains)))
    return chosen
