"""The report's parts for a notebook. They hold only what the report itself does."""

from typing import TYPE_CHECKING

import polars as pl

from peerwell.exhibits import Exhibits, Table, bars
from peerwell.frames import records_frame

if TYPE_CHECKING:
    from peerwell.reporting.report import Report


def report_exhibits(report: "Report") -> Exhibits:
    tables, figures = {}, {}
    if report.figures:
        tables["figures"] = _figures(report)
    if report.groups:
        groups = _groups(report)
        tables["groups"] = Table("Groups", groups, missing="hidden")
        periods = {"posts": report.period} | (
            {"posts_before": report.before} if report.compared else {}
        )
        posts = pl.concat(
            groups.select("group", posts=column, period=pl.lit(str(period)))
            for column, period in periods.items()
        )
        note = "A hidden count has no bar."
        figures["groups"] = bars("Posts by group", posts, "group", "posts", by="period", note=note)
    if report.rising:
        tables["rising"] = Table("Rising concerns", records_frame(report.rising))
    notes = [*report.summary, *report.notes]
    return Exhibits(f"Report for {report.period}", tables, figures, notes, report.manifest)


def _figures(report: "Report") -> Table:
    figures = report.figures.values()
    rows = [
        {
            "figure": it.label,
            "now": it.now.text,
            "detail": it.now.detail,
            "before": it.before.text if it.before else None,
            "change": it.change,
        }
        for it in figures
    ]
    note = " ".join(f"{it.label}: {it.definition}" for it in figures)
    return Table(f"{report.period}, beside {report.before}", pl.DataFrame(rows), note)


def _groups(report: "Report") -> pl.DataFrame:
    rows = [
        (it.name, it.fell, *(it.now or (None, None)), *(it.before or (None, None)))
        for it in report.groups
    ]
    counts = dict.fromkeys(("members", "posts", "members_before", "posts_before"), pl.Int64)
    frame = pl.DataFrame(rows, {"group": pl.String, "fell": pl.Boolean, **counts}, orient="row")
    return frame if report.compared else frame.drop("members_before", "posts_before")
