import numpy as np
import pytest
from scipy import stats

from peerwell.stats.metrics import bootstrap


def ratio(above, below):
    return above.sum() / below.sum()


def test_paired_columns_get_scipys_percentile_interval():
    above = np.random.default_rng(1).gamma(2, size=200)
    below = above + 1
    expected = stats.bootstrap(
        (above, below), ratio, paired=True, method="percentile", n_resamples=4000, random_state=1
    )
    value, *interval = bootstrap(ratio, above, below, resamples=4000)
    assert value == ratio(above, below)
    assert interval == pytest.approx(list(expected.confidence_interval), abs=0.003)


def test_resamples_without_a_figure_are_left_out():
    found = bootstrap(lambda drawn: drawn.max() or np.nan, [0, 0, 0, 7], resamples=200)
    assert found == (7, 7, 7)
