"""Awkward panels get a sound fit or a plain error."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from peerwell.errors import InputError
from peerwell.hazards import NotEstimable, Panel, detrend, fit_hazards, likelihood_ratio

UNITS, PERIODS = np.indices((80, 12)).reshape(2, -1)
SIZE, NOISE = np.random.default_rng(0).normal(size=(2, 960))
COUNTS = np.random.default_rng(1).poisson(np.exp(0.5 * SIZE))


def panel_of(counts=COUNTS, **more):
    features = np.column_stack([SIZE, *more.values()])
    return Panel(features, counts, UNITS, PERIODS, ["size", *more])


@pytest.mark.parametrize("prepare", [replace, detrend])
@pytest.mark.parametrize(
    ("column", "why"),
    [
        (np.full(960, 0.1), "the same"),
        (0.7 * PERIODS, "the same"),
        (np.where(UNITS == 3, np.nan, NOISE), "missing"),
        (np.where(UNITS == 3, np.inf, NOISE), "infinite"),
        (2 * SIZE, "follows exactly from size"),
        (UNITS == 0, "only one unit"),
        (np.where(UNITS == 50, NOISE, 1), "only one unit"),
    ],
)
def test_a_useless_column_is_named_and_left_out(column, why, prepare):
    panel = prepare(panel_of(odd=column))
    fit = fit_hazards(panel)
    assert fit.names == ("size",)
    assert why in fit.dropped["odd"]
    assert fit.coefficients == pytest.approx(fit_hazards(prepare(panel_of())).coefficients)
    assert np.isfinite(fit.log_rates(panel.features)).all()
    assert fit.conditional_risk("size", ["odd"]) == fit.relative_risks()[0]
    with pytest.raises(NotEstimable, match=why):
        fit.conditional_risk("odd", [])
    with pytest.raises(NotEstimable, match=why):
        likelihood_ratio(panel, "odd", ["size"])


@pytest.mark.parametrize(
    ("columns", "culprit"),
    [
        ({"oracle": COUNTS > 0}, "oracle"),
        ({"oracle": (COUNTS == 0) & (UNITS < 4)}, "oracle"),
        ({"oracle": (COUNTS == 0) * np.abs(NOISE) * 1e-6}, "oracle"),
        ({"one": NOISE, "two": NOISE + (COUNTS > 0)}, "two with one"),
    ],
)
def test_separation_is_refused_and_its_cause_named(columns, culprit):
    with pytest.raises(NotEstimable, match=f"not estimable: {culprit} predicts"):
        fit_hazards(panel_of(**columns))


def test_too_little_data_is_refused_or_flagged():
    for counts in COUNTS * (UNITS < 5), 0 * COUNTS:
        with pytest.raises(NotEstimable, match="Too few groups"):
            fit_hazards(panel_of(counts))
    with pytest.raises(NotEstimable, match="Too few groups"):
        fit_hazards(detrend(Panel(np.empty((0, 1)), [], [], [], ["size"])))
    with pytest.raises(NotEstimable, match="Too few events"):
        fit_hazards(panel_of(COUNTS / 100))
    waves = {f"wave{i}": np.sin(i * NOISE) for i in range(1, 7)}
    with pytest.raises(NotEstimable, match="7 features need 35"):
        fit_hazards(panel_of(25 * COUNTS / COUNTS.sum(), **waves))
    assert "Only 20 groups" in fit_hazards(panel_of(COUNTS * (UNITS < 20))).warnings[0]
    assert "One group" in fit_hazards(panel_of(COUNTS + 200 * (UNITS == 0))).warnings[0]


def test_a_frame_may_have_named_units_and_dates_in_any_order():
    days = np.datetime64("2020-01-06") + 7 * PERIODS
    frame = pl.DataFrame({"n": COUNTS, "group": UNITS.astype(str), "week": days, "size": SIZE})
    frame = frame.sample(fraction=1, shuffle=True, seed=0)
    roles = {"count": "n", "unit": "group", "period": "week"}
    found = fit_hazards(detrend(Panel.from_frame(frame, **roles, features=["size"])))
    expected = fit_hazards(detrend(panel_of()))
    assert found.relative_risks()[0].low == pytest.approx(expected.relative_risks()[0].low)
    for name, message in ("age", "No column"), ("group", "not numeric"):
        with pytest.raises(InputError, match=message):
            Panel.from_frame(frame, **roles, features=[name])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"counts": -COUNTS}, "negative"),
        ({"counts": COUNTS * np.nan}, "missing"),
        ({"counts": COUNTS[1:]}, "same length"),
        ({"names": ["a", "b"]}, "shape"),
        ({"features": [["many"]] * 960}, "numbers"),
        ({"periods": PERIODS // 2}, "two rows"),
        ({"periods": PERIODS.astype(str)}, "number or a date"),
        ({"units": [None, *UNITS[1:]]}, "no unit"),
    ],
)
def test_a_malformed_panel_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        replace(panel_of(), **change)
