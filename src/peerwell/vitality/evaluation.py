"""A rolling-origin backtest of the forecast, beside two simple rules.

At each origin every method sees the earlier weeks alone, and the rules are tuned on them afresh.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import kl_div

from peerwell.arrays import Floats, Ints
from peerwell.errors import InputError
from peerwell.stats.metrics import Estimate, bootstrap
from peerwell.vitality.forecast import (
    COVERAGE,
    HORIZON,
    Forecast,
    decayed_sums,
    decayed_weeks,
    forecast,
)

FIRST_ORIGIN = 2 * HORIZON  # by then the rules have a few outcomes to be tuned on
_MOST_ORIGINS = 60
_HALF_LIVES = (0.5, 1, 1.5, 2, 3, 4, 6, 9, 13, 26, 52)
_FLOORS = (0.03, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2, 3)  # a forecast of 0 has no finite deviance
_TUNING_HALF_LIFE = 4  # weeks
_RESAMPLES = 1000


@dataclass(frozen=True)
class MethodResult:
    method: str
    deviance: Estimate  # mean Poisson deviance: lower is better
    gain: Estimate | None  # the share of this method's deviance that the forecast saves


@dataclass(frozen=True)
class Backtest:
    """Intervals come from resampling the groups."""

    groups: int
    origins: int
    cases: int
    methods: list[MethodResult]
    coverage: Estimate  # of the 80% intervals as they are shown, in whole posts
    randomised_coverage: Estimate  # 80% for a calibrated forecast, however small the counts


def backtest(posts: Floats, first_week: Ints, *extras: Floats) -> Backtest:
    """Takes what `forecast` takes. Every group that had begun by an origin is a case there."""
    origins = _origins(first_week, posts.shape[1])
    ahead = np.lib.stride_tricks.sliding_window_view(posts, HORIZON, axis=1).sum(axis=2)
    rules = {
        name: _tuned_deviance(candidates, ahead, first_week, origins)
        for name, candidates in _rules(posts, first_week).items()
    }
    cases, ours, covered, randomised = np.zeros((4, len(posts)))
    for origin in origins:
        begun = first_week < origin
        seen = (counts[begun, :origin] for counts in extras)
        predicted = forecast(posts[begun, :origin], first_week[begun], *seen)
        outcome = ahead[begun, origin]
        cases[begun] += 1
        ours[begun] += _deviance(outcome, predicted.mean)
        covered[begun] += (predicted.low <= outcome) & (outcome <= predicted.high)
        randomised[begun] += _randomised_coverage(predicted, outcome)

    def ratio(above: Floats, below: Floats) -> Estimate:
        return _ratio(above[cases > 0], below[cases > 0])

    methods = [MethodResult("Peerwell", ratio(ours, cases), None)] + [
        MethodResult(name, ratio(theirs, cases), ratio(theirs - ours, theirs))
        for name, theirs in rules.items()
    ]
    sizes = int(np.count_nonzero(cases)), len(origins), int(cases.sum())
    return Backtest(*sizes, methods, ratio(covered, cases), ratio(randomised, cases))


def _origins(first_week: Ints, weeks: int) -> Ints:
    """Each is the first of the four weeks to forecast."""
    first, last = int(first_week.min(initial=weeks)) + FIRST_ORIGIN, weeks - HORIZON
    if first > last:
        raise InputError(
            f"A backtest needs {FIRST_ORIGIN + HORIZON} whole weeks of posts in groups. "
            "Import a longer history, with a group column."
        )
    return np.unique(np.linspace(first, last, _MOST_ORIGINS).round().astype(int))


def _rules(posts: Floats, first_week: Ints) -> dict[str, list[Floats]]:
    """Each rule's variants. Column w is the forecast made at the end of week w."""
    age = np.maximum(np.arange(posts.shape[1]) - first_week[:, None] + 1, 1)
    so_far = np.cumsum(posts, axis=1)
    last_four = so_far - np.pad(so_far, ((0, 0), (HORIZON, 0)))[:, :-HORIZON]
    return {
        "same as the last four weeks": [HORIZON * last_four / np.minimum(age, HORIZON)],
        "tuned exponential average": [
            HORIZON * decayed_sums(posts, life) / decayed_weeks(age, life) for life in _HALF_LIVES
        ],
    }


def _tuned_deviance(
    variants: list[Floats], ahead: Floats, first_week: Ints, origins: Ints
) -> Floats:
    """Each group's total, with the variant and the floor that had done best by each origin."""
    outcome = ahead[:, 1:]
    begun = np.arange(outcome.shape[1]) >= first_week[:, None]
    choices = [(variant[:, :-HORIZON], floor) for variant in variants for floor in _FLOORS]
    weekly = [(_deviance(outcome, np.maximum(*choice)) * begun).sum(axis=0) for choice in choices]
    # As shares of each week's best, or the rush of a launch would settle the choice for good.
    relative = np.array(weekly) / (np.min(weekly, axis=0) + 1)
    record = decayed_sums(relative, _TUNING_HALF_LIFE)
    total = np.zeros(len(ahead))
    for week in origins - 1:
        variant, floor = choices[record[:, week - HORIZON].argmin()]
        total += begun[:, week] * _deviance(outcome[:, week], np.maximum(variant[:, week], floor))
    return total


def _deviance(outcome: Floats, mean: Floats) -> Floats:
    return np.asarray(2 * kl_div(outcome, mean))


def _randomised_coverage(predicted: Forecast, outcome: Floats) -> Floats:
    """The chance that the randomised probability integral transform is in the middle 80%."""
    below, upto = predicted.chance_of_at_most(outcome - 1), predicted.chance_of_at_most(outcome)
    tail = (1 - COVERAGE) / 2
    inside = np.clip(upto, tail, 1 - tail) - np.clip(below, tail, 1 - tail)
    return inside / np.maximum(upto - below, 1e-12)


def _ratio(above: Floats, below: Floats) -> Estimate:
    """A ratio of sums over the groups. One group gives no interval."""
    below = np.maximum(below, 1e-9)
    ratio = bootstrap(lambda a, b: a.sum() / b.sum(), above, below, resamples=_RESAMPLES)
    return ratio if len(above) > 1 else Estimate(ratio.value, np.nan, np.nan)
