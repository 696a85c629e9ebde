"""The camp report as one HTML file that opens without a server or a network."""

from peerwell.research.camps import CampReport, Missing
from peerwell.research.camps.figures import network_chart, volume_chart
from peerwell.research.camps.pictures import Picture
from peerwell.research.camps.sections import networks, sections
from peerwell.web.offline import offline_page, static_text


def camp_report(report: CampReport, invented: bool = False) -> str:
    """Only what `sections` and the charts let through reaches the page."""
    pictures = [
        (name, network_chart(found.picture, report.camps), found.picture.sampled)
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
        volume=None if isinstance(volume, Missing) else volume_chart(volume, report.camps),
        pictures=pictures,
        style=static_text("base.css"),
    )
