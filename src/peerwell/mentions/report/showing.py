"""The disclosure report's tables, figures and sentences, for a notebook, a paper or a page."""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl
from msgspec.structs import astuple

from peerwell.exhibits import Exhibits, Figure, Table, intervals, lines
from peerwell.mentions.report.results import IssueReport, PeriodRate, Report
from peerwell.stats.metrics import Estimate
from peerwell.stats.small_counts import HIDDEN
from peerwell.text.plurals import counted

UNCORRECTED = (
    "The model errs more on some issues and in some years than in others, so a gap or a trend in "
    "what it detects may not be real. To compare, correct it with a labelled sample."
)

_MOST_LINES = 6
_MOST_PAIRS = 28
_INTERVALS = "Low and high bound a 95% interval, clustered by author."
_Schema = dict[str, type[pl.DataType]]


def exhibits_of(report: Report) -> Exhibits:
    tables = {
        "rates": _rates(report),
        "subjects": _subjects(report),
        "differences": _differences(report),
        "trends": _trends(report),
        "accuracy": _accuracy(report),
        "periods": _periods(report),
    }
    tables = {name: table for name, table in tables.items() if len(table.frame)}
    notes = [*report.notices, *conclusions(report), hidden_note(report)]
    title = f"Personal health mentions, by the {report.model} model"
    return Exhibits(title, tables, _figures(report, tables), notes, report.manifest)


def conclusions(report: Report) -> Iterator[str]:
    if not any(issue.corrected for issue in report.issues):
        yield UNCORRECTED
    if test := report.rates_differ:
        verdict = (
            "The corrected share of personal mentions differs between issues"
            if test.p < 0.05
            else "The differences between the corrected issues could be chance"
        )
        degrees = counted(test.degrees, "degree")
        yield f"{verdict} (chi-square {test.statistic:.1f}, {degrees} of freedom, {_p(test.p)})."
    if test := report.own_against_other:
        yield (
            "Across these issues, the rank correlation of their own with someone else's is "
            f"{test.statistic:z.2f} (Spearman, {_p(test.p)})."
        )


def hidden_note(report: Report) -> str:
    left_out = f", which leaves out {counted(report.hidden_issues, 'issue')}"
    more = left_out + ", from the total too" * bool(report.issues) if report.hidden_issues else ""
    return f"Figures that rest on fewer than {report.least_authors} authors are hidden{more}."


def _differences(report: Report) -> Table:
    schema: _Schema = {"issue": pl.String, "less": pl.String, **_estimate("difference")}
    rows = [(it.issue, it.other, *it.gap, it.p, it.adjusted_p) for it in report.differences]
    frame = _frame(rows, schema | {"p": pl.Float64, "adjusted_p": pl.Float64})
    note = f"{_INTERVALS} Adjusted p allows for the number of pairs (Holm). No p is below 1e-12."
    formats = dict.fromkeys(_estimate("difference"), "+z.1%") | {"p": ".2g", "adjusted_p": ".2g"}
    return Table("Differences between corrected shares", frame, note, formats)


def _accuracy(report: Report) -> Table:
    measures = _estimate("precision", "precision_") | _estimate("recall", "recall_")
    rows = [
        (it.issue, it.labels, *_cells(it.precision), *_cells(it.recall), it.more_labels)
        for it in report.issues
        if it.corrected and report.width
    ]
    schema: _Schema = {"issue": pl.String, "labels": pl.Int64, **measures, "more_labels": pl.Int64}
    note = (
        f"{_INTERVALS} More labels: about how many would narrow the corrected share's interval to "
        f"{100 * (report.width or 0):g} points in all. A dash there means that no number would, "
        "and elsewhere that too few posts were labelled."
    )
    formats = dict.fromkeys(measures, ".0%")
    return Table("The model on the labelled posts", _frame(rows, schema), note, formats)


def _rates(report: Report) -> Table:
    counts: _Schema = dict.fromkeys(("posts", "authors", "labels"), pl.Int64)
    rows = [
        (it.issue, it.posts, it.authors, it.labels, method, *shares.personal)
        for it in report.rows
        for method, shares in (("corrected", it.corrected), ("detected", it.detected))
        if shares
    ]
    frame = _frame(rows, {"issue": pl.String, **counts, "method": pl.String, **_estimate("share")})
    title = "Personal mentions, as a share of the posts that name the issue"
    note = f"{_INTERVALS} In the total, a post counts once for each issue that it names."
    return Table(title, frame, note, dict.fromkeys(_estimate("share"), ".1%"))


