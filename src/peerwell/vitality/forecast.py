"""How many posts each group will have in the next four weeks.

The forecast is the whole community's pace times the group's share of it. Shares come from a
Poisson regression with week effects on the community's own past, so that a launch or a holiday
teaches it nothing false about groups. Its weights are shrunk towards a plain blend of recent
rates, which is all that a new community gets. Intervals are negative binomial.

Arrays are groups x weeks, oldest week first, and hold whole weeks only.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import betainc, gammaln, log_softmax, nbdtrik, softmax

from peerwell.arrays import Floats, Ints, Mask

HORIZON = 4  # weeks
COVERAGE = 0.8

_PRIOR_BLEND = {1: 0.3, 3: 0.3, 10: 0.3, 40: 0.0}  # of log rates, by half-life in weeks
_SHRINKAGE = 100.0
_PSEUDO_POSTS = 0.25  # keeps the logarithm of a silent group's rate finite
_PACE_POSTS = 30  # the longer view of the community's pace counts for this many recent posts
_BUSY = 5  # posts a week, above which a group's say in the fit stops growing with its size
_MEMORY = 0.25  # the half-life of a week's weight, as a share of the weeks learned from
_MOST_WEEKS = 156
_MOST_CASES = 20_000
_PRIOR_SPREAD = np.log([1.0, 0.2])  # bursts and drift: see _shape
_PRIOR_PACE_ERROR = 0.3
_MEDIAN_SQUARED_NORMAL = 0.455
_NEWTON_STEPS = 30
_MOST_RECOVERY, _SILENT_CEILING = 2, 4  # times the last four weeks, plus posts


@dataclass(frozen=True)
class Forecast:
    """For each group, the expected posts and an 80% interval that includes both of its ends."""

    mean: Floats
    low: Ints
    high: Ints
    shape: Floats  # of the negative binomial: the variance is mean + mean**2 / shape

    def chance_of_at_most(self, posts: Floats) -> Floats:
        return _at_most(posts, self.mean, self.shape)


def forecast(posts: Floats, first_week: Ints, *extras: Floats) -> Forecast:
    """`extras` are other weekly counts that may foretell posts, such as joins.

    A group whose `first_week` is past the last column is treated as one that has just opened.
    """
    if not posts.any():
        nothing = np.zeros(len(posts), int)
        return Forecast(np.zeros(len(posts)), nothing, nothing, np.ones(len(posts)))
    first_week = np.minimum(first_week, posts.shape[1] - 1)
    lessons = _weeks_to_learn_from(first_week, posts.shape[1])
    weeks = np.append(lessons, posts.shape[1] - 1)
    # From here on, arrays are weeks x groups, and the last row is the present.
    begun = weeks[:, None] >= first_week
    design = _describe(posts, first_week, extras, weeks)
    outcome = posts[:, lessons[:, None] + np.arange(1, HORIZON + 1)].sum(axis=2).T
    memory = _MEMORY * min(posts.shape[1], _MOST_WEEKS)
    weight = begun[:-1] * np.exp2((lessons - lessons.max(initial=0)) / memory)[:, None]
    scores = design @ _fit_shares(design[:-1], outcome, weight)
    shares = softmax(np.where(begun, scores, -np.inf), axis=1)
    paces, totals = HORIZON * _community_pace(posts)[weeks], outcome.sum(axis=1)
    shared_out = (totals[:, None] + _PSEUDO_POSTS) * shares[:-1]
    bursts, drift = _fit_spread(*(table[begun[:-1]] for table in (shared_out, outcome, weight)))
    drift += _pace_variance(paces[:-1], totals, weight.max(axis=1))
    mean = np.minimum(paces[-1] * shares[-1], _ceiling(posts, paces[-1]))
    return _with_interval(mean, _shape(mean, bursts, drift))


def decayed_sums(counts: Floats, half_life: float) -> Floats:
    """At each week, the counts so far, each halved for every `half_life` weeks of its age."""
    # scipy.signal.lfilter does this too, but importing it takes longer than the whole forecast.
    sums, kept = np.array(counts.T, float, order="C"), 0.5 ** (1 / half_life)
    for week in range(1, len(sums)):
        sums[week] += kept * sums[week - 1]
    return sums.T


def decayed_weeks(age: Ints, half_life: float) -> Floats:
    """What `decayed_sums` gives for one post in each of `age` weeks."""
    kept = 0.5 ** (1 / half_life)
    return np.asarray((1 - kept**age) / (1 - kept))


def _weeks_to_learn_from(first_week: Ints, weeks: int) -> Ints:
    """Those whose next four are known, thinned where there are very many groups."""
    known = np.arange(first_week.min(), weeks - HORIZON)[-_MOST_WEEKS:]
    stride = 1 + len(known) // max(_MOST_CASES // len(first_week), HORIZON)
    return known[::-stride]


def _community_pace(posts: Floats) -> Floats:
    """Posts a week: the last week or two, steadied by a longer view if they hold few posts."""
    total, age = posts.sum(axis=0), np.arange(1, posts.shape[1] + 1)
    longer = (decayed_sums(total, 6) + _PSEUDO_POSTS) / decayed_weeks(age, 6)
    return (decayed_sums(total, 1) + _PACE_POSTS) / (decayed_weeks(age, 1) + _PACE_POSTS / longer)


def _ceiling(posts: Floats, pace: float) -> Floats:
    """A community that has seen no group collapse would expect one that does to spring back."""
    recent = posts[:, -HORIZON:].sum(axis=1)
    earlier = posts[:, -4 * HORIZON : -HORIZON].sum(axis=1) / 3
    ceiling = (_MOST_RECOVERY * recent + _SILENT_CEILING) * max(pace / (recent.sum() + 1), 1)
    return np.where(recent < earlier / 2, ceiling, np.inf)


def _describe(posts: Floats, first_week: Ints, extras: Sequence[Floats], weeks: Ints) -> Floats:
    """Weeks x groups x features, each from its week and earlier. The blended rates come first."""
    age = np.maximum(weeks[:, None] - first_week + 1, 1)

    def log_rate(counts: Floats, half_life: float) -> Floats:
        total = decayed_sums(counts, half_life).T[weeks] + _PSEUDO_POSTS
        return np.asarray(np.log(total / decayed_weeks(age, half_life)))

    rates = {life: log_rate(posts, life) for life in _PRIOR_BLEND}
    active: Mask = posts > 0
    last_active = np.maximum.accumulate(active * np.arange(posts.shape[1]), axis=1).T[weeks]
    features = [
        *rates.values(),
        np.log1p(np.minimum(weeks[:, None] - last_active, age)),
        1 / np.sqrt(age),
        log_rate(active.astype(float), 10),
        *(log_rate(counts, life) - rates[life] for counts in extras for life in (3, 10)),
    ]
    return np.stack(features, axis=2)


def _fit_shares(design: Floats, outcome: Floats, weight: Floats) -> Floats:
    """Newton's method with step halving. With the week effects solved for, it is a softmax."""
    prior = np.zeros(design.shape[2])
    prior[: len(_PRIOR_BLEND)] = list(_PRIOR_BLEND.values())
    weight = weight / (1 + np.exp(design @ prior) / _BUSY)
    offset, counted = np.log(np.maximum(weight, 1e-300)), weight * outcome

    def loss(coefficients: Floats) -> float:
        likelihood = np.sum(counted * log_softmax(design @ coefficients + offset, axis=1))
        return float(_SHRINKAGE / 2 * np.sum((coefficients - prior) ** 2) - likelihood)

    coefficients: Floats = prior
    for _ in range(_NEWTON_STEPS):
        shares = softmax(design @ coefficients + offset, axis=1)
        centred = (design - shares[:, None] @ design).reshape(-1, len(prior))
        expected = (shares * counted.sum(axis=1, keepdims=True)).ravel()
        gradient = _SHRINKAGE * (coefficients - prior) - counted.ravel() @ centred
        curvature = _SHRINKAGE * np.eye(len(prior)) + (centred.T * expected) @ centred
        step, before = np.linalg.solve(curvature, gradient), loss(coefficients)
        while loss(coefficients - step) > before:
            step /= 2
        coefficients = coefficients - step
        if np.abs(step).max() < 1e-4:
            break
    return coefficients


