"""The vitality charts. Each is drawn from a table alone, so what a table hides no chart holds."""

from dataclasses import dataclass
from math import log
from typing import Any

from peerwell.stats.small_counts import HIDDEN
from peerwell.vitality.cohorts import BANDS
from peerwell.vitality.tables import Table
from peerwell.web.charts import Chart

_COLOURS = ["#1c6b66", "#c47a12", "#4a6fb5", "#9b2c2c", "#7d8b8b", "#7a4d9b"]
_SHARE = {"type": "quantitative", "title": None, "axis": {"format": ".0%", "tickCount": 4}}
_PERIOD = {
    "field": "period",
    "type": "ordinal",
    "title": None,
    "axis": {"labelAngle": 0, "labelOverlap": "parity", "labelSeparation": 12},
}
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
    charts = {}
    for name, draw in _DRAWINGS.items():
        table = tables[name]
        spec = draw(table)
        if spec["data"]["values"]:
            charts[name] = Chart(table.title, spec, table.headings, table.written())
    return charts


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


def _tenure(table: Table) -> dict[str, Any]:
    values = [row for row in table.records() if row["posts"] != HIDDEN]
    encoding = {
        "x": _PERIOD,
        "y": {"field": "posts", "type": "quantitative", "title": None, "axis": {"tickCount": 4}},
        "color": _colour("tenure", list(BANDS.values())),
    }
    mark = {"type": "bar", "tooltip": True, "cornerRadiusEnd": 0}
    return {"data": {"values": values}, "mark": mark, "encoding": encoding}


def _retention(table: Table) -> dict[str, Any]:
    """A hidden point leaves a gap in its line."""
    rows = table.records()
    names = list(dict.fromkeys(row["members"] for row in rows if row["share"] != HIDDEN))
    values = [
        {key: None if cell == HIDDEN else cell for key, cell in row.items()}
        for row in rows
        if row["members"] in names
    ]
    across = {"field": "from_week", "type": "quantitative", "title": "Weeks after the first post"}
    band = {
        "mark": {"type": "area", "opacity": 0.1},
        "encoding": {"y": {"field": "low", **_SHARE}, "y2": {"field": "high"}},
    }
    line = {
        "mark": {"type": "line", "point": True, "tooltip": True},
        "encoding": {"y": {"field": "share", **_SHARE}},
    }
    encoding = {
        "x": across | {"axis": {"grid": False, "titleFontWeight": 400, "tickMinStep": 1}},
        "color": _colour("members", names),
    }
    return {"data": {"values": values}, "encoding": encoding, "layer": [band, line]}


def _likeness(table: Table) -> dict[str, Any]:
    lines = {"overlap": "Members in common", "by_chance": "Expected by chance"}
    values = [
        {"period": row["period"], "line": name, "share": row[column]}
        for row in table.records()
        for column, name in lines.items()
        if row[column] != HIDDEN
    ]
    encoding = {
        "x": _PERIOD,
        "y": {"field": "share", **_SHARE},
        "color": _colour("line", list(lines.values())),
    }
    mark = {"type": "line", "point": True, "tooltip": True}
    return {"data": {"values": values}, "mark": mark, "encoding": encoding}


def _colour(field: str, names: list[str]) -> dict[str, Any]:
    return {
        "field": field,
        "type": "nominal",
        "title": None,
        "scale": {"domain": names, "range": _COLOURS},
        "legend": {"orient": "top", "columns": 3, "labelFontSize": 12, "symbolOpacity": 1},
    }


_DRAWINGS = {
    "tenure": _tenure,
    "likeness": _likeness,
    "cohorts": _retention,
    "first-answer": _retention,
}
