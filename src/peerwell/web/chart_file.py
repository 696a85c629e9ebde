"""Line charts as one HTML file that opens without a server or a network."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

_VENDOR = Path(__file__).parent / "static" / "vendor"


def line_chart(
    title: str, across: str, up: str, lines: Mapping[str, Mapping[Any, float]]
) -> dict[str, Any]:
    """A Vega-Lite specification, for figures between 0 and 1."""
    values = [{"line": name, "x": x, "y": y} for name in lines for x, y in lines[name].items()]
    return {
        "title": title,
        "width": 420,
        "height": 320,
        "data": {"values": values},
        "mark": {"type": "line", "point": True, "tooltip": True},
        "encoding": {
            "x": {"field": "x", "type": "quantitative", "title": across},
            "y": {"field": "y", "type": "quantitative", "title": up, "scale": {"domain": [0, 1]}},
            "color": {"field": "line", "type": "nominal", "title": None, "sort": list(lines)},
        },
    }


def chart_file(title: str, charts: Sequence[dict[str, Any]]) -> str:
    scripts = [next(_VENDOR.glob(name)) for name in ("vega-[0-9]*.js", "vega-lite-*.js")]
    environment = Environment(loader=PackageLoader("peerwell.web"), autoescape=True)
    return environment.get_template("chart_file.html").render(
        title=title, charts=charts, scripts=[path.read_text("utf-8") for path in scripts]
    )
