"""How far labellers agree beyond chance: Cohen's (1960) and Fleiss's (1971) kappa."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from peerwell.stats.metrics import Estimate

FEWEST_ITEMS = 10
_MOST_PAIRS = 20
_RESAMPLES = 1000


class Agreement(NamedTuple):
    measure: str
    between: tuple[str, ...]  # two labellers, or empty for all
    level: str  # class or option
    items: int
    same: float  # the share of items on which the two answers match
    kappa: Estimate


def cohen_kappa(ratings: ArrayLike) -> Estimate:
    """Items by two raters, each with habits of their own. NaN if only one category is used."""

    def chance(used: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray((used[:, 0] * used[:, 1]).sum(1))

    return _kappa(ratings, chance)


def fleiss_kappa(ratings: ArrayLike) -> Estimate:
    """Items by two or more answers, from raters who may differ from item to item."""
    return _kappa(ratings, lambda used: (used.mean(1) ** 2).sum(1))


def _kappa(
    ratings: ArrayLike, chance: Callable[[NDArray[np.float64]], NDArray[np.float64]]
) -> Estimate:
    """The interval is a percentile bootstrap over items, drawn as counts of the distinct rows."""
    rows, counts = np.unique(np.asarray(ratings), axis=0, return_counts=True)
    chosen = rows[:, :, None] == np.unique(rows)  # rows by raters by categories
    votes, raters, items = chosen.sum(1), rows.shape[1], counts.sum()
    agreeing = (votes * (votes - 1)).sum(1) / (raters * (raters - 1))
    resampled = np.random.default_rng(0).multinomial(items, counts / items, _RESAMPLES)
    shares = np.vstack([counts, resampled]) / items
    expected = chance(np.tensordot(shares, chosen, 1))
    defined = ~np.isclose(expected, 1)
    if not defined[0]:
        return Estimate(math.nan, math.nan, math.nan)
    kappas = (shares @ agreeing - expected)[defined] / (1 - expected[defined])
    return Estimate(float(kappas[0]), *np.quantile(kappas[1:], [0.025, 0.975]).tolist())


def agreements(
    answered: Sequence[Mapping[str, str]], classes: Mapping[str, str]
) -> list[Agreement]:
    """From each item's options by labeller, in the order given.

    Only the first two count: a third is asked for on hard items alone, and would skew the figure.
    """
    firsts = [sorted(list(answers.items())[:2]) for answers in answered if len(answers) > 1]
    by_pair = defaultdict(list)
    for (one, option), (other, other_option) in firsts:
        by_pair[one, other].append((option, other_option))
    everyone = [pair for pairs in by_pair.values() for pair in pairs]
    busiest = sorted(by_pair.items(), key=lambda entry: -len(entry[1]))[:_MOST_PAIRS]
    levels = {"class": classes}
    if len(set(classes.values())) < len(classes):
        levels["option"] = {option: option for option in classes}
    found = []
    for between, pairs in [((), everyone), *busiest]:
        if len(pairs) < FEWEST_ITEMS:
            continue
        measure, kappa = ("Cohen", cohen_kappa) if between else ("Fleiss", fleiss_kappa)
        for level, category in levels.items():
            ratings = [(category[one], category[other]) for one, other in pairs]
            same = sum(one == other for one, other in ratings) / len(ratings)
            found.append(Agreement(measure, between, level, len(ratings), same, kappa(ratings)))
    return found
