"""The disclosure report as one table, with a row for each figure."""

from collections.abc import Iterator

from msgspec.structs import asdict

from peerwell.mentions.report.results import IssueReport, Report
from peerwell.stats.metrics import Estimate
from peerwell.text.spreadsheets import csv_text

_HEADER = ("issue", "period", "posts", "figure", "method", "value", "low", "high")


def rates_csv(report: Report) -> str:
    """A hidden figure has empty cells."""
    rows = [row for issue in report.rows for row in _rows(issue, report.unit)]
    for it in report.differences:
        rows.append((it.issue, "all", None, f"less {it.other}", "corrected", *_cells(it.gap)))
    return csv_text(_HEADER, rows)


def _rows(issue: IssueReport, unit: str) -> Iterator[tuple[object, ...]]:
    whole = issue.issue, "all", issue.posts
    for method, rates in (("detected", issue.detected), ("corrected", issue.corrected)):
        for figure, rate in asdict(rates).items() if rates else ():
            yield *whole, figure, method, *_cells(rate)
    yield *whole, f"change a {unit}", "detected", *_cells(issue.trend)
    if issue.corrected_trend:
        yield *whole, f"change a {unit}", "corrected", *_cells(issue.corrected_trend)
    for figure, share in ("precision", issue.precision), ("recall", issue.recall):
        if share:
            yield *whole, figure, "labelled", *_cells(share)
    for period in issue.periods:
        part = issue.issue, period.start.isoformat(), period.posts, "personal"
        yield *part, "detected", *_cells(period.personal)
        if period.corrected:
            yield *part, "corrected", *_cells(period.corrected)


def _cells(estimate: Estimate | None) -> list[float | None]:
    return [round(figure, 6) for figure in estimate] if estimate else [None] * 3
