"""Activity, time to first reply and newcomers who return, by calendar week, month or year.

A thread opened an hour ago has not yet failed to get a reply within a day. So each share counts
only those who have had the whole of the time allowed, whether or not they needed it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Literal

import numpy as np
from dateutil.relativedelta import MO, relativedelta
from numpy.typing import NDArray

from peerwell.store.database import DAY, Database, as_time
from peerwell.vitality import counts
from peerwell.vitality.shares import Share

Unit = Literal["week", "month", "year"]

_ONE_DAY = timedelta(days=1)
REPLY_LIMITS = {
    "1 hour": timedelta(hours=1),
    "6 hours": timedelta(hours=6),
    "1 day": _ONE_DAY,
    "3 days": 3 * _ONE_DAY,
    "1 week": 7 * _ONE_DAY,
    "4 weeks": 28 * _ONE_DAY,
}
# For each unit: the move from a day back to its period's first, its length, and how many to show.
_CALENDAR = {
    "week": (relativedelta(weekday=MO(-1)), relativedelta(weeks=1), 26),
    "month": (relativedelta(day=1), relativedelta(months=1), 24),
    "year": (relativedelta(month=1, day=1), relativedelta(years=1), 20),
}


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    partial: bool  # the posts begin or stop inside it


@dataclass(frozen=True)
class PeriodFigures:
    period: Period
    posts: int
    members: int  # who posted
    answered: Share  # of its threads, within a day
    returned: Share  # of its newcomers


@dataclass(frozen=True)
class Overview:
    periods: list[PeriodFigures]
    median_wait: timedelta | None  # None: fewer than half of the threads get a reply
    answered_within: dict[str, Share]  # by the names in REPLY_LIMITS
    returned: Share
    maybe_new: int  # members who are not counted as newcomers, since they may be old hands
    unthreaded: int  # posts that are not counted as threads, since they may be replies


@dataclass(frozen=True)
class Waits:
    """Waits that began at a time and ended after `length` seconds: NaN if they go on."""

    began: NDArray[np.float64]
    length: NDArray[np.float64]
    now: float

    @classmethod
    def between(cls, times: Sequence[tuple[float, float | None]], now: datetime) -> "Waits":
        began, ended = np.array(times, dtype=np.float64).reshape(-1, 2).T
        return cls(began, ended - began, now.timestamp())

    def during(self, period: Period) -> "Waits":
        inside = (self.began >= period.start.timestamp()) & (self.began < period.end.timestamp())
        return Waits(self.began[inside], self.length[inside], self.now)

    def ended_within(self, limit: timedelta) -> Share:
        known = self.began + limit.total_seconds() <= self.now
        ended = known & (self.length <= limit.total_seconds())
        return Share(int(ended.sum()), int(known.sum()), int((~known).sum()))

    def median(self) -> timedelta | None:
        """By Kaplan and Meier's estimate: a wait that goes on counts for as long as it has run."""
        going_on = np.isnan(self.length)
        seen_for = np.where(going_on, self.now - self.began, self.length)
        order = np.lexsort((going_on, seen_for))
        at_risk = np.arange(len(order), 0, -1)
        still_waiting = np.cumprod(1 - ~going_on[order] / at_risk)
        past_half = seen_for[order][still_waiting <= 0.5 + 1e-9]  # the product carries rounding
        return timedelta(seconds=past_half[0]) if len(past_half) else None


def recent_periods(database: Database, now: datetime, unit: Unit) -> list[Period]:
    """The latest periods in UTC, oldest first, none of them before the first public post."""
    earliest = counts.first_post_time(database)
    if earliest is None:
        return []
    first_post = as_time(earliest)
    to_start, length, most = _CALENDAR[unit]
    today = now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    edges = [today + to_start + length * step for step in range(1 - most, 2)]
    return [
        Period(start, end, partial=first_post >= start + _ONE_DAY or now < end)
        for start, end in pairwise(edges)
        if end > first_post
    ]


def overview(database: Database, now: datetime, unit: Unit, newcomer_days: int) -> Overview | None:
    """None if there are no public posts.

    A newcomer returns by posting in the `newcomer_days` that follow their first 24 hours.
    """
    window = _ONE_DAY + newcomer_days * _ONE_DAY
    with database.reading():
        periods = recent_periods(database, now, unit)
        if not periods:
            return None
        since = periods[0].start.timestamp()
        replies = Waits.between(counts.first_replies(database, since), now)
        returns = Waits.between(counts.first_returns(database, since, DAY), now)
        figures = [
            PeriodFigures(
                period,
                *counts.posts_and_authors(database, *_seconds(period)),
                answered=replies.during(period).ended_within(_ONE_DAY),
                returned=returns.during(period).ended_within(window),
            )
            for period in periods
        ]
        return Overview(
            figures,
            replies.median(),
            {name: replies.ended_within(limit) for name, limit in REPLY_LIMITS.items()},
            returns.ended_within(window),
            counts.count_maybe_new(database, since),
            counts.count_unthreaded(database, since),
        )


def group_activity(
    database: Database, group_id: str, now: datetime, unit: Unit
) -> dict[Period, int]:
    """How many posts a group had in each of the latest periods."""
    return {
        period: counts.group_posts(database, group_id, *_seconds(period))
        for period in recent_periods(database, now, unit)
    }


def _seconds(period: Period) -> tuple[float, float]:
    return period.start.timestamp(), period.end.timestamp()
