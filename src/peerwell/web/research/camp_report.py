"""The camp report as one HTML file that opens without a server or a network."""

from typing import Any

from peerwell.research.camps import CampReport, Missing
from peerwell.research.camps.engagement import Volume
from peerwell.research.camps.pictures import Picture
from peerwell.research.camps.sections import networks, period_names, sections
from peerwell.stats.small_counts import FEWEST
from peerwell.web.offline import offline_page, static_text

_COLOURS = ["#c8611a", "#1f6fb2"]  # told apart with any kind of colour vision

Spec = dict[str, Any]


def camp_report(report: CampReport, invented: bool = False) -> str:
    """Only what `sections` and the charts let through reaches the page."""
    pictures = [
        (name, _network_chart(found.picture, report.camps), found.picture.sampled)
        if isinstance(found.picture, Picture)
        else (name, found.picture, False)
        for name, found in networks(report)
        if not isinstance(found, Missing)
    ]
    volume = report.volume
    return offline_page(
        "research/camp_report.html",
        camps=report.camps,
        invented=invented,
        sections=sections(report),
        volume=None if isinstance(volume, Missing) else _volume_chart(volume, report.camps),
        pictures=pictures,
        style=static_text("base.css"),
    )


def _by_camp(camps: tuple[str, str]) -> Spec:
    camp = {"field": "camp", "type": "nominal", "title": None}
    return {
        "color": camp | {"scale": {"domain": camps, "range": _COLOURS}},
        "shape": camp | {"scale": {"domain": camps, "range": ["circle", "square"]}},
    }


def _volume_chart(volume: Volume, camps: tuple[str, str]) -> Spec:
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


def _network_chart(picture: Picture, camps: tuple[str, str]) -> Spec:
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
