"""The report as one HTML file that opens offline."""

from peerwell.reporting.report import Report
from peerwell.settings import Settings
from peerwell.web.offline import offline_page, static_text

_STYLES = ("base.css", "components.css", "report.css")


def report_file(report: Report, settings: Settings) -> str:
    styles = [static_text(name) for name in _STYLES]
    return offline_page("reporting/file.html", report=report, settings=settings, styles=styles)
