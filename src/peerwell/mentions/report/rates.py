"""Uncorrected rates and trends, for posts whose authors repeat.

One person's posts are alike, so every variance here sums residuals by author before squaring them
(the sandwich estimator). `authors` holds a whole number for each row.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from peerwell.arrays import Floats, Ints
from peerwell.stats.comparing import Significance
from peerwell.stats.metrics import Estimate, share_estimate


def clustered_rate(hits: Floats, authors: Ints) -> Estimate:
    """Wilson's interval at the number of independent posts that these are worth."""
    return share_estimate(float(hits.mean()), effective_size(hits, authors), _critical(authors))


def effective_size(hits: Floats, authors: Ints) -> float:
    """Never more than the posts. If all posts agree, each author counts once."""
    rate = float(hits.mean())
    variance = _variance((hits - rate) / len(hits), authors)
    if variance < 1e-15:
        return float(len(np.unique(authors)))
    return min(float(len(hits)), rate * (1 - rate) / variance)


def slope(hits: Floats, times: Floats, authors: Ints) -> Estimate:
    """The least-squares change in the rate for each unit of `times`, which must vary."""
    centred = times - times.mean()
    weights = centred / (centred @ centred)
    change = float(weights @ hits)
    residuals = hits - hits.mean() - change * centred
    margin = _critical(authors) * math.sqrt(_variance(weights * residuals, authors))
    return Estimate(change, change - margin, change + margin)


def spearman(first: Sequence[float], second: Sequence[float]) -> Significance | None:
    """Rank correlation. Its p comes from permutations, since there may be very few issues."""
    if len(first) < 3 or len(set(first)) < 2 or len(set(second)) < 2:
        return None
    ranks = stats.rankdata(first), stats.rankdata(second)
    result = stats.pearsonr(*ranks, method=stats.PermutationMethod(random_state=0))
    return Significance(float(result.statistic), len(first) - 2, float(result.pvalue))


def _variance(influence: Floats, authors: Ints) -> float:
    sums = np.bincount(np.unique(authors, return_inverse=True)[1], influence)
    return float(sums @ sums) * len(sums) / max(len(sums) - 1, 1)


def _critical(authors: Ints) -> float:
    """Student's t, with fewer degrees of freedom where a few authors wrote most of the posts."""
    posts = np.unique(authors, return_counts=True)[1].astype(float)
    return float(stats.t.ppf(0.975, max(posts.sum() ** 2 / (posts @ posts) - 1, 1)))
