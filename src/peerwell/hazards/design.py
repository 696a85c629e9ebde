"""From a panel to what the likelihood needs: the rows and columns that tell, and their basis."""

from dataclasses import dataclass

import numpy as np

from peerwell.arrays import Floats, Ints, Mask
from peerwell.hazards.panel import ROUNDING, NotEstimable, Panel, centre, codes

MIN_UNITS, MIN_EVENTS = 10, 20
REDUNDANT = 1e-9  # the share of its variance that a feature must add to those before it


@dataclass(frozen=True, eq=False)
class Design:
    """Rows in order of period. Units and periods are numbered from 0, with no gaps."""

    features: Floats  # centred in each period; every column of the panel
    counts: Floats
    unit: Ints
    period: Ints
    columns: Ints  # the usable ones
    covariance: Floats  # of the usable ones
    dropped: dict[str, str]

    @property
    def unit_events(self) -> Floats:
        return np.bincount(self.unit, self.counts).astype(float)

    def basis(self, rank: int | None) -> Floats:
        """Usable columns x rank: maps features to uncorrelated scores of variance 1.

        It comes from the correlations, so that a feature's unit of measure changes nothing.
        """
        spreads = np.sqrt(np.diag(self.covariance))
        vectors, variances, _ = np.linalg.svd(self.covariance / np.outer(spreads, spreads))
        basis: Floats = vectors[:, :rank] / np.sqrt(variances[:rank]) / spreads[:, None]
        return basis

    def scores(self, basis: Floats) -> Floats:
        if len(self.columns) == self.features.shape[1]:
            return self.features @ basis
        return self.features.take(self.columns, axis=1) @ basis


def prepare(panel: Panel) -> Design:
    rows = _telling_rows(panel)
    counts, unit, period = panel.counts[rows], codes(panel.units[rows]), codes(panel.periods[rows])
    _check_size(counts, unit)
    features = centre(panel.features.take(rows, axis=0), period)
    covariance = features.T @ features / len(rows)
    lone = _lone_traits(features, unit, period)
    kept: list[int] = []
    dropped = {}
    for column, name in enumerate(panel.names):
        if not np.isfinite(covariance[column, column]):
            dropped[name] = "has missing or infinite values"
        elif covariance[column, column] == 0:
            dropped[name] = "is the same for all units in each period"
        elif lone[column]:
            dropped[name] = "sets only one unit apart from the rest"
        elif sources := _sources(covariance, column, kept):
            dropped[name] = "follows exactly from " + ", ".join(panel.names[i] for i in sources)
        else:
            kept.append(column)
    if not kept:
        causes = "; ".join(f"{name} {why}" for name, why in list(dropped.items())[:3])
        raise NotEstimable(f"No feature can be used ({causes or 'none was given'}). Add others.")
    usable = covariance[np.ix_(kept, kept)]
    return Design(features, counts, unit, period, np.array(kept), usable, dropped)


def _telling_rows(panel: Panel) -> Ints:
    """A period says nothing about features unless it has an event, and units to compare."""
    period = codes(panel.periods)
    telling = (np.bincount(period, panel.counts) > 0) & (np.bincount(period) > 1)
    order = np.argsort(period, kind="stable")
    return order[telling[period[order]]]


def _check_size(counts: Floats, unit: Ints) -> None:
    active = int(np.count_nonzero(np.bincount(unit, counts)))
    if active < MIN_UNITS:
        raise NotEstimable(
            f"Too few groups to compare: %s with any event, where {MIN_UNITS} are needed.", active
        )
    if counts.sum() < MIN_EVENTS:
        raise NotEstimable(f"Too few events: %s, where {MIN_EVENTS} are needed.", counts.sum())


def _lone_traits(features: Floats, unit: Ints, period: Ints) -> Mask:
    """The columns in which just one unit ever departs from its period's usual value.

    The jackknife cannot see the chance in a trait of one unit, and would call it certain.
    """
    sizes = np.bincount(period)
    samples = (sizes.cumsum() - sizes)[:, None] + np.arange(3) % sizes[:, None]
    low, usual, high = np.sort(features[samples], axis=1).swapaxes(0, 1)
    noise = ROUNDING * (np.abs(low) + np.abs(high)).max(axis=0)
    # Three different values in one period clear a column without a look at its other rows.
    lone: Mask = ~(np.minimum(usual - low, high - usual) > noise).any(axis=0)
    for column in np.flatnonzero(lone):
        departing = unit[np.abs(features[:, column] - usual[period, column]) > noise[column]]
        lone[column] = len(departing) > 0 and departing.min() == departing.max()
    return lone


def _sources(covariance: Floats, column: int, kept: list[int]) -> list[int]:
    """The kept columns of which `column` is a linear mix; none if it adds something."""
    spreads = np.sqrt(np.diag(covariance))
    among = covariance[np.ix_(kept, kept)] / np.outer(spreads[kept], spreads[kept])
    shared = covariance[kept, column] / spreads[kept] / spreads[column]
    weights = np.linalg.solve(among, shared)
    if 1 - weights @ shared > REDUNDANT:
        return []
    return [source for source, weight in zip(kept, weights, strict=True) if abs(weight) > 1e-3]
