"""The three charts that most reports need, from the columns of a frame.

`low` and `high` name an interval's columns, `by` a column to colour by, and `format` is that of
the value's axis, such as ".0%". For any other chart, give `Figure` a specification.
"""

from typing import TYPE_CHECKING, Any

from peerwell.exhibits.figures import COLOURS, Figure

if TYPE_CHECKING:
    import polars as pl


def intervals(
    title: str,
    frame: "pl.DataFrame",
    label: str,
    value: str,
    low: str | None = None,
    high: str | None = None,
    *,
    by: str | None = None,
    axis: str | None = None,
    format: str | None = None,
    reference: float | None = None,
    log: bool = False,
    colours: dict[str, str] | None = None,
    note: str = "",
) -> Figure:
    """A dot and its interval for each label, in the frame's order, and a line at `reference`.

    The interval is by default in VALUE_low and VALUE_high, or else in low and high.
    """
    prefix = f"{value}_" if f"{value}_low" in frame.columns else ""
    low, high = low or f"{prefix}low", high or f"{prefix}high"
    scale = {"nice": False, "padding": 10, **({"type": "log"} if log else {"zero": False})}
    across = _measure(axis or value, format) | {"scale": scale}
    shared = _down(frame, by)
    if colours:
        shared["color"]["scale"] = {"domain": list(colours), "range": list(colours.values())}
    layers: list[dict[str, Any]] = [
        {"mark": "rule", "encoding": shared | {"x": across | _LOW, "x2": _HIGH}},
        {"mark": {"type": "circle", "opacity": 1}, "encoding": shared | {"x": across}},
    ]
    if reference is not None:
        mark = {"type": "rule", "color": "#777", "strokeDash": [4, 3]}
        at = {"x": {"datum": reference, "type": "quantitative"}}
        layers.insert(0, {"data": {"values": [{}]}, "mark": mark, "encoding": at})
    data = _data(frame, label=label, value=value, low=low, high=high, by=by)
    return Figure(
        title, {"data": data, "height": {"step": 12 if by else 22}, "layer": layers}, note
    )


def bars(
    title: str,
    frame: "pl.DataFrame",
    label: str,
    value: str,
    *,
    by: str | None = None,
    axis: str | None = None,
    format: str | None = None,
    note: str = "",
) -> Figure:
    """A level bar for each label, in the frame's order."""
    spec = {
        "data": _data(frame, label=label, value=value, by=by),
        "height": {"step": 12 if by else 20},
        "mark": "bar",
        "encoding": _down(frame, by) | {"x": _measure(axis or value, format)},
    }
    return Figure(title, spec, note)


def lines(
    title: str,
    frame: "pl.DataFrame",
    across: str,
    value: str,
    low: str | None = None,
    high: str | None = None,
    *,
    by: str | None = None,
    axis: str | None = None,
    format: str | None = None,
    note: str = "",
) -> Figure:
    """Lines over dates, numbers or ordered names, with any interval as a band. Null is a gap."""
    kind = frame.schema[across]
    x: dict[str, Any] = {"field": "label", "title": across.replace("_", " ").capitalize()}
    if kind.is_temporal():
        x |= {"type": "temporal", "scale": {"type": "utc"}, "axis": {"tickCount": 6}}
    elif kind.is_numeric():
        whole = {"axis": {"tickMinStep": 1, "format": "d"}} if kind.is_integer() else {}
        x |= {"type": "quantitative", "scale": {"zero": False}, **whole}
    else:
        x |= {"type": "ordinal", "sort": None, "axis": {"labelAngle": 0, "labelOverlap": True}}
    up = _measure(axis or value, format)
    dots = frame[across].n_unique() <= 40 or frame[value].has_nulls()  # or a lone value is lost
    layers = [{"mark": {"type": "line", "point": dots}, "encoding": {"y": up}}]
    if low and high:
        band = {"type": "area", "opacity": 0.15}
        layers.insert(0, {"mark": band, "encoding": {"y": up | _LOW, "y2": _HIGH}})
    data = _data(frame, label=across, value=value, low=low, high=high, by=by)
    spec = {"data": data, "encoding": {"x": x, **_colour(frame, by)}, "layer": layers}
    return Figure(title, spec, note)


_LOW, _HIGH = {"field": "low"}, {"field": "high"}


def _data(frame: "pl.DataFrame", **columns: str | None) -> dict[str, Any]:
    """Only the columns drawn, under fixed names: Vega-Lite reads a dot in a name as a path."""
    drawn = frame.select(**{name: frame[column] for name, column in columns.items() if column})
    return {"values": drawn.to_dicts()}


def _measure(title: str, format: str | None) -> dict[str, Any]:
    axis = {"tickCount": 5, **({"format": format} if format else {})}
    if format and format.startswith("+"):
        axis["labelExpr"] = "datum.value == 0 ? '0' : datum.label"
    title = title.replace("_", " ").capitalize() if title.islower() else title
    return {"field": "value", "type": "quantitative", "title": title, "axis": axis}


def _down(frame: "pl.DataFrame", by: str | None) -> dict[str, Any]:
    down = {"y": {"field": "label", "type": "nominal", "title": None, "sort": None}}
    return down | ({"yOffset": {"field": "by", "sort": None}, **_colour(frame, by)} if by else {})


def _colour(frame: "pl.DataFrame", by: str | None) -> dict[str, Any]:
    if by is None:
        return {}
    names = frame[by].unique(maintain_order=True).to_list()
    scale = {"domain": names, **({"scheme": "tableau20"} if len(names) > len(COLOURS) else {})}
    legend = {"symbolOpacity": 1}
    colour = {"field": "by", "type": "nominal", "title": None, "scale": scale, "legend": legend}
    return {"color": colour}
