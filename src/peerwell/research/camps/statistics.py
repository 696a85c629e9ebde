"""What the parts share. Members, never posts or ties, are resampled and shuffled."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

import numpy as np

from peerwell.arrays import Floats, Mask
from peerwell.hazards import NotEstimable
from peerwell.stats.metrics import Estimate
from peerwell.stats.small_counts import FEWEST

SHUFFLES = 999
RESAMPLES = 400

Arguments = ParamSpec("Arguments")
Part = TypeVar("Part")


@dataclass(frozen=True)
class Missing:
    """In place of a part that the data cannot support."""

    missing: str  # why


def attempt(
    part: Callable[Arguments, Part], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Part | Missing:
    try:
        return part(*args, **kwargs)
    except NotEstimable as error:
        return Missing(str(error))


def require_both(first: Mask, what: str) -> None:
    if min(first.sum(), (~first).sum()) < FEWEST:
        raise NotEstimable(f"Fewer than {FEWEST} members of a camp {what}.")


def shuffled(first: Mask) -> Floats:
    """Members by labellings, 1 for the first camp. Column 0 is the real labelling."""
    columns = np.repeat(first[:, None].astype(float), SHUFFLES + 1, axis=1)
    columns[:, 1:] = np.random.default_rng(0).permuted(columns[:, 1:], axis=0)
    return columns


def shuffle_p(statistics: Floats) -> float:
    """The share of labellings that score as high as the real one, itself included."""
    return float(np.mean((statistics >= statistics[0]) | np.isclose(statistics, statistics[0])))


def resampled(members: int) -> Floats:
    """Samples by members: how often each is drawn. Row 0 is the real sample."""
    draws = np.random.default_rng(0).multinomial(members, np.full(members, 1 / members), RESAMPLES)
    return np.vstack([np.ones(members), draws])


def percentile_estimate(figures: Floats) -> Estimate:
    """From a figure for each row of `resampled`. Figures may be infinite."""
    low, high = np.quantile(figures[1:], [0.025, 0.975], method="nearest").tolist()
    return Estimate(float(figures[0]), low, high)


def pooled_rate(counts: Floats, totals: Floats) -> Estimate:
    """Sum over sum, given each member's count and positive total."""
    weights = resampled(len(counts))
    return percentile_estimate(weights @ counts / (weights @ totals))
