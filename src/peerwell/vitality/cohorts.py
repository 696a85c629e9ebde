"""Activity by tenure, and the share of members who post in each four weeks after joining in.

A member who joined last month has not yet failed to post in their second year. So each window
counts only the members who have lived through all of it.

`posts` has the columns of `Events.posts`, and one row for each post.
"""

from dataclasses import dataclass

import polars as pl

from peerwell.store.database import WEEK
from peerwell.vitality.events import TENURE_WEEKS
from peerwell.vitality.shares import Share

WINDOW_WEEKS = 4
# The windows open only once it is settled whether a first post was answered. Otherwise those who
# stay would have longer in which to get their answer.
ANSWER_WEEKS = 1
ANSWERED, UNANSWERED = "Answered in a week", "Not answered"

_SETTLED, _VETERAN = TENURE_WEEKS["middle"]
BANDS = {
    "young": f"Under {_SETTLED:g} weeks",
    "middle": f"{_SETTLED:g} to {_VETERAN:g} weeks",
    "old": f"Over {_VETERAN:g} weeks",
}
TENURE_BAND = pl.coalesce(
    pl.when(pl.col("tenure_weeks") < TENURE_WEEKS[tenure][1]).then(pl.lit(band))
    for tenure, band in BANDS.items()
)

_WINDOWS = 13
_COHORTS = 6
_QUARTERLY_WEEKS = 130  # a longer history is told in years


@dataclass(frozen=True)
class Curve:
    name: str
    shares: dict[int, Share]  # by the weeks from the first post to the window's start


def posts_by_tenure(posts: pl.DataFrame) -> list[tuple[str, str, int]]:
    """The posts in each period and band of tenure. Those by nobody in particular are left out."""
    counted = posts.group_by(period=period_names(posts), band=TENURE_BAND).len()
    counts = {(period, band): count for period, band, count in counted.iter_rows()}
    periods = sorted(counted["period"].unique())
    return [
        (period, band, counts.get((period, band), 0))
        for period in periods
        for band in BANDS.values()
    ]


def by_cohort(posts: pl.DataFrame) -> list[Curve]:
    """The latest cohorts: members by the quarter or year of their first post."""
    members = _members(posts).with_columns(name=period_names(posts))
    return _curves(members, sorted(members["name"].unique()))[-_COHORTS:]


def by_first_answer(posts: pl.DataFrame) -> list[Curve]:
    """Members whose first post opened a thread, by whether someone else soon replied."""
    if posts["opens"].all():  # an export without threads cannot tell who was answered
        return []
    askers = _members(posts).filter("opens")
    replies = replies_to(askers, posts)
    in_time = replies.filter(pl.col("at") - pl.col("at_opening") <= ANSWER_WEEKS * WEEK)
    was_answered = pl.col("thread").is_in(in_time["thread"].implode())
    name = pl.when(was_answered).then(pl.lit(ANSWERED)).otherwise(pl.lit(UNANSWERED))
    return _curves(askers.with_columns(name=name), [ANSWERED, UNANSWERED])


def replies_to(openings: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """Others' posts in these threads, unless withheld. The opening's columns are `…_opening`."""
    return (
        posts.filter(~pl.col("opens"), ~pl.col("withheld"))
        .join(openings, on="thread", suffix="_opening")
        .filter((pl.col("member") != pl.col("member_opening")).fill_null(True))
    )


def period_names(posts: pl.DataFrame) -> pl.Expr:
    """The quarter of `at`, or its year in a long history. The names sort in order of time."""
    at = pl.from_epoch(pl.col("at").cast(pl.Int64))
    if (posts.select(pl.max("at") - pl.min("at")).item() or 0) > _QUARTERLY_WEEKS * WEEK:
        return at.dt.year().cast(pl.String)
    return pl.format("{} Q{}", at.dt.year(), at.dt.quarter())


def _members(posts: pl.DataFrame) -> pl.DataFrame:
    """Each member's first post, the windows they posted in, and how many they lived through."""
    at = pl.col("at")
    return (
        posts.with_columns(now=at.max())
        .drop_nulls("member")
        .sort("at", "opens", descending=[False, True])
        .group_by("member")
        .agg(
            pl.col("at", "thread", "opens").first(),
            posted=_window(at - at.first()).unique(),
            lived=_window(pl.col("now").first() - at.first()),
        )
    )


def _curves(members: pl.DataFrame, names: list[str]) -> list[Curve]:
    curves = [Curve(name, _shares(members.filter(name=name))) for name in names]
    return [curve for curve in curves if curve.shares]


def _shares(members: pl.DataFrame) -> dict[int, Share]:
    shares = {}
    for window in range(_WINDOWS):
        seen = members.filter(pl.col("lived") > window)
        if seen.height:
            posted = int(seen["posted"].list.contains(window).sum())
            week = ANSWER_WEEKS + window * WINDOW_WEEKS
            shares[week] = Share(posted, seen.height, members.height - seen.height)
    return shares


def _window(since_first: pl.Expr) -> pl.Expr:
    return ((since_first / WEEK - ANSWER_WEEKS) / WINDOW_WEEKS).floor().cast(pl.Int32)
