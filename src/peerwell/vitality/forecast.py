"""How many posts each group will have in the next four weeks.

A Poisson regression on the community's own past: every earlier week of every group is a case, and
its outcome is the four weeks that followed. The weights are shrunk towards a plain blend of recent
rates, which is all that a new community gets. Intervals are negative binomial.

Arrays are groups x weeks, oldest week first, and hold whole weeks only.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import betainc, gammaln, nbdtrik

from peerwell.arrays import Floats, Ints

HORIZON = 4  # weeks
COVERAGE = 0.8

_HALF_LIVES = (1, 3, 10, 40)  # weeks
_PRIOR_BLEND = (0.4, 0.4, 0.2, 0.0)  # of the log rates at those half-lives
_SHRINKAGE = 100.0
_PSEUDO_POSTS = 0.25  # keeps the logarithm of a silent group's rate finite
_MEMORY = 0.25  # the half-life of a case's weight, as a share of the weeks learned from
_MOST_WEEKS = 156
_MOST_CASES = 20_000
_PRIOR_SPREAD = np.log([1.0, 0.2])  # see _shape
_NEWTON_STEPS = 30


@dataclass(frozen=True)
class Forecast:
    """For each group, the expected posts and an 80% interval that includes both of its ends."""

    mean: Floats
    low: Ints
    high: Ints
    shape: Floats  # of the negative binomial: the variance is mean + mean**2 / shape

    def chance_of_at_most(self, posts: Floats) -> Floats:
        chance = betainc(self.shape, np.maximum(posts, 0) + 1, _odds(self.mean, self.shape))
        return np.where(posts < 0, 0.0, chance)


def forecast(posts: Floats, first_week: Ints, *extras: Floats) -> Forecast:
    """`extras` are other weekly counts that may foretell posts, such as joins or members posting.

    A group whose `first_week` is past the last column is treated as one that has just opened.
    """
    groups, weeks = posts.shape
    if not groups or not weeks:
        return _with_interval(np.zeros(groups), np.ones(groups))
    past = _Past(np.asarray(posts, float), np.minimum(first_week, weeks - 1), extras)
    group, week = _cases(past.first_week, weeks)
    design = past.describe(group, week)
    outcome = sum(past.posts[group, week + ahead] for ahead in range(1, HORIZON + 1))
    weight = np.exp2((week - week.max(initial=0)) / (_MEMORY * min(weeks, _MOST_WEEKS)))
    coefficients = _fit_mean(design, np.asarray(outcome), weight)
    spread = _fit_spread(np.exp(design @ coefficients), np.asarray(outcome), weight)
    mean = np.exp(past.describe(np.arange(groups), np.full(groups, weeks - 1)) @ coefficients)
    return _with_interval(mean, _shape(mean, spread))


def decayed_sums(counts: Floats, half_life: float) -> Floats:
    """At each week, the counts so far, each halved for every `half_life` weeks of its age."""
    sums, kept = np.array(counts.T, float, order="C"), 0.5 ** (1 / half_life)
    for week in range(1, len(sums)):
        sums[week] += kept * sums[week - 1]
    return sums.T


def decayed_weeks(age: Ints, half_life: float) -> Floats:
    """What `decayed_sums` gives for one post in each of `age` weeks."""
    kept = 0.5 ** (1 / half_life)
    return np.asarray((1 - kept**age) / (1 - kept))


@dataclass(frozen=True)
class _Past:
    posts: Floats
    first_week: Ints
    extras: tuple[Floats, ...]

    def describe(self, group: Ints, week: Ints) -> Floats:
        """A row for each case, from its week and earlier ones. The blended rates come first."""
        age = week - self.first_week[group] + 1

        def log_rate(counts: Floats, half_life: float) -> Floats:
            total = decayed_sums(counts, half_life)[group, week] + _PSEUDO_POSTS
            return np.asarray(np.log(HORIZON * total / decayed_weeks(age, half_life)))

        rates = {life: log_rate(self.posts, life) for life in _HALF_LIVES}
        last_active = np.maximum.accumulate((self.posts > 0) * np.arange(self.posts.shape[1]), 1)
        idle = np.minimum(week - last_active[group, week], age)
        return np.column_stack(
            [
                *rates.values(),
                np.ones(len(age)),
                np.log1p(idle),
                1 / age,
                1 / np.sqrt(age),
                log_rate((self.posts > 0).astype(float), 10),
                *(log_rate(x, life) - rates[life] for x in self.extras for life in (3, 10)),
                self._community_trend()[week],
            ]
        )

    def _community_trend(self) -> Floats:
        """At each week, the log of the whole community's recent rate over its longer one."""
        total = self.posts.sum(axis=0, keepdims=True)
        age = np.arange(1, total.size + 1)
        recent, longer = (
            decayed_sums(total, life)[0] / decayed_weeks(age, life) + 1 for life in (1, 3)
        )
        return np.asarray(np.log(recent / longer))


