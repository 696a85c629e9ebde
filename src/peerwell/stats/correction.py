"""Rates and trends that a labelled sample corrects for a detector's errors.

This is prediction-powered inference (Angelopoulos et al., 2023). Each post gets a stand-in for its
label: what the detector leads us to expect, plus, if it was labelled, the error of that times the
number of posts that it stands for. A weighted sum of stand-ins estimates that sum of true labels,
however the errors vary with time or issue.

Departures from the paper:

- The labels recalibrate the detector, so that a poor one gets little weight (power tuning).
- Variances sum by author before squaring.
- Where few errors were seen, their variance leans on what the recalibrated detector expects.
  That rests on a fitted slope, which costs a rate some degrees of freedom.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.special import expit, logit

from peerwell.arrays import Floats, Ints
from peerwell.stats.comparing import Statistic

_SUREST = 0.01  # no probability is believed beyond this
_PRIOR_PRECISION = np.diag([1 / 3**2, 1 / 0.7**2])  # of the level and the slope, in log odds
_ERRORS_TO_TRUST = 20  # with so many, the variance seen and that expected weigh the same


@dataclass(frozen=True)
class Evidence:
    """A row for each post. Make it with `weigh`."""

    expected: Floats  # the recalibrated probability
    truth: Floats  # NaN where there is no label
    stands_for: Floats  # posts for each label, in this post's stratum
    leverage: Floats  # how far this post's label pulled its own `expected`
    doubt: Floats  # this post's share of its issue's `_doubt`
    authors: Ints

    @staticmethod
    def joined(parts: Sequence["Evidence"]) -> "Evidence":
        names = [field.name for field in fields(Evidence)]
        return Evidence(*(np.concatenate([getattr(it, name) for it in parts]) for name in names))

    def part(self, expected_share: Floats, true_share: Floats) -> "Evidence":
        """For one kind of positive. Kinds whose shares add up to 1 add up to the whole."""
        expected, truth = self.expected * expected_share, self.truth * true_share
        return replace(self, expected=expected, truth=truth, doubt=self.doubt * expected_share**4)

    def rate(self) -> Statistic:
        posts = len(self.truth)
        fitted, doubt = np.full(posts, self._stand_ins().mean()), float(self.doubt.sum()) / posts**4
        rate = self._sum(np.full(posts, 1 / posts), fitted, doubt)
        level = min(max(rate.value, 0.5 / posts), 1 - 0.5 / posts)
        spread = level * (1 - level)
        # The authors' part is skewed as a share of so many independent posts would be.
        of_authors = (rate.variance - rate.of_labelling) ** 2 * (1 - 2 * level) / spread
        return replace(
            rate,
            skew=rate.skew + of_authors / rate.variance,
            bend=rate.variance / max(spread, float(self._spread().mean())),
            bounds=(0.0, 1.0),
        )

    def trend(self, times: Floats) -> Statistic:
        """The least-squares change for each unit of `times`, which must vary."""
        centred, stand_ins = times - times.mean(), self._stand_ins()
        weights = centred / (centred @ centred)
        return self._sum(weights, stand_ins.mean() + (weights @ stand_ins) * centred)

    def _errors(self) -> Floats:
        return np.nan_to_num(self.truth - self.expected)

    def _stand_ins(self) -> Floats:
        return self.expected + self.stands_for * self._errors()

    def _spread(self) -> Floats:
        return self.expected * (1 - self.expected)

    def _sum(self, weights: Floats, fitted: Floats, doubt: float = 0) -> Statistic:
        """It varies with which posts were labelled, and with who happened to write."""
        labelled, others, spread = ~np.isnan(self.truth), self.stands_for - 1, self._spread()
        errors = weights * self._errors() / np.sqrt(1 - self.leverage)
        seen = float(errors**2 @ (others * self.stands_for))
        trust = 1 - _ERRORS_TO_TRUST / (_ERRORS_TO_TRUST + float(spread[labelled].sum()))
        labelling = trust * seen + (1 - trust) * float(weights**2 @ (others * spread))

        authors, rows = np.unique(self.authors, return_inverse=True)
        plain = weights * (np.where(labelled, self.truth, self.expected) - fitted)
        influence = np.bincount(rows, plain + others * errors).astype(np.float64)
        shares = np.bincount(rows, np.abs(weights)) / np.abs(weights).sum()
        pulled = 1 / (1 - shares.clip(max=0.5))  # a prolific author draws the fit to themselves
        writing = max(
            float(influence**2 @ pulled) - seen,
            float(np.bincount(rows, plain) ** 2 @ pulled),
            float(weights @ weights) / len(authors) / 2,  # even if all posts are alike
        )

        # Satterthwaite's degrees of freedom: few, where a few authors make most of the variance.
        prolific = max(float((shares @ shares) ** 2 / (shares**2 @ shares**2)) - 1, 1)
        doubt += max(writing - float(plain @ plain), 0) ** 2 / prolific + writing**2 / len(authors)
        doubt += labelling**2 / max(int(labelled.sum()) - 1, 1)
        variance = labelling + writing
        third = weights**2 * weights @ (others * (others + 2) * spread * (1 - 2 * self.expected))
        return Statistic(
            value=float(weights @ self._stand_ins()),
            variance=variance,
            of_labelling=labelling,
            skew=float(third) / variance,
            bend=0.0,
            degrees=max(variance**2 / doubt, 1),
            bounds=(-math.inf, math.inf),
            authors=authors,
            influence=influence,
        )


def weigh(probabilities: Floats, truth: Floats, authors: Ints, strata: Ints) -> Evidence:
    """`truth` is NaN where there is no label. Each stratum needs labels, drawn at random in it."""
    labelled = ~np.isnan(truth)
    stands_for = np.bincount(strata)[strata] / np.bincount(strata, labelled)[strata]
    odds = logit(probabilities.clip(_SUREST, 1 - _SUREST))
    features = np.column_stack([np.ones(len(odds)), odds - odds.mean()])
    weights = stands_for[labelled] / stands_for[labelled].max()
    as_it_is = np.array([odds.mean(), 1])
    leverage = np.zeros(len(truth))
    fit = _recalibrate(features[labelled], truth[labelled], weights, as_it_is)
    line, leverage[labelled], slope_variance = fit
    expected = expit(features @ line)
    doubt = np.full(len(odds), _doubt(expected, odds, stands_for, slope_variance) / len(odds))
    return Evidence(expected, truth, stands_for, leverage, doubt, authors)


def _doubt(expected: Floats, odds: Floats, stands_for: Floats, slope_variance: float) -> float:
    """Half the variance of a total's expected variance, by the delta method.

    A sample that happens to hold few errors steepens the slope, and so expects few elsewhere too.
    The rate is held still, since the interval's skew already allows for that.
    """
    spread = expected * (1 - expected)
    sway = spread * (1 - 2 * expected) * (odds - spread @ odds / spread.sum())
    return float((stands_for - 1) @ sway) ** 2 * slope_variance / 2


def _recalibrate(
    features: Floats, truth: Floats, weights: Floats, prior: Floats
) -> tuple[Floats, Floats, float]:
    """A logistic regression by damped Newton steps, each label's leverage, and slope's variance."""
    line = np.zeros(2)
    for _ in range(100):
        chance = expit(features @ line)
        spread = weights * chance * (1 - chance)
        inverse = np.linalg.inv(features.T * spread @ features + _PRIOR_PRECISION)
        slope = features.T @ (weights * (truth - chance)) - _PRIOR_PRECISION @ (line - prior)
        step = inverse @ slope
        line = line + step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-6:
            break
    pulls = features @ inverse
    return line, spread * (pulls * features).sum(1), float(spread @ pulls[:, 1] ** 2)
