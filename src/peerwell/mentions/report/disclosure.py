"""The disclosure report: of the posts that name an issue, how many are about a person who has it.

A figure that rests on fewer than `least` authors is hidden, and so is what would give it away by
subtraction.
"""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal

import msgspec
import numpy as np
import polars as pl

from peerwell.arrays import Floats, Ints
from peerwell.mentions.corpus import SUBJECTS
from peerwell.mentions.report import rates
from peerwell.mentions.report.rates import Significance
from peerwell.stats.metrics import Estimate
from peerwell.stats.sampling import STRATIFIED
from peerwell.stats.small_counts import FEWEST

LEAST_LABELS = 10
ISSUES_SHOWN = "issues shown"

Unit = Literal["day", "week", "month", "year"]

_KINDS = ("personal", "own", "other")
_YEAR = timedelta(days=365.25)
# The interval of each unit, and the longest history that it is used for.
_UNITS: dict[Unit, tuple[str, timedelta]] = {
    "day": ("1d", timedelta(days=21)),
    "week": ("1w", timedelta(days=150)),
    "month": ("1mo", 3 * _YEAR),
    "year": ("1y", timedelta.max),
}
_UNIT_DAYS = {"day": 1, "week": 7, "month": _YEAR.days / 12, "year": _YEAR.days}


class Rates(msgspec.Struct, frozen=True):
    """Shares of all posts that name the issue: `own` and `other` add up to `personal`."""

    personal: Estimate
    own: Estimate | None
    other: Estimate | None


class PeriodRate(msgspec.Struct, frozen=True):
    start: date
    posts: int | None  # None where hidden
    personal: Estimate | None


class IssueReport(msgspec.Struct, frozen=True):
    issue: str
    posts: int
    authors: int
    detected: Rates
    labels: int
    corrected: Rates | None
    trend: Estimate | None  # the change in the detected rate from one period to the next
    periods: list[PeriodRate]


class Report(msgspec.Struct, frozen=True):
    model: str
    least_authors: int
    unit: Unit
    overall: IssueReport | None  # the shown issues; a post counts once for each that it names
    issues: list[IssueReport]
    hidden_issues: int
    # Among the corrected issues only: a detector errs more on some issues than on others.
    rates_differ: Significance | None  # chi-square
    own_against_other: Significance | None  # Spearman

    @property
    def rows(self) -> list[IssueReport]:
        return [self.overall, *self.issues] if self.overall else []


def disclosure_report(
    mentions: pl.DataFrame,
    model: str,
    labels: pl.DataFrame | None = None,
    least: int = FEWEST,
) -> Report:
    """`mentions` has id, author, created_at, issue and subject, which is null unless a post is
    personal. `labels` comes from `random_labels`.
    """
    table = _prepared(mentions, labels)
    groups = table.partition_by("issue")
    shown = [rows for rows in groups if _writers(rows, "personal") >= least]
    shown.sort(key=lambda rows: (-len(rows), rows["issue"][0]))
    hidden = len(groups) - len(shown)
    if not shown:
        return Report(model, least, "month", None, [], hidden, None, None)
    together = pl.concat(shown)
    unit = _unit(together)
    unsplit = [rows for rows in shown if not _splits(rows, least)]
    issues = [_issue(rows["issue"][0], rows, unit, least, _splits(rows, least)) for rows in shown]
    split = not unsplit or _splits(pl.concat(unsplit), least)
    overall = _issue(ISSUES_SHOWN, together, unit, least, split)
    return Report(model, least, unit, overall, issues, hidden, _differ(shown), _opposed(issues))


def random_labels(labelled: pl.DataFrame) -> pl.DataFrame:
    """Those of a project's labels that can correct a rate: posts picked for the detector's doubt
    would overstate its errors. The subject is null where labellers differ on it.
    """
    whose = pl.col("option").replace_strict(SUBJECTS, default=None, return_dtype=pl.String)
    drawn = labelled.filter(pl.col("drawn") == STRATIFIED)
    return drawn.select("issue", "positive", id="source", whose=whose)


def _prepared(mentions: pl.DataFrame, labels: pl.DataFrame | None) -> pl.DataFrame:
    """Posts with no known author count as written by different people."""
    rows = mentions.with_columns(pl.col("issue", "subject").cast(pl.String))
    if labels is None:
        rows = rows.with_columns(positive=pl.lit(None, pl.Boolean), whose=pl.lit(None, pl.String))
    else:
        rows = rows.join(labels.unique(["id", "issue"], keep="first"), ["id", "issue"], "left")
    nobody = pl.col("author").fill_null("") == ""
    writer = pl.when(nobody).then("post " + pl.col("id")).otherwise("by " + pl.col("author"))
    subject, positive = pl.col("subject"), pl.col("positive").cast(pl.Float64)
    # Where labellers differ on whose it is, the detector decides; failing that, half goes to each.
    own = (pl.coalesce("whose", subject) == "self").cast(pl.Float64).fill_null(0.5)
    return rows.select(
        "created_at",
        "issue",
        author=writer.rank("dense").cast(pl.Int64),
        personal=subject.is_not_null(),
        own=subject.eq_missing("self"),
        other=subject.eq_missing("other"),
        true_personal=positive,
        true_own=positive * own,
        true_other=positive * (1 - own),
    ).with_columns(pl.col(_KINDS).cast(pl.Float64))


