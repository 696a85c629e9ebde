"""A short run of benchmarks/corrected_rates.py, and the mathematics beside known answers."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from peerwell.stats.comparing import Gap, holm, labels_for_width
from peerwell.stats.correction import Evidence, weigh

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/corrected_rates.py"))


def weighed(probabilities, truth, authors=None):
    authors = np.arange(len(truth)) if authors is None else authors
    return weigh(np.asarray(probabilities, float), truth, authors, np.zeros(len(truth), int))


def sample_of(truth, labels):
    return np.where(np.arange(len(truth)) < labels, truth, np.nan)


@pytest.mark.parametrize(("rate", "detector"), [(0.4, "good"), (0.05, "poor")])
def test_intervals_cover_where_the_uncorrected_ones_do_not(rate, detector):
    found = SIMULATION["simulate"](rate, detector, 100, trials=150, people=800)
    for figure in "rate", "difference", "trend":
        assert 0.92 < found[figure] < 0.98
    assert found["false alarm"] < 0.1 < found["uncorrected false alarm"]
    assert found["uncorrected rate"] < 0.9


def test_the_labels_advised_reach_the_width():
    reached = SIMULATION["widths_reached"](0.4, "poor", trials=40)
    assert len(reached) > 30
    assert np.median(reached) == pytest.approx(1, abs=0.05)


def test_a_detector_that_knows_nothing_leaves_wilsons_interval_for_the_labels():
    truth = sample_of(np.arange(50_000) % 5 == 0, 200)
    found = weighed(np.full(50_000, 0.5), truth).rate().interval()
    wilson = stats.binomtest(40, 200).proportion_ci(method="wilson")
    assert found == pytest.approx((0.2, *wilson), abs=0.002)


def test_a_misleading_detector_costs_little_and_a_good_one_narrows_the_interval():
    random = np.random.default_rng(0)
    truth = random.random(20_000) < 0.3
    scores = np.full(20_000, 0.5), random.random(20_000), np.where(truth, 0.95, 0.05)
    none, noise, good = (weighed(it, sample_of(truth, 200)).rate().variance for it in scores)
    assert good < none / 4
    assert noise < none * 1.05


def test_a_variance_that_rests_on_a_few_errors_has_few_degrees_of_freedom():
    random = np.random.default_rng(0)
    truth = random.random(5000) < 0.4
    good, poor = (
        weighed(expit(gap * (gap * (truth - 0.5) + random.normal(size=5000))), sample_of(truth, 50))
        for gap in (3, 1)
    )
    assert good.rate().degrees < 25 < poor.rate().degrees


def test_strata_are_weighed_by_their_posts_and_not_by_their_labels():
    large = weighed(np.full(9000, 0.5), sample_of(np.arange(9000) % 10 == 0, 100))
    small = weighed(np.full(1000, 0.5), sample_of(np.arange(1000) % 10 > 0, 100))
    assert Evidence.joined([large, small]).rate().value == pytest.approx(0.9 * 0.1 + 0.1 * 0.9)


def test_authors_in_common_narrow_a_difference_and_p_agrees_with_its_interval():
    one, other = (np.arange(400) < 200) * 1.0, (np.arange(400) < 180) * 1.0
    first = weighed(one, one).rate()
    same = Gap(first, weighed(other, other).rate())
    apart = Gap(first, weighed(other, other, np.arange(400, 800)).rate())
    assert same.p() < 0.001 < 0.1 < apart.p()
    assert apart.interval(apart.p()).low == pytest.approx(0, abs=1e-4)


def test_no_labels_make_up_for_few_posts():
    rate = weighed(np.full(100, 0.5), sample_of(np.arange(100) % 2, 20)).rate()
    assert [labels_for_width(rate, 20, 100, width) for width in (0.1, 0.9)] == [None, 0]


def test_holms_adjustment():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
