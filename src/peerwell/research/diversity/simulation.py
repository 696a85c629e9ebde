"""Plays the later half of a community's history again, under one way of suggesting groups.

Every real post keeps its time and its author, and whether it founded a group, joined one or
returned to one. Which group is drawn afresh, so each choice changes what later members find.
"""

import math
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from peerwell.arrays import Floats, Ints
from peerwell.errors import InputError
from peerwell.recommend.ranking.training import Trained
from peerwell.records import Progress, no_progress
from peerwell.research.diversity.behaviour import find_turns, learn_behaviour, rates
from peerwell.research.diversity.forum import Forum, Post
from peerwell.research.diversity.outcomes import JUDGED_WEEKS, Outcome, measure
from peerwell.research.diversity.policies import SAFEGUARDS, Suggester, train_ranker
from peerwell.settings import Settings
from peerwell.store.database import DAY

MOST_POSTS, MOST_GROUPS, FEWEST_GROUPS = 60_000, 1000, 10


@dataclass(frozen=True)
class Assumptions:
    """What a history without suggestions cannot tell."""

    length: int = 5  # of a list
    pull: float = 10.0  # how many times as fast a member joins a group for its being listed
    blind: float = 0.0  # the share of joins that go to any listed group, whatever it is like
    added: float = 0.0  # the share of a list's joins that come on top of the member's own

    def __post_init__(self) -> None:
        if not (isinstance(self.length, int) and 1 <= self.length <= 100):
            raise InputError(f"length is a whole number from 1 to 100, not {self.length}.")
        if not 1 <= self.pull <= 1e6:
            raise InputError(f"pull is from 1, for no effect, to a million, not {self.pull}.")
        for name in "blind", "added":
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"{name} is a share from 0 to 1, not {getattr(self, name)}.")


class Simulation:
    """What all the runs on one community share. `posts` has `group`, `member` and `at`."""

    def __init__(
        self, posts: pl.DataFrame, settings: Settings, progress: Progress = no_progress
    ) -> None:
        self._real, self._settings, self._progress = _numbered(posts), settings, progress
        self.start = len(self._real) // 2
        self.groups = len({post.group for post in self._real})
        self.weeks = (self._real[-1].day - self._real[self.start].day) / 7 if self._real else 0.0
        if self.groups < FEWEST_GROUPS or self.weeks < JUDGED_WEEKS:
            raise InputError(
                f"The simulation needs {FEWEST_GROUPS} groups with public posts, and the later "
                f"half of those posts must span {JUDGED_WEEKS} weeks. "
                f"Groups here: {self.groups}. Weeks: {math.floor(self.weeks)}."
            )
        progress("Learning how members choose", 0, None)
        self._forum = Forum(self.groups)
        for post in self._real[: self.start]:
            self._forum.add(post)
        self.turns = find_turns(self._real)[self.start :]
        self.behaviour = learn_behaviour(self._opening(), self.turns)
        self.real = measure(self._real, self.start, settings.living_posts_per_week)

    @cached_property
    def ranker(self) -> Trained | None:
        return train_ranker(self._forum.posts, self._progress)

    def run(self, policy: str, assumed: Assumptions, seed: int) -> tuple[Outcome, float]:
        """How the groups end, and the share of joins that a list brought about."""
        forum, random = self._opening(), np.random.default_rng(seed)
        ranker = self.ranker if policy in SAFEGUARDS else None
        suggester = Suggester(policy, forum, ranker, self._settings, random.spawn(1)[0])
        steered: list[bool] = []
        # Each turn has its own draws, so that policies under one seed share their luck.
        for (post, act), luck in zip(self.turns, random.random((len(self.turns), 5)), strict=True):
            day, member, group = post
            if act == "founds":
                chosen = [group]
            elif act == "joins" and len(forum.groups_of(member)) < forum.founded:
                listed = suggester.suggest(member, day, assumed.length)
                chosen, followed = self._join(forum, post, listed, assumed, luck)
                steered += [followed and not place for place in range(len(chosen))]
            else:
                options = forum.to_return(member, day)
                chosen = [_pick(options.groups, rates(options, self.behaviour.returning), luck[0])]
            for group in chosen:
                forum.add(Post(day, member, group))
        line = self._settings.living_posts_per_week
        return measure(forum.posts, self.start, line), sum(steered) / max(len(steered), 1)

    def _opening(self) -> Forum:
        """A copy of the forum as it really was. Its posts need no copies of their own."""
        return deepcopy(self._forum, {id(self._forum.posts): list(self._forum.posts)})

    def _join(
        self, forum: Forum, post: Post, listed: Ints, assumed: Assumptions, luck: Floats
    ) -> tuple[list[int], bool]:
        """The groups joined, and whether the first is the list's doing."""
        options = forum.to_join(post.member, post.day)
        usual = rates(options, self.behaviour.joining)
        own = _pick(options.groups, usual, luck[0])
        extra = (assumed.pull - 1) * usual[np.searchsorted(options.groups, listed)]
        if len(listed) and luck[1] < assumed.blind:
            extra = np.ones(len(listed))
        elif luck[2] >= extra.sum() / (extra.sum() + usual.sum()):
            return [own], False
        taken = _pick(listed, extra, luck[3])
        return [taken, own] if luck[4] < assumed.added and taken != own else [taken], True


def _pick(groups: Ints, weights: Floats, luck: float) -> int:
    totals = weights.cumsum()
    return int(groups[totals.searchsorted(luck * totals[-1])])


def _numbered(posts: pl.DataFrame) -> list[Post]:
    """The latest posts of the busiest groups, with members and groups numbered as they appear."""
    posts = posts.drop_nulls(["group", "member"]).sort("at", maintain_order=True).tail(MOST_POSTS)
    sizes = posts.group_by("group", maintain_order=True).len()
    busiest = sizes.sort("len", descending=True, maintain_order=True).head(MOST_GROUPS)
    kept = posts.filter(pl.col("group").is_in(busiest["group"].implode()))
    members: dict[str, int] = {}
    groups: dict[str, int] = {}
    return [
        Post(at / DAY, members.setdefault(who, len(members)), groups.setdefault(group, len(groups)))
        for at, who, group in kept.select("at", "member", "group").iter_rows()
    ]
