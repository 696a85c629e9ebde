"""What goes with more joins, discussions and posts in a group: associations, not causes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from peerwell.arrays import Floats
from peerwell.hazards import (
    HazardConfig,
    HazardFit,
    NotEstimable,
    Panel,
    detrend,
    fit_hazards,
    select_features,
)
from peerwell.stats.small_counts import Remark
from peerwell.vitality.events import Events, Kind, Tenure
from peerwell.vitality.features import FEATURES, event_words, group_features

SELECTED = 8
MIN_GROUPS, MIN_EVENTS = 10, 100

_OUTCOMES: tuple[tuple[Kind, Tenure | None], ...] = (
    ("posts", None),
    ("posts", "young"),
    ("posts", "middle"),
    ("posts", "old"),
    ("discussions", None),
    ("joins", "young"),
    ("joins", "middle"),
    ("joins", "old"),
)
_EXPLAINED = (event_words("posts", None), event_words("joins", "young"))
_MOST_DIRECTIONS = 40
_EVENTS_PER_DIRECTION, _GROUPS_PER_DIRECTION = 20, 2
_HELD_VARIANCE = 0.8  # a feature gets a risk only if the fitted directions hold this much of it
_CLUSTER_CORRELATION = 0.7
_MAJORITY = 0.6  # of the groups, which one must be above or below to stand out
_SENTENCES = 3
_NAMES = tuple(feature.name for feature in FEATURES)
_COLUMNS = {name: column for column, name in enumerate(_NAMES)}


@dataclass(frozen=True)
class Risk:
    """The ratio of event rates when a feature is one SD higher, with its 95% interval."""

    event: str  # in plain words, such as "posts by newcomers"
    feature: str
    label: str
    cluster: int  # the same for features that move together
    ratio: float
    low: float
    high: float


@dataclass(frozen=True)
class Selected(Risk):
    """A risk that is conditional on the features of the earlier steps."""

    scope: Literal["shared", "own"]  # chosen for all event types together, or for this one
    step: int  # from 1


@dataclass(frozen=True, eq=False)
class GroupModel:
    obstacle: Remark = field(default_factory=Remark)  # why there is no model
    remarks: tuple[Remark, ...] = ()  # what was left out, and what to be wary of
    risks: tuple[Risk, ...] = ()
    selected: tuple[Selected, ...] = ()
    groups: tuple[str, ...] = ()  # those that were modelled
    present: Floats = field(default_factory=lambda: np.zeros(0))  # groups x features, detrended

    @property
    def problem(self) -> str:
        return self.obstacle.written()

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(remark.written() for remark in self.remarks)

    def explain(self, group: str) -> tuple[list[str], list[str]]:
        """Strengths and weaknesses: where the group stands out on a feature that clearly tells."""
        found: tuple[list[str], list[str]] = [], []
        used: set[object] = set()
        for risk, higher in self._traits(group):
            marks = {risk.cluster, FEATURES[_COLUMNS[risk.feature]].measure}
            sentences = found[higher != (risk.ratio > 1)]
            if used.isdisjoint(marks) and len(sentences) < _SENTENCES:
                used.update(marks)
                sentences.append(_sentence(risk, higher))
        return found

    def _traits(self, group: str) -> list[tuple[Risk, bool]]:
        """Each with whether the group is above the others on it, weightiest first."""
        if group not in self.groups:
            return []
        own = self.present[self.groups.index(group)]
        above, below = (own > self.present).mean(axis=0), (own < self.present).mean(axis=0)
        traits = []
        for risk in self.risks:
            column = _COLUMNS[risk.feature]
            clear = risk.event in _EXPLAINED and not risk.low <= 1 <= risk.high
            stands_out = (above if own[column] > 0 else below)[column] >= _MAJORITY
            if clear and stands_out and not FEATURES[column].borrowed:
                traits.append((abs(own[column] * np.log(risk.ratio)), risk, bool(own[column] > 0)))
        return [trait[1:] for trait in sorted(traits, key=lambda trait: -trait[0])]


def fit_group_model(events: Events) -> GroupModel:
    """One fit for each event type that has enough events. It never raises for want of data."""
    if len(events.groups) < MIN_GROUPS:
        needs = f"The model compares groups with one another, so it needs {MIN_GROUPS} with posts."
        return GroupModel(Remark(f"{needs} This community has %s.", (len(events.groups),)))
    features = group_features(events)
    # A group's first week has a post by definition, so it is at risk from the second.
    step, place = np.nonzero(features.weeks[:, None] > events.first_week[features.rows])
    row, week = features.rows[place], features.weeks[step]
    panel = detrend(Panel(features.values[step, place], np.zeros(len(row)), row, week, _NAMES))
    notes = list(map(Remark, _left_out(events, len(features.rows), len(features.weeks))))
    del features
    past = week < len(events.weeks)
    fits, failures = {}, {}
    for kind, tenure in _OUTCOMES:
        if kind == "discussions" and not events.has_threads:
            continue
        counts = np.zeros(len(row))
        counts[past] = events.counts(kind, tenure)[row[past], week[past]]
        try:
            fits[event_words(kind, tenure)] = _fit(replace(panel, counts=counts))
        except NotEstimable as error:
            failures[event_words(kind, tenure)] = error.remark
    if not fits:
        return GroupModel(failures["posts"].after("The model cannot be fitted to these posts."))
    notes += [why.after(f"No model of {event}.") for event, why in failures.items()]
    warnings = next(iter(fits.values()))[0].warnings
    notes += [Remark(note) for note in warnings if "directions" not in note]
    return GroupModel(
        Remark(),
        tuple(notes),
        *_effects(fits, _clusters(panel.features)),
        groups=tuple(events.groups[index] for index in row[~past]),
        present=panel.features[~past],
    )


def _left_out(events: Events, groups: int, weeks: int) -> Iterator[str]:
    if groups < len(events.groups):
        yield f"The model covers the {groups:,} groups with most posts, of {len(events.groups):,}."
    if weeks < len(events.weeks):
        yield f"The model covers the last {weeks - 1:,} weeks, of {len(events.weeks):,}."


def _fit(panel: Panel) -> tuple[HazardFit, int]:
    """The fit and its rank, which is as high as the events and groups can bear."""
    events, groups = int(panel.counts.sum()), len(np.unique(panel.units[panel.counts > 0]))
    if events < MIN_EVENTS or groups < MIN_GROUPS:
        needs = f"It needs {MIN_EVENTS} events in {MIN_GROUPS} groups after their first week"
        raise NotEstimable(f"{needs}, and has %s in %s.", events, groups)
    rank = min(_MOST_DIRECTIONS, events // _EVENTS_PER_DIRECTION, groups // _GROUPS_PER_DIRECTION)
    try:
        return fit_hazards(panel, HazardConfig(rank)), rank
    except NotEstimable:
        raise NotEstimable(
            "The groups differ too little, or too neatly, for an effect to be estimated."
        ) from None


def _clusters(features: Floats) -> list[int]:
    """Complete linkage, so that every two features of a cluster are well correlated."""
    products = features.T @ features  # the columns are centred
    spreads = np.sqrt(np.diag(products)).clip(min=1e-12)
    distances = (1 - np.abs(products / np.outer(spreads, spreads))).clip(min=0)
    tree = linkage(distances[np.triu_indices(len(spreads), 1)], "complete")
    return list(map(int, fcluster(tree, 1 - _CLUSTER_CORRELATION, "distance")))


def _effects(
    fits: Mapping[str, tuple[HazardFit, int]], clusters: Sequence[int]
) -> tuple[tuple[Risk, ...], tuple[Selected, ...]]:
    def risk(event: str, name: str, given: Sequence[str] = ()) -> Risk:
        effect, column = fits[event][0].conditional_risk(name, given), _COLUMNS[name]
        label = FEATURES[column].label
        return Risk(event, name, label, clusters[column], effect.ratio, effect.low, effect.high)

    def steps(event: str, names: list[str], scope: Literal["shared", "own"]) -> Iterator[Selected]:
        for step, name in enumerate(names):
            yield Selected(**vars(risk(event, name, names[:step])), scope=scope, step=step + 1)

    shared = select_features([fit for fit, _ in fits.values()], SELECTED)
    risks: list[Risk] = []
    selected: list[Selected] = []
    for event, (fit, rank) in fits.items():
        risks += [risk(event, name) for name in _held(fit, rank)]
        selected += steps(event, shared, "shared")
        selected += steps(event, select_features(fit, SELECTED), "own")
    return tuple(risks), tuple(selected)


def _held(fit: HazardFit, rank: int) -> list[str]:
    """The others' risks would mostly be those of the features that they resemble."""
    variances, directions = np.linalg.eigh(fit.correlations)
    held = directions[:, -rank:] ** 2 @ variances[-rank:]
    return [name for name, share in zip(fit.names, held, strict=True) if share >= _HELD_VARIANCE]


def _sentence(risk: Risk, higher: bool) -> str:
    feature = FEATURES[_COLUMNS[risk.feature]]
    amount = (("had fewer", "had more"), ("a smaller", "a larger"))[feature.share][higher]
    outcome = "more" if higher == (risk.ratio > 1) else "fewer"
    return (
        f"It has {amount} {feature.words} than most groups, "
        f"which tends to go with {outcome} {risk.event} in the week after."
    )