def _subjects(report: Report) -> Table:
    shares = _estimate("own", "own_") | _estimate("other", "other_")
    rows = [
        (it.issue, method, *(cell for rate in astuple(found)[1:] for cell in _cells(rate)))
        for it in report.rows
        for method, found in (("corrected", it.corrected), ("detected", it.detected))
        if found and (found.own or method == "detected")
    ]
    frame = _frame(rows, {"issue": pl.String, "method": pl.String, **shares})
    title = "The writer's own condition, and someone else's"
    return Table(title, frame, _INTERVALS, dict.fromkeys(shares, ".1%"), HIDDEN)


def _trends(report: Report) -> Table:
    rows = [
        (it.issue, method, *trend)
        for it in report.rows
        for method, trend in (("corrected", it.corrected_trend), ("detected", it.trend))
        if trend
    ]
    frame = _frame(rows, {"issue": pl.String, "method": pl.String, **_estimate("change")})
    note = f"{_INTERVALS} A detected trend may be no more than a drift in the model's errors."
    formats = dict.fromkeys(_estimate("change"), "+z.2%")
    return Table(f"Change in the share of personal mentions a {report.unit}", frame, note, formats)


def _periods(report: Report) -> Table:
    rows = [
        (it.issue, period.start, period.posts, method, *_cells(share))
        for it in report.rows
        for period in _from_first_to_last_shown(it.periods)
        for method, share in (("corrected", period.corrected), ("detected", period.personal))
        if share or method == "detected"
    ]
    schema: _Schema = {"issue": pl.String, "start": pl.Date, "posts": pl.Int64, "method": pl.String}
    frame, formats = (
        _frame(rows, schema | _estimate("share")),
        dict.fromkeys(_estimate("share"), ".1%"),
    )
    note = f"{_INTERVALS} Hidden periods at either end are not listed."
    return Table(f"Personal mentions by {report.unit}", frame, note, formats, HIDDEN)


def _from_first_to_last_shown(periods: Sequence[PeriodRate]) -> Sequence[PeriodRate]:
    """One stray old post would add years of empty rows and of empty axis, and give its date."""
    shown = [n for n, period in enumerate(periods) if period.personal or period.corrected]
    return periods[shown[0] : shown[-1] + 1] if shown else []


def _figures(report: Report, tables: dict[str, Table]) -> dict[str, Figure]:
    figures = {}
    share, note = "share of posts", "Lines are 95% intervals."
    if rates := tables.get("rates"):
        figures["rates"] = intervals(
            rates.title,
            rates.frame,
            "issue",
            "share",
            by="method",
            axis=share,
            format=".0%",
            note=note,
        )
    if gaps := tables.get("differences"):
        pairs = gaps.frame.with_columns(pair=pl.col("issue") + " − " + pl.col("less"))
        cut = f" These are the {_MOST_PAIRS} clearest pairs." * (len(pairs) > _MOST_PAIRS)
        clearest = pairs.bottom_k(_MOST_PAIRS, by="p").sort("difference", "pair", descending=True)
        figures["differences"] = intervals(
            gaps.title, clearest, "pair", "difference", format="+.0%", reference=0, note=note + cut
        )
    if trends := tables.get("trends"):
        axis = f"change a {report.unit}, in percentage points"
        figures["trends"] = intervals(
            trends.title,
            trends.frame,
            "issue",
            "change",
            by="method",
            axis=axis,
            format="+.2~%",
            reference=0,
            note=note,
        )
    if trends and "periods" in tables:
        figures["periods"] = _over_time(report.issues, tables["periods"])
    return figures


def _over_time(issues: Sequence[IssueReport], periods: Table) -> Figure:
    """Corrected if each of the largest issues is so in most of its periods, and else detected."""
    names = [issue.issue for issue in issues if issue.trend][:_MOST_LINES]
    frame = periods.frame.filter(pl.col("issue").is_in(names) if names else pl.lit(True))
    detected, corrected = (frame.filter(method=method) for method in ("detected", "corrected"))
    filled = detected.select("issue", "start").join(
        corrected, ["issue", "start"], "left", maintain_order="left"
    )
    mostly = filled.group_by("issue").agg(pl.col("share").count() > pl.len() / 2)["share"].all()
    method, drawn = ("corrected", filled) if mostly else ("as detected", detected)
    note = "Bands are 95% intervals." + " They leave out the model's errors." * (not mostly)
    return lines(
        f"{periods.title}, {method}",
        drawn.rename({"start": "date"}),
        "date",
        "share",
        "low",
        "high",
        by="issue",
        axis=f"share of posts, {method}",
        format=".0%",
        note=note,
    )


def _estimate(name: str, prefix: str = "") -> _Schema:
    return dict.fromkeys((name, f"{prefix}low", f"{prefix}high"), pl.Float64)


def _cells(estimate: Estimate | None) -> Sequence[float | None]:
    return estimate or (None, None, None)


def _frame(rows: Iterable[Sequence[object]], schema: _Schema) -> pl.DataFrame:
    return pl.DataFrame(list(rows), schema, orient="row")


def _p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
