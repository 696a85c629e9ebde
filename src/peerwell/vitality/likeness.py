"""How alike the popular groups' memberships are, period by period."""

from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

import polars as pl

from peerwell.vitality.cohorts import period_names

POPULAR_GROUPS = 10


@dataclass(frozen=True)
class Likeness:
    period: str
    overlap: float  # Jaccard's index, averaged over the pairs of groups
    by_chance: float  # the same, had groups of these sizes drawn their members independently
    in_several: int  # members who posted in more than one of the groups
    in_one: int


def likeness(posts: pl.DataFrame) -> list[Likeness]:
    """Among the groups in which most members posted in each period, if there were two or more."""
    memberships = (
        posts.with_columns(period=period_names(posts))
        .drop_nulls("member")
        .unique(["period", "group", "member"])
        .sort("period", "group")
    )
    return [
        compare_groups(str(period), rows)
        for (period,), rows in memberships.group_by("period", maintain_order=True)
        if rows["group"].n_unique() > 1
    ]


def compare_groups(period: str, memberships: pl.DataFrame) -> Likeness:
    """`memberships` has one row for each `group` and `member`, and two groups or more."""
    everyone = memberships["member"].n_unique()
    lists = memberships.group_by("group", maintain_order=True).agg("member")["member"].to_list()
    popular = sorted(map(set, lists), key=len, reverse=True)[:POPULAR_GROUPS]
    pairs = list(combinations(popular, 2))
    in_several = len(set().union(*(one & other for one, other in pairs)))
    return Likeness(
        period,
        fmean(_jaccard(len(a), len(b), len(a & b)) for a, b in pairs),
        fmean(_jaccard(len(a), len(b), len(a) * len(b) / everyone) for a, b in pairs),
        in_several,
        len(set().union(*popular)) - in_several,
    )


def _jaccard(one: int, other: int, both: float) -> float:
    return both / (one + other - both)
