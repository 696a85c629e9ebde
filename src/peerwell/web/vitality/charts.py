"""The vitality page's charts, and its forest plot."""

from dataclasses import dataclass
from math import log
from typing import Any

from peerwell.vitality.showing.figures import drawings
from peerwell.vitality.showing.tables import Table
from peerwell.web.charts import Chart

_FOREST_CLUSTERS = 8
_FOREST_FEATURES = 3  # of each cluster
_FOREST_REACH = 8  # the scale stops at this ratio and its inverse


@dataclass(frozen=True)
class Branch:
    """A row of a forest plot. `places` are those of the ratio and its interval, from 0 to 100."""

    label: str
    ratio: float
    low: float
    high: float
    places: list[float]


def community_charts(tables: dict[str, Table]) -> dict[str, Chart]:
    """A chart for each of the community's tables that has something to draw."""
    return {
        name: Chart(tables[name].title, spec, tables[name].headings, tables[name].written())
        for name, spec in drawings(tables).items()
    }


def forest(risks: Table) -> dict[str, list[list[Branch]]]:
    """For each event, the clusters of correlated features whose link to it is surest."""
    records = risks.records()
    events: dict[str, dict[int, list[dict[str, Any]]]] = {risk["event"]: {} for risk in records}
    for risk in sorted(records, key=_sureness, reverse=True):
        events[risk["event"]].setdefault(risk["cluster"], []).append(risk)
    return {
        event: _branches(
            [cluster[:_FOREST_FEATURES] for cluster in clusters.values()][:_FOREST_CLUSTERS]
        )
        for event, clusters in events.items()
    }


def _sureness(risk: dict[str, Any]) -> float:
    """How far the interval stays from 1."""
    return float(max(risk["low"], 1 / max(risk["high"], 1e-9)))


def _branches(clusters: list[list[dict[str, Any]]]) -> list[list[Branch]]:
    def ends(risk: dict[str, Any]) -> list[float]:
        ratios = risk["ratio"], risk["low"], risk["high"]
        return [log(min(max(ratio, 1 / _FOREST_REACH), _FOREST_REACH)) for ratio in ratios]

    reach = max(abs(end) for cluster in clusters for risk in cluster for end in ends(risk)) or 1
    return [
        [
            Branch(
                risk["label"],
                risk["ratio"],
                risk["low"],
                risk["high"],
                places=[round(50 + 47 * end / reach, 1) for end in ends(risk)],
            )
            for risk in cluster
        ]
        for cluster in clusters
    ]
