"""Fitting the event-history model of Crain (2012), chapter 5, to a panel."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from peerwell.arrays import Floats
from peerwell.errors import InputError
from peerwell.hazards.design import Design, prepare
from peerwell.hazards.effects import HazardFit
from peerwell.hazards.likelihood import Likelihood, Point, Separation
from peerwell.hazards.panel import NotEstimable, Panel

FEW_UNITS = 60
EVENTS_PER_FEATURE = 5


@dataclass(frozen=True)
class HazardConfig:
    rank: int | None = None  # directions of the SVD basis to keep; None keeps all
    level: float = 0.95  # of the intervals

    def __post_init__(self) -> None:
        if self.rank is not None and self.rank < 1:
            raise InputError("The rank must be 1 or more, or None to keep every direction.")
        if not 0 < self.level < 1:
            raise InputError("The level must lie between 0 and 1, such as 0.95.")


DEFAULTS = HazardConfig()


def fit_hazards(panel: Panel, config: HazardConfig = DEFAULTS) -> HazardFit:
    """Fits rate = the period's baseline x exp(features @ coefficients).

    Intervals come from a jackknife over units, where the thesis used the likelihood ratio.
    Raises NotEstimable with too few units or events, or when features separate the events.
    """
    design = prepare(panel)
    basis = design.basis(config.rank)
    likelihood, best, hessian = _maximise(panel, design, basis)
    return HazardFit(
        names=tuple(panel.names[column] for column in design.columns),
        dropped=design.dropped,
        columns=design.columns,
        coefficients=basis @ best.weights,
        shifts=likelihood.jackknife(best, hessian, design.unit) @ basis.T,
        covariance=design.covariance,
        level=config.level,
        warnings=tuple(_warnings(design, basis.shape[1])),
    )


def likelihood_ratio(panel: Panel, name: str, given: Iterable[str] = ()) -> float:
    """The p-value of the thesis's test of adding one feature to those `given`.

    It takes events to be independent, so it raises far too many alarms when they come in bursts.
    """
    names = [*given, name]
    for wanted in names:
        if wanted not in panel.names:
            raise InputError(f"No feature is called {wanted!r}. The panel's `names` lists them.")
    columns = [panel.names.index(wanted) for wanted in names]
    panel = replace(panel, features=panel.features[:, columns], names=names)
    design = prepare(panel)
    if name in design.dropped:
        raise NotEstimable(f"{name} cannot be tested: it {design.dropped[name]}.")
    likelihood, full, _ = _maximise(panel, design, design.basis(None))
    if len(design.columns) == 1:
        reduced = likelihood.at(np.zeros(1))
    else:
        rest = replace(design, columns=design.columns[:-1], covariance=design.covariance[:-1, :-1])
        reduced = _maximise(panel, rest, rest.basis(None))[1]
    return float(chdtrc(1, max(0, 2 * (reduced.loss - full.loss))))


def _maximise(panel: Panel, design: Design, basis: Floats) -> tuple[Likelihood, Point, Floats]:
    events, rank = design.counts.sum(), basis.shape[1]
    if events < EVENTS_PER_FEATURE * rank:
        raise NotEstimable(
            f"Too few events: %s, where {rank} features need {EVENTS_PER_FEATURE * rank}. "
            "Try fewer features, or a lower rank.",
            events,
        )
    likelihood = Likelihood(design.scores(basis), design.counts, design.period)
    try:
        return likelihood, *likelihood.maximise()
    except Separation as separation:
        parts = np.abs(basis @ separation.direction) * np.sqrt(np.diag(design.covariance))
        leading = [i for i in np.argsort(-parts)[:3] if parts[i] > parts.max() / 4]
        culprits = " with ".join(panel.names[column] for column in design.columns[leading])
        raise NotEstimable(
            f"The effects are not estimable: {culprits} predicts perfectly where events do or do "
            "not happen (separation). Leave it out, or gather more events."
        ) from None


def _warnings(design: Design, rank: int) -> Iterable[str]:
    events = design.unit_events
    if (active := np.count_nonzero(events)) < FEW_UNITS:
        yield f"Only {active} groups had any event, so the intervals may be too narrow."
    if events.max() > events.sum() / 2:
        yield "One group holds most of the events, so the estimates mostly describe that group."
    if rank < len(design.columns):
        yield f"Only {rank} of {len(design.columns)} directions were fitted, which blurs effects."
