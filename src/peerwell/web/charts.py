"""Charts as Vega-Lite specifications, each with the same figures as a table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from peerwell.stats.metrics import Estimate
from peerwell.vitality.overview import Period, Unit
from peerwell.vitality.shares import Share

_PERIOD_FORMATS = {"week": "%d %b %Y", "month": "%b %Y", "year": "%Y"}
_PERIOD_HEADINGS = {"week": "Week from", "month": "Month", "year": "Year"}
_SHARE_HEADINGS = ("Share", "95% interval", "Too recent")
_INCOMPLETE = {"condition": {"test": "datum.incomplete", "value": 0.35}, "value": 1}
_SHARE_AXIS = {
    "type": "quantitative",
    "title": None,
    "scale": {"domain": [0, 1]},
    "axis": {"format": ".0%", "tickCount": 4},
}


@dataclass(frozen=True)
class Chart:
    title: str
    spec: dict[str, Any]
    headings: list[str]
    rows: list[list[str]]


def counts_over_time(title: str, counts: Mapping[Period, int], unit: Unit) -> Chart:
    """Bars, pale where the period is partial."""
    values = [
        {"label": _name(period, unit), "value": count, "incomplete": period.partial}
        for period, count in counts.items()
    ]
    rows = [[_row_name(period, unit), f"{count:,}"] for period, count in counts.items()]
    axis = {"tickCount": 4, "tickMinStep": 1, "format": ",d"}
    bars = {
        "mark": "bar",
        "encoding": {
            "y": {"field": "value", "type": "quantitative", "title": None, "axis": axis},
            "opacity": _INCOMPLETE,
        },
    }
    return _chart(title, values, [bars], [_PERIOD_HEADINGS[unit], title], rows)


def shares_over_time(title: str, shares: Mapping[Period, Share], unit: Unit, noun: str) -> Chart:
    """Dots with their intervals, pale where the period is partial or some are yet to count."""
    values = [
        _share_value(_name(period, unit), share, period.partial or share.too_recent > 0)
        for period, share in shares.items()
    ]
    rows = [[_row_name(period, unit), *_share_cells(share)] for period, share in shares.items()]
    return _share_chart(title, values, [_PERIOD_HEADINGS[unit], noun, *_SHARE_HEADINGS], rows)


def shares_by_limit(title: str, shares: Mapping[str, Share], noun: str) -> Chart:
    values = [_share_value(limit, share, incomplete=False) for limit, share in shares.items()]
    rows = [[limit, *_share_cells(share)] for limit, share in shares.items()]
    return _share_chart(title, values, ["Within", noun, *_SHARE_HEADINGS], rows)


def rates_over_time(title: str, rates: Mapping[str, Estimate | None]) -> Chart:
    """Dots with their intervals, and a gap where a rate is hidden."""
    values = [
        {"label": label, **(rate._asdict() if rate else dict.fromkeys(Estimate._fields))}
        for label, rate in rates.items()
    ]
    rows = [
        [label, f"{rate.value:.0%}", f"{rate.low:.0%}–{rate.high:.0%}"]
        if rate
        else [label, "hidden", "–"]
        for label, rate in rates.items()
    ]
    return _share_chart(title, values, ["From", "Share", "95% interval"], rows)


def _share_chart(
    title: str, values: list[dict[str, Any]], headings: list[str], rows: list[list[str]]
) -> Chart:
    intervals = {
        "mark": "rule",
        "encoding": {"y": {"field": "low", **_SHARE_AXIS}, "y2": {"field": "high"}},
    }
    dots = {
        "mark": "circle",
        "encoding": {"y": {"field": "value", **_SHARE_AXIS}, "opacity": _INCOMPLETE},
    }
    return _chart(title, values, [intervals, dots], headings, rows)


def _chart(
    title: str,
    values: list[dict[str, Any]],
    layers: list[dict[str, Any]],
    headings: list[str],
    rows: list[list[str]],
) -> Chart:
    """A tooltip repeats its row of the table. Size and colour are set in static/charts.js."""
    for value, (name, *cells) in zip(values, rows, strict=True):
        details = (f"{heading}: {cell}" for heading, cell in zip(headings[1:], cells, strict=True))
        value["tip"] = "\n".join([name, *details])
    across = {
        "field": "label",
        "type": "ordinal",
        "title": None,
        "scale": {"domain": [value["label"] for value in values]},  # empty periods keep a place
        "axis": {"labelAngle": 0, "labelOverlap": "parity", "labelSeparation": 12},
    }
    encoding = {"x": across, "tooltip": {"field": "tip"}}
    spec = {"data": {"values": values}, "encoding": encoding, "layer": layers}
    return Chart(title, spec, headings, rows)


def _share_value(label: str, share: Share, incomplete: bool) -> dict[str, Any]:
    low, high = share.interval if share.of else (None, None)
    return {
        "label": label,
        "value": share.value,
        "low": low,
        "high": high,
        "incomplete": incomplete,
    }


def _share_cells(share: Share) -> list[str]:
    if share.value is None:
        return ["none to count", "–", "–", f"{share.too_recent:,}"]
    low, high = share.interval
    counted = f"{share.count:,} of {share.of:,}"
    return [counted, f"{share.value:.0%}", f"{low:.0%}–{high:.0%}", f"{share.too_recent:,}"]


def _name(period: Period, unit: Unit) -> str:
    return period.start.strftime(_PERIOD_FORMATS[unit]).lstrip("0")


def _row_name(period: Period, unit: Unit) -> str:
    return _name(period, unit) + (" (partial)" if period.partial else "")
