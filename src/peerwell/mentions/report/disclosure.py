"""The disclosure report: of the posts that name an issue, how many are about a person who has it.

A figure that rests on fewer than `least` authors is hidden, and so is what would give it away by
subtraction.
"""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from itertools import combinations

import numpy as np
import polars as pl
from msgspec.structs import replace

from peerwell.arrays import Floats
from peerwell.mentions.report import design, rates
from peerwell.mentions.report.design import KINDS, LEAST_LABELS, column, sampled
from peerwell.mentions.report.results import (
    USUAL_WIDTH,
    Difference,
    IssueReport,
    PeriodRate,
    Rates,
    Report,
    Unit,
)
from peerwell.stats.comparing import Gap, Significance, Statistic, all_equal, holm, labels_for_width
from peerwell.stats.metrics import Estimate, share_estimate
from peerwell.stats.small_counts import FEWEST

ISSUES_SHOWN = "issues shown"

_YEAR = timedelta(days=365.25)
# The interval of each unit, and the longest history that it is used for.
_UNITS: dict[Unit, tuple[str, timedelta]] = {
    "day": ("1d", timedelta(days=21)),
    "week": ("1w", timedelta(days=150)),
    "month": ("1mo", 3 * _YEAR),
    "year": ("1y", timedelta.max),
}
_UNIT_DAYS = {"day": 1, "week": 7, "month": _YEAR.days / 12, "year": _YEAR.days}


def disclosure_report(
    mentions: pl.DataFrame,
    model: str,
    labels: pl.DataFrame | None = None,
    least: int = FEWEST,
    width: float = USUAL_WIDTH,
) -> Report:
    """`mentions` has id, author, created_at, issue and subject, which is null unless a post is
    personal. It may have probability and learnt. `labels` has the columns of `design.LABELS`.
    """
    groups = design.prepared(mentions, labels).partition_by("issue")
    shown = [rows for rows in groups if _writers(rows, "personal") >= least]
    shown.sort(key=lambda rows: (-len(rows), rows["issue"][0]))
    hidden = len(groups) - len(shown)
    if not shown:
        return Report(model, least, "month", None, [], hidden, None, None, width=width)
    shown, notices = _with_usable_labels(shown, least)
    together = pl.concat(shown)
    unit = _unit(together)
    issues, corrected = [], {}
    for rows in shown:
        issue, rate = _issue(rows["issue"][0], [rows], unit, least)
        if rate:
            corrected[issue.issue] = rate
            issue = _with_accuracy(issue, sampled(rows), least)
            more = labels_for_width(rate, issue.labels, len(rows.filter(learnt=False)), width)
            issue = replace(issue, more_labels=more)
        issues.append(issue)
    marked = [_with_unlisted(rows, issue, unit) for rows, issue in zip(shown, issues, strict=True)]
    overall = _issue(ISSUES_SHOWN, marked, unit, least)[0]
    tests = all_equal(list(corrected.values())), _opposed(issues), _differences(corrected)
    return Report(model, least, unit, overall, issues, hidden, *tests, width, notices)


def _with_usable_labels(
    issues: Sequence[pl.DataFrame], least: int
) -> tuple[list[pl.DataFrame], list[str]]:
    """An issue loses its labels if they would mislead, or give away a small count."""
    kept, notices = [], []
    for rows in issues:
        reason = ""
        if len(sampled(rows)) >= LEAST_LABELS and not design.looks_random(rows):
            reason = (
                "its labelled posts are unlike the rest in date or in score, as when posts were "
                "added after the draw. Label a new random sample in place of this one"
            )
        elif _mostly_labelled(rows) and _writers(rows, "true_personal") < least:
            reason = f"its labels would give a count of under {least} authors"
        if reason:
            notices.append(f"Not corrected: {rows['issue'][0]}, since {reason}.")
            rows = rows.with_columns(pl.lit(None, pl.Float64).alias(f"true_{k}") for k in KINDS)
        kept.append(rows)
    return kept, notices


def _with_unlisted(rows: pl.DataFrame, issue: IssueReport, unit: Unit) -> pl.DataFrame:
    """Marks the mentions in an issue's hidden periods: the total less the other issues."""
    hidden = pl.Series([it.start for it in issue.periods if not it.posts], dtype=pl.Date)
    return rows.with_columns(unlisted=pl.col("personal") * _start(unit).is_in(hidden.implode()))


def _mostly_labelled(rows: pl.DataFrame) -> bool:
    """Then a corrected figure is close to a count of people, and is hidden as one."""
    return rows["true_personal"].count() >= max(len(rows) / 2, LEAST_LABELS)


def _writers(rows: pl.DataFrame, kind: str) -> int:
    return rows["author"].filter(rows[kind] > 0).n_unique()


def _splits(issues: Sequence[pl.DataFrame], least: int, prefix: str = "") -> bool:
    """Whether their own and someone else's may be shown for these issues together."""

    def small(rows: pl.DataFrame) -> bool:
        return any(0 < _writers(rows, prefix + kind) < least for kind in ("own", "other"))

    unsplit = [rows for rows in issues if small(rows)]
    return not unsplit or not small(pl.concat(unsplit))


