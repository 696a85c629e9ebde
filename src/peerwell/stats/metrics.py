"""Measures of ranked lists, and intervals for means, shares and any other figure."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

Item = TypeVar("Item", bound=Hashable)

Z_95 = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


def mean_estimate(values: ArrayLike) -> Estimate:
    """A mean with its t interval, which is not a number for fewer than two values."""
    from scipy.special import stdtrit

    sample = np.asarray(values, float)
    mean = float(sample.mean()) if len(sample) else math.nan
    if len(sample) < 2:
        return Estimate(mean, math.nan, math.nan)
    margin = float(stdtrit(len(sample) - 1, 0.975) * sample.std(ddof=1) / math.sqrt(len(sample)))
    return Estimate(mean, mean - margin, mean + margin)


def share_estimate(share: float, size: float, critical: float = Z_95) -> Estimate:
    """A share of `size` independent trials, with Wilson's score interval."""
    centre = share * size + critical**2 / 2
    spread = critical * math.sqrt(size * share * (1 - share) + critical**2 / 4)
    scale = size + critical**2
    return Estimate(share, max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale))


def bootstrap(figure: Callable[..., float], *columns: ArrayLike, resamples: int) -> Estimate:
    """A figure of the columns, with the percentile interval of the resamples that have one."""
    random, arrays = np.random.default_rng(0), list(map(np.asarray, columns))
    draws = (random.integers(len(arrays[0]), size=len(arrays[0])) for _ in range(resamples))
    figures = [figure(*(array[rows] for array in arrays)) for rows in draws]
    return Estimate(float(figure(*arrays)), *np.nanpercentile(figures, [2.5, 97.5]).tolist())


def ndcg(ranked: Sequence[Item], gains: Mapping[Item, float], k: int = 10) -> float:
    """Discounted gain of the first k items, as a share of the best possible. 0 with no gains."""
    best = _discounted(sorted(gains.values(), reverse=True)[:k])
    return _discounted([gains.get(item, 0.0) for item in ranked[:k]]) / best if best else 0.0


def _discounted(gains: Sequence[float]) -> float:
    return sum(gain / math.log2(place + 2) for place, gain in enumerate(gains))
