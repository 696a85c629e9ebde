"""Who belongs where, and what a member sees of each group when choosing where to post."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from peerwell.arrays import Floats, Ints

_HALF_LIVES = np.array([[1 / 24], [1.0], [7.0], [28.0], [365.0]])  # days
_SPANS = ("hour", "day", "week", "month", "year")
_FAINT_POSTS, _FAINT_FIT = 0.05, 0.01  # keep logarithms finite

_GROUP_FEATURES = tuple(f"group's posts, {span}" for span in _SPANS)
JOIN_FEATURES = (*_GROUP_FEATURES, "group's members", "fit")
RETURN_FEATURES = (
    *_GROUP_FEATURES,
    *(f"own posts, {span}" for span in _SPANS),
    "fit on joining",
    "founded it",
    "posted last",
)


class Post(NamedTuple):
    day: float
    member: int
    group: int  # numbered in order of founding


class Options(NamedTuple):
    groups: Ints
    features: Floats  # features x groups


@dataclass
class _Member:
    groups: Ints
    posts: Floats  # half-lives x groups, as of `day`
    fits: Floats  # as they were on joining
    day: float


class Forum:
    """The same state serves to learn from real posts and to draw simulated ones."""

    def __init__(self, groups: int) -> None:
        self.posts: list[Post] = []
        self.founded = 0
        self._activity = np.zeros((len(_HALF_LIVES), groups))
        self._shared = np.zeros((groups, groups))  # members in common; the diagonal is each size
        self._founders, self._last = np.zeros((2, groups), np.int64)
        self._members: dict[int, _Member] = {}
        self._day = -np.inf

    def groups_of(self, member: int) -> Ints:
        return self._members[member].groups if member in self._members else np.zeros(0, np.int64)

    def open_to(self, member: int) -> Ints:
        """The groups that exist, and in which the member has not posted."""
        unjoined = np.ones(self.founded, np.bool_)
        unjoined[self.groups_of(member)] = False
        return np.flatnonzero(unjoined)

    def busyness(self, groups: Ints) -> Floats:
        """Posts with a half-life of a week, by which a Most Active list is ordered."""
        return np.asarray(self._activity[_SPANS.index("week"), groups])

    def to_join(self, member: int, day: float) -> Options:
        groups = self.open_to(member)
        size = np.log(self._shared.diagonal()[groups])
        fit = self._fit(member)[groups]
        return Options(groups, np.vstack([self._recent(groups, day), size, fit]))

    def to_return(self, member: int, day: float) -> Options:
        own = self._members[member]
        written = np.log(own.posts * _kept(day - own.day) + _FAINT_POSTS)
        roles = self._founders[own.groups] == member, self._last[own.groups] == member
        features = self._recent(own.groups, day), written, own.fits, *roles
        return Options(own.groups, np.vstack(features))

    def add(self, post: Post) -> None:
        day, member, group = post
        self.posts.append(post)
        if group == self.founded:
            self._founders[group] = member
            self.founded += 1
        self._last[group] = member
        self._activity *= _kept(day - self._day)
        self._activity[:, group] += 1
        self._day = day
        if group not in self.groups_of(member):
            self._join(post)
        own = self._members[member]
        own.posts, own.day = own.posts * _kept(day - own.day) + (own.groups == group), day

    def _join(self, post: Post) -> None:
        day, member, group = post
        fit, others = self._fit(member)[group], self.groups_of(member)
        self._shared[group, others] += 1
        self._shared[others, group] += 1
        self._shared[group, group] += 1
        blank = _Member(others, np.zeros((len(_HALF_LIVES), 0)), np.zeros(0), day)
        own = self._members.setdefault(member, blank)
        own.groups, own.fits = np.append(others, group), np.append(own.fits, fit)
        own.posts = np.hstack([own.posts, np.zeros_like(_HALF_LIVES)])

    def _recent(self, groups: Ints, day: float) -> Floats:
        return np.log(self._activity[:, groups] * _kept(day - self._day) + _FAINT_POSTS)

    def _fit(self, member: int) -> Floats:
        """The log of the mean cosine between each group's members and those of the member's."""
        own, scale = self.groups_of(member), self._shared.diagonal().clip(min=1) ** -0.5
        cosines = scale[own] @ self._shared[own] * scale / max(len(own), 1)
        return np.asarray(np.log(cosines + _FAINT_FIT))


def _kept(days: float) -> Floats:
    return np.asarray(np.exp2(-days / _HALF_LIVES))