def _pace_variance(paces: Floats, totals: Floats, weight: Floats) -> float:
    """Of the log of the community's total. A median, so that one upheaval does not settle it."""
    errors = np.append(np.log((totals + 1) / (paces + 1)) ** 2, _PRIOR_PACE_ERROR**2)
    median = np.quantile(errors, 0.5, weights=np.append(weight, 1), method="inverted_cdf")
    return float(median / _MEDIAN_SQUARED_NORMAL)


def _shape(mean: Floats, bursts: float, drift: float) -> Floats:
    """The variance is mean * (1 + bursts + drift * mean)."""
    return np.asarray(mean / (bursts + drift * mean))


def _fit_spread(mean: Floats, outcome: Floats, weight: Floats) -> Floats:
    """The likeliest bursts and drift of a group, given the community's total."""

    def loss(spread: Floats) -> float:
        shape = _shape(mean, *np.exp(spread))
        odds, ways = shape / (shape + mean), gammaln(outcome + shape) - gammaln(shape)
        likelihood = weight @ (ways + shape * np.log(odds) + outcome * np.log1p(-odds))
        return float((np.sum((spread - _PRIOR_SPREAD) ** 2) - likelihood) / (1 + weight.sum()))

    found = minimize(loss, _PRIOR_SPREAD, method="L-BFGS-B", bounds=[(-7, 5)] * 2)
    return np.asarray(np.exp(found.x))


def _at_most(posts: Floats, mean: Floats, shape: Floats) -> Floats:
    chance = betainc(shape, np.maximum(posts, 0) + 1, shape / (shape + mean))
    return np.where(posts < 0, 0.0, chance)


def _with_interval(mean: Floats, shape: Floats) -> Forecast:
    """Whole posts cannot cut off exactly a tenth, so each end is the cut that comes nearest."""

    def cut(chance: float) -> Ints:
        above = np.ceil(nbdtrik(chance, shape, shape / (shape + mean)))
        midway = (_at_most(above - 1, mean, shape) + _at_most(above, mean, shape)) / 2
        return np.asarray(above - (midway > chance), int)

    tail = (1 - COVERAGE) / 2
    low, high, likely = cut(tail) + 1, cut(1 - tail), np.round(mean).astype(int)
    return Forecast(mean, np.minimum(low, likely), np.maximum(high, likely), shape)
