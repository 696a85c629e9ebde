"""The model's mathematics, against outside references and planted effects."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chi2
from statsmodels.api import GLM, families
from statsmodels.duration.hazard_regression import PHReg

from peerwell.hazards import (
    HazardConfig,
    Panel,
    detrend,
    fit_hazards,
    likelihood_ratio,
    select_features,
)
from peerwell.hazards.likelihood import Likelihood


def grid(features, counts):
    """A panel from groups x weeks x features, and groups x weeks."""
    groups, weeks, width = features.shape
    units, periods = np.indices((groups, weeks)).reshape(2, -1)
    names = [f"x{column}" for column in range(width)]
    return Panel(features.reshape(-1, width), counts.ravel(), units, periods, names)


def planted(effects, groups=200, weeks=50, correlation=0.0, rate=1.0, seed=0):
    random = np.random.default_rng(seed)
    own = random.normal(size=(groups, weeks, len(effects)))
    common = random.normal(size=(groups, weeks, 1))
    features = np.sqrt(1 - correlation) * own + np.sqrt(correlation) * common
    baselines = rate * random.lognormal(size=weeks)
    return grid(features, random.poisson(baselines * np.exp(features @ effects)))


def only(panel, columns):
    names = [panel.names[column] for column in columns]
    return replace(panel, features=panel.features[:, columns], names=names)


def rows_of(panel, rows):
    arrays = panel.features, panel.counts, panel.units, panel.periods
    return Panel(*(array[rows] for array in arrays), panel.names)


def poisson_regression(panel):
    weeks = panel.periods[:, None] == np.unique(panel.periods)
    model = GLM(panel.counts, np.hstack([panel.features, weeks]), family=families.Poisson())
    return model.fit(tol=1e-12)


@pytest.mark.parametrize("fractional", [False, True])
def test_coefficients_match_poisson_regression_with_week_effects(fractional):
    random = np.random.default_rng(1)
    panel = planted([0.5, -0.3, 0], groups=60, weeks=20, correlation=0.6)
    panel = rows_of(panel, random.permutation(1200)[:900])
    counts = panel.counts * (random.uniform(size=900) if fractional else 1)
    panel = replace(panel, features=panel.features * [1, 50, 0.1] + 3, counts=counts)
    expected = poisson_regression(panel).params[:3]
    assert fit_hazards(panel).coefficients == pytest.approx(expected, abs=1e-6)


def test_the_likelihood_ratio_matches_poisson_deviances():
    panel = planted([0.5, -0.05, 0], groups=60, weeks=20, correlation=0.6)
    for given in [], [0], [0, 2]:
        without, full = (poisson_regression(only(panel, given + more)) for more in ([], [1]))
        p_value = likelihood_ratio(panel, "x1", [f"x{column}" for column in given])
        assert p_value == pytest.approx(chi2.sf(without.deviance - full.deviance, 1), rel=1e-5)


def test_rare_events_match_cox_regression():
    panel = planted([0.5], groups=300, weeks=15, rate=0.02)
    panel = replace(panel, counts=panel.counts.clip(max=1))
    ends, fit = panel.periods + 1.0, fit_hazards(panel)
    for ties, tolerance in ("breslow", 1e-6), ("efron", 0.03):
        cox = PHReg(ends, panel.features, panel.counts, entry=ends - 0.5, ties=ties).fit()
        assert fit.coefficients == pytest.approx(cox.params, abs=tolerance)


def test_derivatives_match_finite_differences():
    random = np.random.default_rng(0)
    period = np.arange(60) // 12
    model = Likelihood(random.normal(size=(60, 3)), random.uniform(size=60), period)
    weights = random.normal(size=3)
    gradient, hessian = model.derivatives(model.at(weights))
    for column, step in enumerate(1e-5 * np.eye(3)):
        above, below = model.at(weights + step), model.at(weights - step)
        assert gradient[column] == pytest.approx((above.loss - below.loss) / 2e-5, abs=1e-7)
        change = model.derivatives(above)[0] - model.derivatives(below)[0]
        assert hessian[column] == pytest.approx(change / 2e-5, abs=1e-7)


def test_planted_effects_are_recovered():
    panel = planted([0.5, -0.3, 0], correlation=0.5)
    fit = fit_hazards(panel)
    assert fit.coefficients == pytest.approx([0.5, -0.3, 0], abs=0.03)
    for effect, truth in zip(fit.coefficient_effects(), np.exp([0.5, -0.3, 0]), strict=True):
        assert effect.low < truth < effect.high
        assert (effect.p_value < 0.05) == (truth != 1)
    assert fit.correlations == pytest.approx(0.5 + 0.5 * np.eye(3), abs=0.03)
    assert fit.warnings == ()


def test_a_strong_effect_is_not_taken_for_separation():
    random = np.random.default_rng(0)
    marked = random.uniform(size=(200, 30, 1)) < 0.01
    fit = fit_hazards(grid(marked, random.poisson(0.01 * np.exp(8 * marked[..., 0]))))
    assert fit.coefficients == pytest.approx([8], abs=0.4)


def test_the_jackknife_is_close_to_refitting_without_each_group():
    panel = planted([0.5, -0.3], groups=80, weeks=10)
    refits = [fit_hazards(rows_of(panel, panel.units != unit)).coefficients for unit in range(80)]
    errors = np.linalg.norm(fit_hazards(panel).shifts, axis=0)
    assert errors == pytest.approx(np.sqrt(79) * np.std(refits, axis=0), rel=0.1)


def test_risks_equal_those_of_smaller_refits():
    panel = planted([0.3, -0.2, 0.1, 0], groups=400, correlation=0.5, rate=20)
    fit = fit_hazards(panel)
    for column, effect in enumerate(fit.relative_risks()):
        alone = fit_hazards(only(panel, [column])).relative_risks()[0]
        assert np.log(effect.ratio) == pytest.approx(np.log(alone.ratio), abs=0.005)
    spread = np.sqrt(1 - 0.5**2)
    refit = fit_hazards(only(panel, [0, 1])).coefficients[1]
    risk = fit.conditional_risk("x1", ["x0"])
    assert np.log(risk.ratio) == pytest.approx(spread * refit, abs=0.005)


def test_conditional_risks_add_up_to_the_variance_of_the_log_rates():
    panel = planted([0.3, -0.2, 0.1, 0], correlation=0.5)
    fit = fit_hazards(panel)
    order = select_features(fit, 10)
    logs = [np.log(fit.conditional_risk(name, order[:i]).ratio) for i, name in enumerate(order)]
    log_rates = fit.log_rates(panel.features).reshape(200, 50)
    assert np.square(logs).sum() == pytest.approx(log_rates.var(axis=0).mean())


def test_selection_skips_near_copies_and_can_be_shared():
    first, second = planted([0.5, 0, 0.4, 0]), planted([0, 0.6, 0.4, 0])
    assert select_features(fit_hazards(first), 2) == ["x0", "x2"]
    assert select_features([fit_hazards(first), fit_hazards(second)], 3) == ["x2", "x1", "x0"]
    first.features[:, 3] = first.features[:, 0] + 0.05 * first.features[:, 3]
    assert len({"x0", "x3"} & set(select_features(fit_hazards(first), 4))) == 1


def test_a_low_rank_keeps_the_common_direction_and_says_so():
    panel = planted([0.6, 0, 0], correlation=0.9)
    fit = fit_hazards(panel, HazardConfig(rank=1))
    assert fit.coefficients == pytest.approx([0.2] * 3, abs=0.02)
    assert "1 of 3 directions" in fit.warnings[0]


def test_detrending_removes_growth_in_level_and_spread():
    values = np.random.default_rng(0).normal(size=(50, 30, 1))
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    weeks = np.arange(30)[:, None]
    grown = weeks**2 + values * np.exp(1 + 0.1 * weeks)
    late = np.where(weeks >= 10, grown, 0)
    flat = detrend(grid(np.dstack([grown, late]), np.ones((50, 30)))).features
    assert flat[:, 0] == pytest.approx(values.ravel())
    assert flat[:, 1] == pytest.approx(np.where(weeks >= 10, values, 0).ravel())


def bursty(random, groups=200, weeks=20):
    """Groups of unequal size, with bursts of events, and a lasting trait that has no effect."""
    rates = random.lognormal(size=(groups, 1)) * random.gamma(0.5, 2, (groups, weeks))
    trait = random.normal(size=(groups, 1, 1)) + 0.5 * random.normal(size=(groups, weeks, 1))
    return grid(trait, random.poisson(rates))


def test_false_alarms_stay_near_five_percent_where_the_likelihood_ratio_fails():
    random = np.random.default_rng(0)
    panels = (bursty(random) for _ in range(400))
    p_values = [
        (fit_hazards(panel).relative_risks()[0].p_value, likelihood_ratio(panel, "x0"))
        for panel in panels
    ]
    jackknife, ratio = np.mean(np.array(p_values) < 0.05, axis=0)
    print(f"False alarms: jackknife {jackknife:.1%}, likelihood ratio {ratio:.1%}")
    assert 0.02 <= jackknife <= 0.09
    assert ratio > 0.5