def _issue(
    name: str, issues: Sequence[pl.DataFrame], unit: Unit, least: int
) -> tuple[IssueReport, Statistic | None]:
    """The figures of one issue, or of several together, and the corrected rate to compare."""
    rows, split = pl.concat(issues), _splits(issues, least)
    rate = corrected = trend = corrected_trend = None
    if evidence := design.evidence(rows):
        rate, counts = evidence["personal"].rate(), list(filter(_mostly_labelled, issues))
        parts = [evidence[kind].rate().interval() for kind in KINDS[1:]]
        known = all(map(design.tells_whose, issues)) and _splits(counts, least, "true_")
        corrected = _rates([rate.interval(), *parts], split and known)
    dated = rows.drop_nulls("created_at")
    # A total of nearly exact counts would give away one that its issue hides.
    telling = len(issues) > 1 and any(map(_mostly_labelled, issues))
    periods = _periods(dated, unit, least, correct=bool(evidence) and not telling)
    if sum(bool(period.posts) for period in periods) > 1:
        trend = rates.slope(
            column(dated, "personal"), _times(dated, unit), dated["author"].to_numpy()
        )
        if evidence := design.evidence(dated):
            in_order = pl.concat(dated.partition_by("issue"))
            corrected_trend = evidence["personal"].trend(_times(in_order, unit)).interval()
    report = IssueReport(
        issue=name,
        posts=len(rows),
        authors=rows["author"].n_unique(),
        detected=_rates([_share(rows, kind) for kind in KINDS], split),
        labels=len(sampled(rows)),
        corrected=corrected,
        trend=trend,
        periods=periods,
        corrected_trend=corrected_trend,
    )
    return report, rate


def _rates(shares: Sequence[Estimate], split: bool) -> Rates:
    """An estimate of a part can stray above its whole, where the other part is near 0."""
    whole, *parts = shares
    own, other = (
        Estimate(min(value, whole.value), min(low, whole.value), high) for value, low, high in parts
    )
    return Rates(whole, own, other) if split else Rates(whole, None, None)


def _share(rows: pl.DataFrame, kind: str) -> Estimate:
    return rates.clustered_rate(column(rows, kind), rows["author"].to_numpy())


def _with_accuracy(issue: IssueReport, sample: pl.DataFrame, least: int) -> IssueReport:
    def share(kind: str, among: str) -> Estimate | None:
        if _writers(sample, among) < least:
            return None
        rows = sample.filter(pl.col(among) > 0)
        hits, authors = column(rows, kind), rows["author"].to_numpy()
        return share_estimate(float(hits.mean()), rates.effective_size(hits, authors))

    precision, recall = share("true_personal", "personal"), share("personal", "true_personal")
    return replace(issue, precision=precision, recall=recall)


def _unit(rows: pl.DataFrame) -> Unit:
    span = rows.select(pl.col("created_at").max() - pl.col("created_at").min()).item()
    return next(unit for unit, (_, most) in _UNITS.items() if (span or timedelta()) <= most)


def _times(rows: pl.DataFrame, unit: Unit) -> Floats:
    return np.asarray(rows["created_at"].dt.epoch("s"), np.float64) / (86_400 * _UNIT_DAYS[unit])


def _start(unit: Unit) -> pl.Expr:
    return pl.col("created_at").dt.truncate(_UNITS[unit][0]).dt.date()


def _periods(rows: pl.DataFrame, unit: Unit, least: int, correct: bool) -> list[PeriodRate]:
    """A period is corrected by its own labels alone, so that no drift is carried into it."""
    if rows.is_empty():
        return []
    rows = rows.with_columns(start=_start(unit))
    groups = rows.partition_by("start", as_dict=True)
    parts = [groups[key] for key in sorted(groups)]
    hidden = rows.clear()
    if "unlisted" in rows and (mixed := [part for part in parts if part["unlisted"].sum()]):
        _, hidden = _sifted(mixed, least, "unlisted", hidden)
    parts, _ = _sifted(parts, least, "personal", hidden)
    correctable = parts if correct else []
    if correctable and _mostly_labelled(rows):
        correctable, _ = _sifted(parts, least, "true_personal", rows.clear())
    corrected = {
        part["start"][0]: evidence["personal"].rate().interval()
        for part in correctable
        if (evidence := design.evidence(part))
    }
    shown = {
        start: PeriodRate(start, len(part), _share(part, "personal"), corrected.get(start))
        for part in parts
        for start in [part["start"][0]]
    }
    calendar = pl.date_range(min(groups)[0], max(groups)[0], _UNITS[unit][0], eager=True)
    return [shown.get(start, PeriodRate(start, None, None)) for start in calendar]


def _sifted(
    parts: Sequence[pl.DataFrame], least: int, kind: str, hidden: pl.DataFrame
) -> tuple[list[pl.DataFrame], pl.DataFrame]:
    """The smallest periods join `hidden`, until it and each of those left are large enough."""
    gone = set(hidden["start"].unique())
    shown = [part for part in parts if part["start"][0] not in gone]
    shown.sort(key=lambda part: -_writers(part, kind))
    while shown and (_writers(shown[-1], kind) < least or 0 < _writers(hidden, kind) < least):
        hidden = pl.concat([hidden, shown.pop()])
    return shown, hidden


def _differences(corrected: Mapping[str, Statistic]) -> list[Difference]:
    """Every pair, with the higher rate first."""
    pairs = list(combinations(sorted(corrected, key=lambda name: -corrected[name].value), 2))
    gaps = [Gap(corrected[one], corrected[other]) for one, other in pairs]
    p_values = [gap.p() for gap in gaps]
    return [
        Difference(*pair, gap.interval(), p, adjusted)
        for pair, gap, p, adjusted in zip(pairs, gaps, p_values, holm(p_values), strict=True)
    ]


def _opposed(issues: Sequence[IssueReport]) -> Significance | None:
    corrected = [issue.corrected for issue in issues if issue.corrected]
    return rates.spearman(
        [each.own.value for each in corrected if each.own],
        [each.other.value for each in corrected if each.other],
    )