def _writers(rows: pl.DataFrame, kind: str) -> int:
    return rows["author"].filter(rows[kind] > 0).n_unique()


def _splits(rows: pl.DataFrame, least: int) -> bool:
    return not any(0 < _writers(rows, kind) < least for kind in ("own", "other"))


def _issue(name: str, rows: pl.DataFrame, unit: Unit, least: int, split: bool) -> IssueReport:
    authors = _authors(rows)
    personal, own, other = (rates.clustered_rate(_hits(rows, kind), authors) for kind in _KINDS)
    dated = rows.drop_nulls("created_at")
    periods = _periods(dated, unit, least)
    return IssueReport(
        issue=name,
        posts=len(rows),
        authors=rows["author"].n_unique(),
        detected=Rates(personal, own, other) if split else Rates(personal, None, None),
        labels=rows["true_personal"].count(),
        corrected=_corrected(rows, split),
        trend=_trend(dated, unit) if sum(bool(period.posts) for period in periods) > 1 else None,
        periods=periods,
    )


def _corrected(rows: pl.DataFrame, split: bool) -> Rates | None:
    counts = rows.group_by("issue").agg(pl.col("true_personal").count())["true_personal"]
    if (counts < LEAST_LABELS).any():
        return None
    personal, own, other = (rates.corrected_rate(*_evidence(rows, kind)) for kind in _KINDS)
    return Rates(personal, own, other) if split else Rates(personal, None, None)


def _evidence(rows: pl.DataFrame, kind: str) -> tuple[Floats, Floats, Ints, Ints]:
    strata = rows["issue"].rank("dense").to_numpy()
    return _hits(rows, kind), _hits(rows, f"true_{kind}"), _authors(rows), strata


def _unit(rows: pl.DataFrame) -> Unit:
    span = rows.select(pl.col("created_at").max() - pl.col("created_at").min()).item()
    return next(unit for unit, (_, most) in _UNITS.items() if (span or timedelta()) <= most)


def _periods(rows: pl.DataFrame, unit: Unit, least: int) -> list[PeriodRate]:
    if rows.is_empty():
        return []
    every = _UNITS[unit][0]
    starts = rows["created_at"].dt.truncate(every).dt.date()
    groups = rows.with_columns(start=starts).partition_by("start", as_dict=True)
    shown = {
        part["start"][0]: PeriodRate(
            part["start"][0], len(part), rates.clustered_rate(_hits(part), _authors(part))
        )
        for part in _showable([groups[key] for key in sorted(groups)], least)
    }
    calendar = pl.date_range(min(groups)[0], max(groups)[0], every, eager=True)
    return [shown.get(start, PeriodRate(start, None, None)) for start in calendar]


def _showable(parts: Sequence[pl.DataFrame], least: int) -> list[pl.DataFrame]:
    """The smallest parts go, until those left and the hidden ones together are large enough."""
    shown = sorted(parts, key=lambda part: -_writers(part, "personal"))
    hidden = parts[0].clear()
    while shown and (
        _writers(shown[-1], "personal") < least or 0 < _writers(hidden, "personal") < least
    ):
        hidden = pl.concat([hidden, shown.pop()])
    return shown


def _trend(rows: pl.DataFrame, unit: Unit) -> Estimate:
    times = rows["created_at"].dt.epoch("s").to_numpy() / (86_400 * _UNIT_DAYS[unit])
    return rates.slope(_hits(rows), times, _authors(rows))


def _differ(issues: Sequence[pl.DataFrame]) -> Significance | None:
    labelled = [rows for rows in issues if rows["true_personal"].count() >= LEAST_LABELS]
    return rates.chi_square([rates.correction(*_evidence(rows, "personal")) for rows in labelled])


def _opposed(issues: Sequence[IssueReport]) -> Significance | None:
    corrected = [issue.corrected for issue in issues if issue.corrected]
    return rates.spearman(
        [each.own.value for each in corrected if each.own],
        [each.other.value for each in corrected if each.other],
    )


def _hits(rows: pl.DataFrame, kind: str = "personal") -> Floats:
    return np.asarray(rows[kind], np.float64)


def _authors(rows: pl.DataFrame) -> Ints:
    return np.asarray(rows["author"], np.int64)
