"""Counts and features in long format: one row for each unit and period at risk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csc_array

from peerwell.arrays import Floats, Ints
from peerwell.errors import InputError
from peerwell.frames import Frame, as_frame
from peerwell.stats.small_counts import Remark

ROUNDING = 1e-10  # differences below this share of a column's size are rounding error
FAINT = 1e-3  # a spread below this share of the widest would swamp a fit to logarithms


class NotEstimable(InputError):
    """The data cannot support the estimate. The message gives the cause in plain words."""

    def __init__(self, words: str, *counts: float) -> None:
        self.remark = Remark(words, counts)
        super().__init__(self.remark.written())


@dataclass(frozen=True, eq=False)
class Panel:
    """`features` is rows x names; the other arrays have one entry a row, in any order.

    Counts may be fractional. Units are numbers or strings, and periods numbers or dates. A row's
    features must have been known before its period began.
    """

    features: Floats
    counts: Floats
    units: NDArray[Any]
    periods: NDArray[Any]
    names: Sequence[str]

    def __post_init__(self) -> None:
        for field, kind in (
            ("features", float),
            ("counts", float),
            ("units", None),
            ("periods", None),
        ):
            try:
                object.__setattr__(self, field, np.asarray(getattr(self, field), kind))
            except (TypeError, ValueError) as error:
                raise InputError(f"The {field} are not an array of numbers.") from error
        object.__setattr__(self, "names", tuple(self.names))
        self._check_shapes()
        self._check_values()

    @classmethod
    def from_frame(
        cls, frame: Frame, *, count: str, unit: str, period: str, features: Sequence[str]
    ) -> Self:
        """The named columns of a pandas or polars frame."""
        frame = as_frame(frame)
        for name in count, unit, period, *features:
            if name not in frame.columns:
                raise InputError(f"No column is called {name!r}. Try: {', '.join(frame.columns)}.")
        for name in count, *features:
            if not (frame[name].dtype.is_numeric() or frame[name].dtype == pl.Boolean):
                raise InputError(f"The column {name!r} is not numeric. Code it as numbers.")
        if not features:
            raise InputError("Name at least one feature.")
        values = np.column_stack([frame[name].cast(pl.Float64).to_numpy() for name in features])
        counts = frame[count].cast(pl.Float64).to_numpy()
        return cls(values, counts, frame[unit].to_numpy(), frame[period].to_numpy(), features)

    def _check_shapes(self) -> None:
        rows = self.counts.size
        if not self.counts.shape == self.units.shape == self.periods.shape == (rows,):
            raise InputError("Counts, units and periods must be flat arrays of the same length.")
        if self.features.shape != (rows, len(self.names)):
            raise InputError(
                f"The features have shape {self.features.shape}. Give one row for each of the "
                f"{rows} counts, and one column for each of the {len(self.names)} names."
            )
        if len(set(self.names)) < len(self.names):
            raise InputError("Two features share a name. Rename one.")

    def _check_values(self) -> None:
        if not (np.isfinite(self.counts) & (self.counts >= 0)).all():
            raise InputError("A count is missing or negative. Use 0 for a period with no event.")
        if self.periods.dtype.kind not in "iufM" or not np.isfinite(self.periods).all():
            raise InputError("Give every row a period, as a number or a date.")
        if (self.units != self.units).any() or (self.units.dtype == object and None in self.units):
            raise InputError("A row has no unit. Fill it in, or remove the row.")
        cells = np.sort(codes(self.units) * len(self.units) + codes(self.periods))
        if (cells[1:] == cells[:-1]).any():
            raise InputError("A unit has two rows in one period. Add up their counts in one row.")


def detrend(panel: Panel) -> Panel:
    """Each feature less its period's mean, over exp(a + b t) fitted to its spread by period.

    A value then says how a unit stands among the others of its time, however the whole has grown.
    """
    if not len(panel.counts):
        return panel
    periods, period = np.unique(panel.periods, return_inverse=True)
    times = (periods - periods[0]).astype(float)
    centred = centre(panel.features, period)
    spreads = np.sqrt(period_means(centred**2, period))
    scales = np.ones_like(spreads)
    for column, spread in enumerate(spreads.T):
        scales[:, column] = _trend(times, spread)
    centred /= scales[period]
    return replace(panel, features=centred)


def codes(values: NDArray[Any]) -> Ints:
    """Each value's rank among the distinct values."""
    if values.dtype.kind == "i" and len(values) and 0 <= values.min() <= values.max() < len(values):
        ranks: Ints = (np.bincount(values) > 0).cumsum() - 1  # row numbers need no sorting
        return ranks.take(values)
    return np.unique(values, return_inverse=True)[1]


def period_means(values: Floats, period: Ints) -> Floats:
    weights, bounds = 1 / np.bincount(period)[period], np.arange(len(period) + 1)
    means: Floats = csc_array((weights, period, bounds)) @ values
    return means


def centre(features: Floats, period: Ints) -> Floats:
    """Features less their period's mean. A column with nothing but rounding left becomes zero."""
    means = period_means(features, period)
    means[np.isinf(means)] = np.nan  # an infinite value counts as a missing one
    centred = means.take(period, axis=0)
    np.subtract(features, centred, out=centred)
    sizes = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred))
    centred[:, sizes <= ROUNDING * np.abs(means).max(axis=0)] = 0
    return centred


def _trend(times: Floats, spread: Floats) -> Floats:
    """The fitted spread at each time, held level beyond the times that show any."""
    seen = spread > FAINT * spread.max()
    if seen.sum() < 2:
        return np.full(len(times), spread.max() if seen.any() else 1.0)
    line = np.polynomial.Polynomial.fit(times[seen], np.log(spread[seen]), 1)
    trend: Floats = np.exp(line(times.clip(times[seen][0], times[seen][-1])))
    return trend
