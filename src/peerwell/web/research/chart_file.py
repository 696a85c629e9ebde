"""Line charts as one HTML file that opens without a server or a network."""

from collections.abc import Mapping, Sequence
from typing import Any

from peerwell.web.offline import offline_page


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
    return offline_page("research/chart_file.html", title=title, charts=charts)
