"""What a disclosure report holds: totals only, with None for a figure that is hidden or unknown."""

from datetime import date
from typing import Literal

import msgspec

from peerwell.exhibits import Exhibited, Exhibits, Manifest
from peerwell.stats.comparing import Significance
from peerwell.stats.metrics import Estimate

USUAL_WIDTH = 0.1

Unit = Literal["day", "week", "month", "year"]


class Rates(msgspec.Struct, frozen=True):
    """Shares of all posts that name the issue: `own` and `other` add up to `personal`."""

    personal: Estimate
    own: Estimate | None
    other: Estimate | None


class PeriodRate(msgspec.Struct, frozen=True):
    start: date
    posts: int | None
    personal: Estimate | None  # as detected
    corrected: Estimate | None = None


class IssueReport(msgspec.Struct, frozen=True):
    issue: str
    posts: int
    authors: int
    detected: Rates
    labels: int
    corrected: Rates | None
    trend: Estimate | None  # the change in the detected rate from one period to the next
    periods: list[PeriodRate]
    corrected_trend: Estimate | None = None
    precision: Estimate | None = None
    recall: Estimate | None = None
    more_labels: int | None = None  # to reach the report's width; None if no number would


class Difference(msgspec.Struct, frozen=True):
    """The corrected share of personal mentions of `issue`, less that of `other`."""

    issue: str
    other: str
    gap: Estimate
    p: float
    adjusted_p: float  # for the number of pairs


class Report(msgspec.Struct, Exhibited, frozen=True):
    model: str
    least_authors: int
    unit: Unit
    overall: IssueReport | None  # the shown issues; a post counts once for each that it names
    issues: list[IssueReport]
    hidden_issues: int
    # Among the corrected issues only: a detector errs more on some issues than on others.
    rates_differ: Significance | None  # chi-square
    own_against_other: Significance | None  # Spearman
    differences: list[Difference] = []
    width: float | None = None  # None in a count that was stored without `more_labels`
    notices: list[str] = []
    manifest: Manifest | None = None

    @property
    def rows(self) -> list[IssueReport]:
        return [self.overall, *self.issues] if self.overall else []

    def exhibits(self) -> Exhibits:
        from peerwell.mentions.report.showing import exhibits_of

        return exhibits_of(self)
