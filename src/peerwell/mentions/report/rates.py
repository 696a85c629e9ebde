"""Rates, trends and tests for posts whose authors repeat.

One person's posts are alike, so every variance here sums residuals by author before squaring them
(the sandwich estimator). `authors` holds a whole number for each row.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from peerwell.arrays import Floats, Ints
from peerwell.stats.metrics import Z_95, Estimate, share_estimate


class Significance(NamedTuple):
    statistic: float
    degrees: int
    p: float


class Correction(NamedTuple):
    rate: float  # it may stray outside 0 to 1
    margin: float  # half of its 95% interval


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


def corrected_rate(predicted: Floats, truth: Floats, authors: Ints, strata: Ints) -> Estimate:
    """`correction` as a share with its interval."""
    rate, margin = correction(predicted, truth, authors, strata)
    return _share(rate, rate - margin, rate + margin)


def correction(predicted: Floats, truth: Floats, authors: Ints, strata: Ints) -> Correction:
    """The prediction-powered estimate (Angelopoulos et al., 2023): the detector's rate on all rows,
    plus its mean error on the labelled ones. `truth` is NaN for the rest. Every stratum needs
    labels, drawn at random within it.

    Half an error each way is added to a stratum's variance: a few labels that all agree with the
    detector do not show it to be perfect.
    """
    rate, doubt = float(predicted.mean()), 0.0
    influence = (predicted - rate) / len(predicted)
    labelled = ~np.isnan(truth)
    for stratum in np.unique(strata):
        inside = strata == stratum
        drawn = inside & labelled
        errors, weight = (truth - predicted)[drawn], inside.mean()
        rate += float(weight * errors.mean())
        influence[drawn] += weight * (errors - errors.mean()) / len(errors)
        doubt += (weight / len(errors)) ** 2
    margin = _critical(authors[labelled]) * math.sqrt(_variance(influence, authors) + doubt)
    return Correction(rate, margin)


def slope(hits: Floats, times: Floats, authors: Ints) -> Estimate:
    """The least-squares change in the rate for each unit of `times`, which must vary."""
    centred = times - times.mean()
    weights = centred / (centred @ centred)
    change = float(weights @ hits)
    residuals = hits - hits.mean() - change * centred
    margin = _critical(authors) * math.sqrt(_variance(weights * residuals, authors))
    return Estimate(change, change - margin, change + margin)


def chi_square(corrections: Sequence[Correction]) -> Significance | None:
    """Wald's test of whether the rates differ. Its errors come from the margins, which are wider
    where there are few labels.
    """
    if len(corrections) < 2:
        return None
    rates, margins = np.transpose(corrections)
    weights = (Z_95 / margins) ** 2
    statistic = float(weights @ (rates - np.average(rates, weights=weights)) ** 2)
    return Significance(statistic, len(rates) - 1, float(stats.chi2.sf(statistic, len(rates) - 1)))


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


def _share(*figures: float) -> Estimate:
    return Estimate(*(min(1.0, max(0.0, figure)) for figure in figures))
