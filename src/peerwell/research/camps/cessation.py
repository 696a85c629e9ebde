"""Whether and when members stop making relevant posts after a comment. It is description only."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

from peerwell.arrays import Floats, Ints, Mask
from peerwell.hazards import NotEstimable
from peerwell.research.camps.labels import NEUTRAL
from peerwell.research.camps.statistics import percentile_estimate, pooled_rate, resampled
from peerwell.stats.metrics import Estimate
from peerwell.stats.small_counts import FEWEST

QUIET_DAYS = 90


@dataclass(frozen=True)
class Cessation:
    """The estimates are None with under five recipients. A median not reached is infinite."""

    recipient: int  # camp
    commenter: int
    comments: int  # with 90 days of data after them
    too_recent: int
    stopped: int
    rate: Estimate | None
    median_days: Estimate | None


def comments_between(posts: pl.DataFrame) -> pl.DataFrame:
    """The posts in which one member of the camps addresses another."""
    return posts.filter(
        pl.col("camp") < NEUTRAL,
        pl.col("partner_camp") < NEUTRAL,
        pl.col("author") != pl.col("partner"),
    )


def cessation(posts: pl.DataFrame, end: float) -> list[Cessation]:
    if not posts["relevant"].any():
        raise NotEstimable("Stopping cannot be seen without a rule for relevant posts.")
    histories = posts.filter(pl.col("camp") < NEUTRAL).partition_by("author", as_dict=True)
    followed = [
        _follow(comments, histories[member], end)
        for member, comments in comments_between(posts).group_by("partner")
    ]
    if not any(map(len, followed)):
        raise NotEstimable("No member of the camps got a comment soon after a relevant post.")
    comments = pl.concat(followed)
    return [
        _describe(comments.filter(partner_camp=recipient, camp=commenter), recipient, commenter)
        for recipient, commenter in product((0, 1), repeat=2)
    ]


def _follow(comments: pl.DataFrame, own: pl.DataFrame, end: float) -> pl.DataFrame:
    """What came after each comment to one member, if they had anything to stop."""
    days, marked = own["day"].to_numpy(), own["relevant"].to_numpy()
    relevant, other = days[marked], days[~marked]

    def stops_at(times: Floats) -> Mask:
        quiet = (_within(relevant, times) == 0) & (_within(other, times) > 0)
        return np.asarray(quiet & (times + QUIET_DAYS <= end))

    comments = comments.filter(_within(relevant, comments["day"].to_numpy() - QUIET_DAYS) > 0)
    times = comments["day"].to_numpy()
    stopped = stops_at(times)
    stops = np.append(relevant[stops_at(relevant)], np.inf)
    stop = np.where(stopped, times, stops[np.searchsorted(stops, times)])
    last_seen = min(end - QUIET_DAYS, days[-1])  # no later stop could be confirmed
    return comments.select("partner", "partner_camp", "camp").with_columns(
        complete=pl.Series(times + QUIET_DAYS <= end),
        stopped=pl.Series(stopped),
        seen=pl.Series(np.isfinite(stop)),
        days=pl.Series((np.where(np.isfinite(stop), stop, last_seen) - times).clip(0)),
    )


def _within(days: Floats, starts: Floats) -> Ints:
    """How many of the sorted days fall in the 90 after each start."""
    return days.searchsorted(starts + QUIET_DAYS, "right") - days.searchsorted(starts, "right")


def _describe(comments: pl.DataFrame, recipient: int, commenter: int) -> Cessation:
    complete = comments.filter("complete").sort("partner")
    rate = median = None
    if complete["partner"].n_unique() >= FEWEST:
        member = complete["partner"].rle_id().to_numpy()
        stopped = np.bincount(member, complete["stopped"].to_numpy()).astype(float)
        rate = pooled_rate(stopped, np.bincount(member).astype(float))
        median = _median_days(complete["days"].to_numpy(), complete["seen"].to_numpy(), member)
    counts = len(complete), len(comments) - len(complete), int(complete["stopped"].sum())
    return Cessation(recipient, commenter, *counts, rate, median)


def _median_days(days: Floats, seen: Mask, member: Ints) -> Estimate:
    """Kaplan and Meier's, in whole days, for each resample of the recipients."""
    times, time = np.unique(days.round(), return_inverse=True)
    medians = []
    for drawn in resampled(int(member.max()) + 1):
        weights = drawn[member]
        at_risk = np.bincount(time, weights)[::-1].cumsum()[::-1]
        going = np.cumprod(1 - np.bincount(time, weights * seen) / np.maximum(at_risk, 1))
        medians.append(times[going <= 0.5 + 1e-9].min(initial=np.inf))
    return percentile_estimate(np.array(medians))
