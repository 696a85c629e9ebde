"""The vitality charts, for page and paper. What a table hides, no chart of it holds."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from peerwell.exhibits import Exhibits, Figure, Manifest, intervals
from peerwell.stats.small_counts import HIDDEN
from peerwell.vitality.cohorts import BANDS
from peerwell.vitality.showing.tables import Table

_FORECASTS_DRAWN = 20
_COLOURS = ["#1c6b66", "#c47a12", "#4a6fb5", "#9b2c2c", "#7d8b8b", "#7a4d9b"]
_SHARE = {
    "type": "quantitative",
    "title": "Share of members",
    "axis": {"format": ".0%", "tickCount": 4},
}
_PERIOD = {
    "field": "period",
    "type": "ordinal",
    "title": None,
    "axis": {"labelAngle": 0, "labelOverlap": "parity", "labelSeparation": 12},
}


def drawings(tables: Mapping[str, Table]) -> dict[str, dict[str, Any]]:
    """Vega-Lite, for each of the community's tables that has something to draw."""
    specs = {name: draw(tables[name]) for name, draw in _DRAWINGS.items()}
    return {name: spec for name, spec in specs.items() if spec["data"]["values"]}


def vitality_exhibits(
    tables: Mapping[str, Table], notes: list[str], manifest: Manifest
) -> Exhibits:
    shown = {name: table.exhibit() for name, table in tables.items() if table.rows}
    figures = {name: Figure(tables[name].title, spec) for name, spec in drawings(tables).items()}
    if "groups" in shown and len(known := shown["groups"].frame.drop_nulls("forecast_low")):
        busiest = known.sort("forecast", descending=True, maintain_order=True).head(
            _FORECASTS_DRAWN
        )
        axis = "Posts in the next four weeks (80% interval)"
        figures["groups"] = intervals("The busiest groups", busiest, "group", "forecast", axis=axis)
    if "selected" in shown:
        figures["selected"] = intervals(
            "The features selected for all events",
            shown["selected"].frame.filter(pl.col("scope") == "shared"),
            "label",
            "ratio",
            by="event",
            axis="Rate ratio for one SD more (95% interval)",
            reference=1,
            log=True,
            note="Each is conditional on those above it. They are associations, not causes.",
        )
    return Exhibits("Group vitality", shown, figures, notes, manifest)


def _tenure(table: Table) -> dict[str, Any]:
    values = [row for row in table.records() if row["posts"] != HIDDEN]
    encoding = {
        "x": _PERIOD,
        "y": {"field": "posts", "type": "quantitative", "title": "Posts", "axis": {"tickCount": 4}},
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
