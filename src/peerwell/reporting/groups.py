"""The groups of a report: those whose posts fell, and the busiest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from peerwell.reporting import chance
from peerwell.reporting.values import is_small
from peerwell.stats.small_counts import FEWEST

_BUSIEST = 20
_FALLEN = 2 / 3


class Activity(NamedTuple):
    members: int
    posts: int


@dataclass(frozen=True)
class GroupRow:
    name: str
    fell: bool
    now: Activity | None  # None: hidden
    before: Activity | None  # None: hidden, or the posts do not cover that period


class GroupPosts:
    """One period's posts, by group."""

    def __init__(self, posts: pl.DataFrame, groups: pl.DataFrame) -> None:
        self._none = posts.clear()
        parts = posts.join(groups, on="key").partition_by("group", as_dict=True, include_key=False)
        self._rows = {str(group): rows for (group,), rows in parts.items()}
        self._sizes = {group: _activity(rows) for group, rows in self._rows.items()}
        self._total = _activity(posts)
        self._ungrouped = posts.join(groups, on="key", how="anti").height

    def rows(self, group: str) -> pl.DataFrame:
        return self._rows.get(group, self._none)

    def size(self, group: str) -> Activity:
        return self._sizes.get(group, Activity(0, 0))

    def shown(self, groups: list[str], fallen: list[str]) -> dict[str, Activity]:
        """Without small ones, and without the next smallest while the totals would reveal them."""
        sizes = {group: self.size(group) for group in groups}
        large = [group for group in groups if sizes[group].members >= FEWEST]
        large.sort(key=lambda group: (group in fallen, sizes[group]))
        while large and self._leave_few([sizes[group] for group in large]):
            del large[0]
        return {group: size for group, size in sizes.items() if group in large or not size.posts}

    def _leave_few(self, sizes: list[Activity]) -> bool:
        """A remainder that is all in no group tells of no group, however small it is."""
        posts = self._total.posts - sum(size.posts for size in sizes)
        members = self._total.members - sum(size.members for size in sizes)
        return posts > self._ungrouped and (is_small(posts) or is_small(members))


def group_rows(
    names: Mapping[str, str], now: GroupPosts, before: GroupPosts | None, ratio: float
) -> list[GroupRow]:
    """Those whose posts fell, then the busiest. None in which under five posted in both periods."""
    earlier = before or now
    large = [it for it in names if max(now.size(it).members, earlier.size(it).members) >= FEWEST]
    large.sort(key=lambda it: (-now.size(it).posts, -earlier.size(it).posts, names[it]))
    fallen = _fallen(large, now, before, ratio) if before else []
    listed = [*fallen, *[group for group in large if group not in fallen][:_BUSIEST]]
    shown_now = now.shown(listed, fallen)
    shown_before = before.shown(listed, fallen) if before else {}
    return [
        GroupRow(names[group], group in fallen, shown_now.get(group), shown_before.get(group))
        for group in listed
    ]


def _fallen(groups: list[str], now: GroupPosts, before: GroupPosts, ratio: float) -> list[str]:
    """The greatest loss first. Among hundreds of groups, some would fall by chance alone."""
    from scipy.stats import false_discovery_control

    tested = [group for group in groups if before.size(group).members >= FEWEST]
    luck = [
        chance.of_counts(now.rows(group), before.rows(group), ratio) / 2  # only a fall counts
        if now.size(group).posts <= _FALLEN * ratio * before.size(group).posts
        else 1.0
        for group in tested
    ]
    rates = zip(tested, false_discovery_control(luck), strict=True)
    fallen = [group for group, rate in rates if rate < chance.FALSE_CLAIMS]
    return sorted(fallen, key=lambda group: now.size(group).posts - before.size(group).posts)


def _activity(posts: pl.DataFrame) -> Activity:
    return Activity(posts["member"].drop_nulls().n_unique(), posts.height)
