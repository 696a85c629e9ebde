"""The forecast and its backtest."""

import numpy as np
import pytest
from scipy.stats import nbinom

from peerwell.errors import InputError
from peerwell.vitality import evaluation
from peerwell.vitality.evaluation import backtest
from peerwell.vitality.forecast import forecast


def drifting(groups, weeks, seed=0):
    """Bursty groups whose rates wander."""
    random = np.random.default_rng(seed)
    wander = random.normal(0, 0.08, (groups, weeks)).cumsum(axis=1)
    rates = np.exp(random.normal(1, 1, (groups, 1)) + wander)
    return random.negative_binomial(rates / 2, 1 / 3).astype(float), np.zeros(groups, int)


@pytest.mark.parametrize("weeks", [1, 4, 5, 60])
def test_steady_groups_carry_on(weeks):
    rates = np.array([2.0, 10.0, 50.0])
    ahead = forecast(np.tile(rates[:, None], weeks), np.zeros(3, int))
    assert ahead.mean.sum() == pytest.approx(4 * rates.sum(), rel=0.01)
    if weeks == 60:  # until then, small and large groups are drawn towards each other
        assert ahead.mean == pytest.approx(4 * rates, rel=0.1)
    assert (ahead.low <= 4 * rates).all() and (4 * rates <= ahead.high).all()


@pytest.mark.parametrize("shape", [(0, 0), (0, 9), (2, 0), (2, 9)])
def test_no_posts_foretell_none(shape):
    ahead = forecast(np.zeros(shape), np.zeros(shape[0], int))
    assert ahead.mean.tolist() == ahead.high.tolist() == [0] * shape[0]


def test_odd_histories_give_ordered_finite_figures():
    random = np.random.default_rng(1)
    for _ in range(40):
        groups, weeks = random.integers(1, 5), random.integers(1, 200)
        first_week = random.integers(weeks, size=groups)
        posts = np.zeros((groups, weeks))
        posts[np.arange(groups), first_week] = random.choice([1, 3, 50_000], groups)
        ahead = forecast(posts, first_week, posts)
        assert (ahead.low >= 0).all() and (ahead.low <= ahead.high).all()
        assert (ahead.mean > 0).all() and ahead.mean.sum() <= 5 * posts.sum() + 1


def test_it_learns_what_foretells_posts_in_this_community():
    random = np.random.default_rng(2)
    joins = random.poisson(0.05, (200, 80)) * 10.0
    joins[:2, -12:], joins[0, -1] = 0, 10
    drawn_in = sum(np.pad(joins, ((0, 0), (lag, 0)))[:, :80] for lag in (1, 2, 3, 4))
    posts = random.poisson(3 + drawn_in).astype(float)
    posts[1] = posts[0]
    ahead = forecast(posts, np.zeros(200, int), joins)
    assert ahead.mean[0] > 1.5 * ahead.mean[1]


def test_a_group_that_has_collapsed_is_not_expected_to_spring_back():
    posts = np.random.default_rng(0).poisson(15, (12, 100)).astype(float)
    posts[0, -6:] = 0
    found = forecast(posts, np.zeros(12, int))
    assert found.mean[0] < 5 < 50 < found.mean[1]


def test_chances_are_negative_binomial():
    ahead = forecast(*drifting(20, 30))
    law = nbinom(ahead.shape, ahead.shape / (ahead.shape + ahead.mean))
    assert ahead.chance_of_at_most(ahead.low - 1) == pytest.approx(law.cdf(ahead.low - 1))
    assert np.abs(ahead.high - law.ppf(0.9)).max() <= 1


@pytest.mark.parametrize(("groups", "communities"), [(100, 1), (3, 5), (1, 10)])
def test_it_beats_the_last_four_weeks_and_its_intervals_hold(groups, communities):
    results = [backtest(*drifting(groups, 50, seed)) for seed in range(communities)]
    assert np.mean([result.methods[1].gain.value for result in results]) > 0
    assert 0.72 < np.mean([result.randomised_coverage.value for result in results]) < 0.88


def test_no_method_sees_past_its_origin(monkeypatch):
    """What is forecast is the same whatever follows, though the scores are not."""
    posts, first_week = drifting(30, 30)
    changed = posts.copy()
    changed[:, 20:] = changed[::-1, 20:] * 3
    monkeypatch.setattr(evaluation, "_origins", lambda *_: np.array([20]))
    deviance, scored = evaluation._deviance, []

    def noting(outcome, mean):
        if mean.ndim == 1:
            scored.append(mean)
        return deviance(outcome, mean)

    monkeypatch.setattr(evaluation, "_deviance", noting)
    assert backtest(posts, first_week, posts) != backtest(changed, first_week, changed)
    assert len(scored) == 6
    assert np.array_equal(scored[:3], scored[3:])


def test_a_short_history_cannot_be_backtested():
    assert backtest(*drifting(3, 12)).origins == 1
    with pytest.raises(InputError, match="12 whole weeks"):
        backtest(*drifting(3, 11))
