"""A Vega-Lite chart, drawn without a browser or a network, for a notebook or a paper."""

import base64
import html
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from peerwell.errors import MissingExtraError
from peerwell.exhibits.markup import printable, to_html
from peerwell.exhibits.saving import save_as
from peerwell.files import Location
from peerwell.frames import notebook_module

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
_PRINT = {
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",  # the first comes with the renderer
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 11,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "gridColor": "#e8e8e8",
        "domainColor": "#444",
        "tickColor": "#444",
        "labelLimit": 420,
    },
    "legend": {"labelFontSize": 11, "titleFontWeight": "normal", "labelLimit": 260},
    "header": {"labelFontSize": 12},
    "title": {"fontSize": 12, "anchor": "start"},
    "range": {"category": COLOURS},
    "mark": {"color": COLOURS[0]},
    "circle": {"size": 45},
    "rule": {"color": COLOURS[0]},
}
_COMPOUND = {"facet", "hconcat", "vconcat", "concat", "repeat"}


@dataclass(frozen=True, eq=False, repr=False)
class Figure:
    """`spec` is Vega-Lite with its data inline, as the site's pages use.

    The title and note are its caption: a saved file has neither, since a paper sets its own.
    """

    title: str
    spec: Mapping[str, Any]
    note: str = ""

    def to_json(self) -> str:
        """The whole specification, to change in any Vega-Lite editor."""
        size = {} if _COMPOUND & set(self.spec) else {"width": 400, "height": 240}
        return json.dumps(_plain({"config": _PRINT, **size, **self.spec}), ensure_ascii=False)

    def to_svg(self) -> str:
        # With no address allowed, a specification cannot make the renderer fetch anything.
        return str(_renderer().vegalite_to_svg(self.to_json(), allowed_base_urls=[]))

    def to_pdf(self) -> bytes:
        return bytes(_renderer().svg_to_pdf(self.to_svg()))

    def to_png(self) -> bytes:
        return bytes(_renderer().svg_to_png(self.to_svg(), ppi=300))

    def save(self, path: Location) -> Path:
        """As .svg, .pdf, .png or .json, by the name's ending."""
        return save_as(
            path,
            {".svg": self.to_svg, ".pdf": self.to_pdf, ".png": self.to_png, ".json": self.to_json},
        )

    def _repr_html_(self) -> str:
        """As an image, which runs nothing, and so shows in a notebook that is not trusted."""
        try:
            source = (
                "data:image/svg+xml;base64," + base64.b64encode(self.to_svg().encode()).decode()
            )
            image = f'<img alt="{html.escape(self.title)}" src="{source}" style="max-width:100%">'
        except MissingExtraError as error:
            image = f"<p>{to_html(str(error))}</p>"
        note = f"<p><small>{to_html(self.note)}</small></p>" if self.note else ""
        return f"<p><b>{to_html(self.title)}</b></p>{image}{note}"

    def __repr__(self) -> str:
        return f"<Figure: {self.title}>"


def _renderer() -> Any:
    return notebook_module("vl_convert", "Drawing a figure")


def _plain(value: Any) -> Any:
    """What JSON and SVG can hold."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat()
    return _plain(value.tolist()) if hasattr(value, "tolist") else value
