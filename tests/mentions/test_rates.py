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


def test_a_planted_trend_is_covered():
    rng = np.random.default_rng(2)
    found = []
    for _ in range(TRIALS):
        authors = np.repeat(np.arange(150), 6)
        times = rng.uniform(0, 10, 150)[authors]
        chance = 0.1 + 0.03 * times + rng.choice([0, 0.5], 150)[authors]
        found.append(rates.slope((rng.random(len(authors)) < chance) * 1.0, times, authors))
    assert 0.92 < covered(found, 0.03) < 0.99


def test_three_issues_in_order_are_no_evidence():
    assert rates.spearman([1, 2, 3], [9, 5, 4]) == pytest.approx((-1, 1, 1 / 3))
    assert rates.spearman([1, 2, 3], [5, 5, 5]) is None
