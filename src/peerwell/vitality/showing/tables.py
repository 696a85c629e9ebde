"""The vitality figures as tables, from which charts, CSV files and the report are all made.

`least` is the smallest count that a table may show. A share is hidden if either of its two sides
is smaller, and so is whatever would give a hidden count away by subtraction.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from peerwell import exhibits
from peerwell.frames import Tabular
from peerwell.stats.small_counts import HIDDEN
from peerwell.text.spreadsheets import csv_text
from peerwell.vitality.cohorts import BANDS, Curve
from peerwell.vitality.forecast import HORIZON
from peerwell.vitality.group_profile import GroupProfile
from peerwell.vitality.likeness import Likeness
from peerwell.vitality.shares import Share
from peerwell.vitality.status import GroupAssessment

if TYPE_CHECKING:
    from peerwell.vitality.model import GroupModel

TABLE_NAMES = ("groups", "tenure", "cohorts", "first-answer", "likeness", "risks", "selected")
_RISK_FIELDS = ("event", "feature", "label", "cluster", "ratio", "low", "high")

Cell = str | int | float | None


@dataclass(frozen=True)
class GroupVitals:
    id: str
    name: str
    outlook: GroupAssessment
    profile: GroupProfile


class Column(NamedTuple):
    name: str
    heading: str
    style: str = ","  # how its numbers are written for a reader


@dataclass(frozen=True)
class Table(Tabular):
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]

    @property
    def headings(self) -> list[str]:
        return [column.heading for column in self.columns]

    def records(self) -> list[dict[str, Any]]:
        names = [column.name for column in self.columns]
        return [dict(zip(names, row, strict=True)) for row in self.rows]

    def written(self) -> list[list[str]]:
        return [list(map(_written, row, self.columns)) for row in self.rows]

    def csv(self) -> str:
        return csv_text([column.name for column in self.columns], self.rows)

    def exhibit(self) -> exhibits.Table:
        """A hidden figure is null here, so that a column holds numbers alone."""
        figures = {
            column.name: [None if n and row[n] == HIDDEN else row[n] for row in self.rows]
            for n, column in enumerate(self.columns)
        }
        formats = {column.name: column.style for column in self.columns if column.style != ","}
        missing = HIDDEN if any(HIDDEN in row for row in self.rows) else "–"
        return exhibits.Table(self.title, pl.DataFrame(figures, strict=False), "", formats, missing)

    def to_polars(self) -> pl.DataFrame:
        return self.exhibit().frame

    def _repr_html_(self) -> str:
        return self.exhibit()._repr_html_()


def groups_table(groups: Iterable[GroupVitals], least: int) -> Table:
    columns = [
        Column("group", "Group"),
        Column("status", "Status"),
        Column("trend", "Trend"),
        Column("posts_per_week", "Posts a week", ".1f"),
        Column("forecast", "Forecast", ",.0f"),
        Column("forecast_low", "Low"),
        Column("forecast_high", "High"),
        *(Column(f"{key}_members", f"Members {band.lower()}") for key, band in BANDS.items()),
        Column("answered", "Threads answered", ".0%"),
    ]
    rows = [_group_row(group, least) for group in groups if group.profile.members_ever >= least]
    return Table("Groups", columns, rows)


def tenure_table(counts: Iterable[tuple[str, str, int]], least: int) -> Table:
    columns = [Column("period", "Period"), Column("tenure", "Tenure"), Column("posts", "Posts")]
    rows = [(period, band, _count(posts, least)) for period, band, posts in counts]
    return Table("Posts by the writer's tenure", columns, rows)


def retention_table(title: str, curves: Iterable[Curve], least: int) -> Table:
    """With counts hidden, no totals are given: two of them could differ by a single member."""
    columns = [
        Column("members", "Members"),
        Column("from_week", "From week"),
        Column("share", "Posting", ".0%"),
        Column("low", "Low", ".0%"),
        Column("high", "High", ".0%"),
        *([] if least else [Column("posted", "Posted"), Column("of", "Of")]),
    ]
    rows = [
        (curve.name, week, *_share(share, least), *([] if least else [share.count, share.of]))
        for curve in curves
        for week, share in curve.shares.items()
    ]
    return Table(title, columns, rows)


def likeness_table(periods: Iterable[Likeness], least: int) -> Table:
    columns = [
        Column("period", "Period"),
        Column("overlap", "Members in common", ".1%"),
        Column("by_chance", "Expected by chance", ".1%"),
    ]
    rows: list[tuple[Cell, ...]] = [
        (row.period, HIDDEN, HIDDEN)
        if row.in_several < least or 0 < row.in_one < least
        else (row.period, round(row.overlap, 3), round(row.by_chance, 3))
        for row in periods
    ]
    return Table("Likeness of the popular groups", columns, rows)


def risks_table(model: "GroupModel") -> Table:
    return _effects_table("Relative risks", model.risks, _RISK_FIELDS)


def selected_table(model: "GroupModel") -> Table:
    return _effects_table("Selected features", model.selected, ("scope", "step", *_RISK_FIELDS))


def _effects_table(title: str, effects: Iterable[object], fields: Sequence[str]) -> Table:
    rows = [[getattr(effect, field) for field in fields] for effect in effects]
    return Table(title, [Column(field, field.capitalize()) for field in fields], rows)


def _group_row(group: GroupVitals, least: int) -> list[Cell]:
    outlook, profile = group.outlook, group.profile
    forecast: list[Cell] = [
        _count(posts, least) for posts in (round(outlook.mean, 1), outlook.low, outlook.high)
    ]
    pace = [outlook.trend, round(outlook.posts_per_week, 2), *forecast]
    recent = sum(outlook.weekly[-HORIZON:])
    return [
        group.name,
        outlook.status,
        *([HIDDEN] * len(pace) if recent < least else pace),
        *(_count(members, least) for members in profile.members.values()),
        _share(profile.answered, least)[0],
    ]


def _count(count: float, least: int) -> Cell:
    return HIDDEN if count < least else count


def _share(share: Share, least: int) -> list[Cell]:
    """Its value and interval."""
    if min(share.count, share.of - share.count) < least:
        return [HIDDEN] * 3
    if share.value is None:
        return [None] * 3
    return [round(figure, 2 if least else 4) for figure in (share.value, *share.interval)]


def _written(cell: Cell, column: Column) -> str:
    if cell is None:
        return "–"
    return cell if isinstance(cell, str) else format(cell, column.style)
