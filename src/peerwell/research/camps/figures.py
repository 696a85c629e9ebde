"""The camps' charts, for page and paper, and the report's parts for a notebook."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from peerwell import exhibits
from peerwell.exhibits import Exhibits, Figure, intervals
from peerwell.frames import records_frame
from peerwell.research.camps.analysis import CampReport
from peerwell.research.camps.engagement import Volume
from peerwell.research.camps.pictures import Picture
from peerwell.research.camps.sections import Table, networks, period_names, sections
from peerwell.research.camps.statistics import Missing
from peerwell.stats.small_counts import FEWEST

_COLOURS = ["#c8611a", "#1f6fb2"]  # told apart with any kind of colour vision

Spec = dict[str, Any]


def camp_exhibits(report: CampReport) -> Exhibits:
    """The tables are those of `sections`, in words, since that is where small counts are hidden."""
    tables, notes = {}, []
    for name, (title, blocks) in sections(report).items():
        said = [f"Not available. {it.missing}" if isinstance(it, Missing) else it for it in blocks]
        note = " ".join(block for block in said if isinstance(block, str))
        if table := next((block for block in blocks if isinstance(block, Table)), None):
            tables[name] = exhibits.Table(title, _frame(table), note)
        else:
            notes.append(f"{title} {note}")
    title = f"Two camps: {' and '.join(report.camps)}"
    return Exhibits(title, tables, dict(_figures(report)), notes, report.manifest)


def _frame(table: Table) -> pl.DataFrame:
    names = table.headings  # a camp may be called the same as a column
    unique = [f"{name} ({n + 1})" if name in names[:n] else name for n, name in enumerate(names)]
    return pl.DataFrame(table.rows, unique, orient="row")


def _figures(report: CampReport) -> Iterator[tuple[str, Figure]]:
    if not isinstance(report.volume, Missing):
        spec = volume_chart(report.volume, report.camps) | {"width": 460}
        yield "volume", Figure("Each camp's posts", spec, "A gap is a count under five.")
    for number, (name, found) in enumerate(networks(report), 1):
        if not isinstance(found, Missing) and isinstance(found.picture, Picture):
            title = f"The network of {name}" + " (part of it)" * found.picture.sampled
            yield f"network-{number}", Figure(title, network_chart(found.picture, report.camps))
    changes = [
        records_frame(fit.covariates).with_columns(camp=pl.lit(camp))
        for camp, fit in zip(report.camps, report.hazards, strict=True)
        if not isinstance(fit, Missing)
    ]
    if changes:
        axis = "Ratio of the rates of posting, for one SD more (95% interval)"
        ratios = pl.concat(changes, how="vertical_relaxed").with_columns(pl.col("^change.*$") + 1)
        figure = intervals(
            "What goes with posting more?",
            ratios,
            "name",
            "change",
            by="camp",
            axis=axis,
            log=True,
            reference=1,
            colours=dict(zip(report.camps, _COLOURS, strict=True)),
        )
        yield "hazards", figure


def _by_camp(camps: tuple[str, str]) -> Spec:
    camp = {"field": "camp", "type": "nominal", "title": None}
    return {
        "color": camp | {"scale": {"domain": camps, "range": _COLOURS}},
        "shape": camp | {"scale": {"domain": camps, "range": ["circle", "square"]}},
    }


def volume_chart(volume: Volume, camps: tuple[str, str]) -> Spec:
    """A line has a gap where its count is hidden."""
    names = period_names(volume)
    values = [
        {"camp": camp, "period": period, "posts": count if count >= FEWEST else None}
        for camp, counts in zip(camps, volume.posts, strict=True)
        for period, count in zip(names, counts, strict=True)
    ]
    across = {"scale": {"domain": names}, "axis": {"labelAngle": 0, "labelOverlap": "parity"}}
    title = "Relevant posts" if volume.relevant_only else "Posts"
    return {
        "width": 860,
        "height": 240,
        "data": {"values": values},
        "mark": {"type": "line", "point": True},
        "encoding": {
            "x": {"field": "period", "type": "ordinal", "title": None, **across},
            "y": {"field": "posts", "type": "quantitative", "title": title},
            "color": _by_camp(camps)["color"],
        },
    }


def network_chart(picture: Picture, camps: tuple[str, str]) -> Spec:
    dots = [{"x": x, "y": y, "camp": camps[camp]} for x, y, camp in picture.dots]
    lines = [
        {"x": dots[a]["x"], "y": dots[a]["y"], "x2": dots[b]["x"], "y2": dots[b]["y"]}
        for a, b in picture.lines
    ]
    scale = {"domain": [-0.03, 1.03], "nice": False}
    return {
        "width": 320,
        "height": 300,
        "encoding": {
            axis: {"field": axis, "type": "quantitative", "axis": None, "scale": scale}
            for axis in "xy"
        },
        "layer": [
            {
                "data": {"values": lines},
                "mark": {"type": "rule", "color": "#556566", "opacity": 0.18, "aria": False},
                "encoding": {"x2": {"field": "x2"}, "y2": {"field": "y2"}},
            },
            {
                "data": {"values": dots},
                "mark": {"type": "point", "filled": True, "size": 45, "opacity": 1, "aria": False},
                "encoding": _by_camp(camps),
            },
        ],
    }
