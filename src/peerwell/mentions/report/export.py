"""The disclosure report as one table, with a row for each figure."""

from collections.abc import Iterator

from msgspec.structs import asdict

from peerwell.mentions.report.disclosure import IssueReport, Report
from peerwell.stats.metrics import Estimate
from peerwell.text.spreadsheets import csv_text

_HEADER = ("issue", "period", "posts", "figure", "method", "value", "low", "high")


def rates_csv(report: Report) -> str:
    """A hidden figure has empty cells."""
    rows = [row for issue in report.rows for row in _rows(issue, report.unit)]
    return csv_text(_HEADER, rows)


def _rows(issue: IssueReport, unit: str) -> Iterator[tuple[object, ...]]:
    whole = issue.issue, "all", issue.posts
    for method, rates in (("detected", issue.detected), ("corrected", issue.corrected)):
        for figure, rate in asdict(rates).items() if rates else ():
            yield *whole, figure, method, *_cells(rate)
    yield *whole, f"change a {unit}", "detected", *_cells(issue.trend)
    for start, posts, rate in ((p.start, p.posts, p.personal) for p in issue.periods):
        yield issue.issue, start.isoformat(), posts, "personal", "detected", *_cells(rate)


def _cells(estimate: Estimate | None) -> list[float | None]:
    return [round(figure, 6) for figure in estimate] if estimate else [None] * 3
