"""Intervals must cover a planted truth about 95 times in 100."""

import numpy as np
import pytest
from scipy import stats

from peerwell.mentions.report import rates

TRIALS = 300


def planted(rng, rate=0.3, people=300):
    """Each author has a habit of their own, and some write far more than others."""
    authors = np.repeat(np.arange(people), rng.geometric(0.15, people))
    habits = rng.beta(rate, 1 - rate, people)
    return (rng.random(len(authors)) < habits[authors]).astype(float), authors


def covered(estimates, truth):
    return np.mean([low <= truth <= high for _, low, high in estimates])


def test_posts_by_different_people_get_wilsons_interval():
    found = rates.clustered_rate(np.repeat([1.0, 0.0], [300, 700]), np.arange(1000))
    wilson = stats.binomtest(300, 1000).proportion_ci(method="wilson")
    assert found == pytest.approx((0.3, *wilson), abs=1e-4)


def test_intervals_cover_only_when_they_allow_for_authors():
    rng = np.random.default_rng(0)
    samples = [planted(rng) for _ in range(TRIALS)]
    assert 0.92 < covered([rates.clustered_rate(*sample) for sample in samples], 0.3) < 0.99
    naive = [rates.clustered_rate(hits, np.arange(len(hits))) for hits, _ in samples]
    assert covered(naive, 0.3) < 0.7


@pytest.mark.parametrize(("labels", "missed"), [(100, 0.4), (15, 0.4), (15, 0.1)])
def test_labels_correct_a_biased_detector(labels, missed):
    rng = np.random.default_rng(1)
    detected, corrected = [], []
    for _ in range(TRIALS):
        truth, authors = planted(rng)
        strata = (authors >= 240).astype(int)  # one small, and sampled as much as the large one
        wrong = rng.random(len(truth)) < np.where(truth, missed, 0.2 * missed * strata)
        predicted, known = np.abs(truth - wrong), np.full(len(truth), np.nan)
        for stratum in 0, 1:
            drawn = rng.choice(np.flatnonzero(strata == stratum), labels, replace=False)
            known[drawn] = truth[drawn]
        detected.append(rates.clustered_rate(predicted, authors))
        corrected.append(rates.corrected_rate(predicted, known, authors, strata))
    assert covered(corrected, 0.3) > 0.93 > covered(detected, 0.3)
    assert np.mean([each.value for each in corrected]) == pytest.approx(0.3, abs=0.012)
    assert np.mean([each.high - each.low for each in corrected]) < 1.9 / labels**0.5


def test_a_planted_trend_is_covered():
    rng = np.random.default_rng(2)
    found = []
    for _ in range(TRIALS):
        authors = np.repeat(np.arange(150), 6)
        times = rng.uniform(0, 10, 150)[authors]
        chance = 0.1 + 0.03 * times + rng.choice([0, 0.5], 150)[authors]
        found.append(rates.slope((rng.random(len(authors)) < chance) * 1.0, times, authors))
    assert 0.92 < covered(found, 0.03) < 0.99


def test_repeating_authors_do_not_make_equal_issues_differ():
    rng = np.random.default_rng(3)
    false_alarms = 0
    for _ in range(TRIALS):
        issues = [planted(rng, people=150) for _ in range(3)]
        exact = [rates.correction(hits, hits, who, np.zeros_like(who)) for hits, who in issues]
        false_alarms += rates.chi_square(exact).p < 0.05
    assert false_alarms / TRIALS < 0.09
    apart = [rates.Correction(0.2, 0.196), rates.Correction(0.6, 0.196)]  # errors of 0.1
    assert rates.chi_square(apart).statistic == pytest.approx(0.4**2 / 0.02, rel=1e-3)


def test_three_issues_in_order_are_no_evidence():
    assert rates.spearman([1, 2, 3], [9, 5, 4]) == pytest.approx((-1, 1, 1 / 3))
    assert rates.spearman([1, 2, 3], [5, 5, 5]) is None