def _cases(first_week: Ints, weeks: int) -> tuple[Ints, Ints]:
    """The groups and weeks whose outcome is known. Too many are thinned, the same way each time."""
    known = np.arange(max(0, weeks - HORIZON - _MOST_WEEKS), weeks - HORIZON)
    group, column = np.nonzero(known >= first_week[:, None])
    kept = np.random.default_rng(0).permutation(len(group))[:_MOST_CASES]
    return group[kept], known[column[kept]]


def _fit_mean(design: Floats, outcome: Floats, weight: Floats) -> Floats:
    """Newton's method with step halving, on the Poisson loss plus a ridge round the prior."""
    prior = np.zeros(design.shape[1])
    prior[: len(_PRIOR_BLEND)] = _PRIOR_BLEND
    # Busy groups vary more than Poisson counts do, and would otherwise outvote all the others.
    weight = weight / (1 + np.exp(design @ prior) / 20)

    def loss(coefficients: Floats) -> float:
        log_mean = np.minimum(design @ coefficients, 50)
        penalty = _SHRINKAGE / 2 * np.sum((coefficients - prior) ** 2)
        return float(weight @ (np.exp(log_mean) - outcome * log_mean) + penalty)

    coefficients: Floats = prior
    for _ in range(_NEWTON_STEPS):
        mean = np.exp(design @ coefficients)
        gradient = design.T @ (weight * (mean - outcome)) + _SHRINKAGE * (coefficients - prior)
        curvature = (design.T * (weight * mean)) @ design + _SHRINKAGE * np.eye(len(prior))
        step, before = np.linalg.solve(curvature, gradient), loss(coefficients)
        while loss(coefficients - step) > before:
            step /= 2
        coefficients = coefficients - step
        if np.abs(step).max() < 1e-4:
            break
    return coefficients


def _shape(mean: Floats, spread: Floats) -> Floats:
    """The variance is mean * (1 + bursts + drift * mean); `spread` is the logs of those two."""
    bursts, drift = np.exp(spread)
    return np.asarray(mean / (bursts + drift * mean))


def _odds(mean: Floats, shape: Floats) -> Floats:
    return shape / (shape + mean)


def _fit_spread(mean: Floats, outcome: Floats, weight: Floats) -> Floats:
    def loss(spread: Floats) -> float:
        shape = _shape(mean, spread)
        odds = _odds(mean, shape)
        ways = gammaln(outcome + shape) - gammaln(shape)
        likelihood = weight @ (ways + shape * np.log(odds) + outcome * np.log1p(-odds))
        return float(np.sum((spread - _PRIOR_SPREAD) ** 2) - likelihood) / (1 + weight.sum())

    return np.asarray(minimize(loss, _PRIOR_SPREAD, method="L-BFGS-B", bounds=[(-7, 5)] * 2).x)


def _with_interval(mean: Floats, shape: Floats) -> Forecast:
    odds, tail = _odds(np.maximum(mean, 1e-9), shape), (1 - COVERAGE) / 2
    low, high = (np.ceil(nbdtrik(q, shape, odds)).astype(int) for q in (tail, 1 - tail))
    return Forecast(mean, low, high, shape)
