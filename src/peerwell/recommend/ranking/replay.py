"""Questions that a community's own history answers, for training and for measuring.

threads    Just before a member first posts in another's thread: that thread.
groups     Just before a member first posts in an existing group: that group.
answerers  Just after a thread opens: the members who post in it within a week.
people     Just after a member posts: those with whom they form a first tie within a week.

Only members who had already posted are asked about, or count as answers.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from peerwell.recommend.history import NOBODY, History
from peerwell.recommend.moment import Moment
from peerwell.recommend.scoring import Question, Task
from peerwell.recommend.tasks import TASKS, ask

_HORIZON_DAYS = 7.0
_DAYS_BETWEEN_ASKS = 4.0  # so that a busy member is not most of the questions about people


class Case(NamedTuple):
    subject: int
    seen: int
    day: float
    truth: frozenset[int]


def find_cases(history: History, task: Task, start: int, stop: int) -> list[Case]:
    """The cases that arise from post `start` on, with answers from before post `stop`."""
    find = {"threads": _threads, "groups": _groups, "answerers": _answerers, "people": _people}
    return sorted(find[task](history, start, stop), key=lambda case: case.seen)


def pose(history: History, task: Task, case: Case) -> Question:
    return ask(task, Moment(history, case.seen, case.day), case.subject, TASKS[task].candidates)


def _has_posted(history: History, member: int, seen: int) -> bool:
    posts = history.written.lists.get(member)
    return posts is not None and posts[0] < seen


def _threads(history: History, start: int, stop: int) -> Iterator[Case]:
    posts = history.posts
    for post in (start + np.flatnonzero(posts.joins[start:stop])).tolist():
        if _has_posted(history, member := int(posts.author[post]), post):
            yield Case(member, post, float(posts.day[post]), frozenset([int(posts.thread[post])]))


def _groups(history: History, start: int, stop: int) -> Iterator[Case]:
    posts, filings = history.posts, history.filings
    founded = filings.post[np.unique(filings.group, return_index=True)[1]]
    wanted = filings.enters & (founded[filings.group] < filings.post)
    wanted &= (start <= filings.post) & (filings.post < stop)
    entered = defaultdict(list)
    for post, group in zip(
        filings.post[wanted].tolist(), filings.group[wanted].tolist(), strict=True
    ):
        entered[post].append(group)
    for post, groups in entered.items():
        if _has_posted(history, member := int(posts.author[post]), post):
            yield Case(member, post, float(posts.day[post]), frozenset(groups))


def _answerers(history: History, start: int, stop: int) -> Iterator[Case]:
    posts = history.posts
    joins = start + np.flatnonzero(posts.joins[start:stop])
    openings = history.opening_post.values[posts.thread[joins]]
    prompt = (openings >= start) & (posts.day[joins] - posts.day[openings] <= _HORIZON_DAYS)
    answered = defaultdict(list)
    for opening, member in zip(
        openings[prompt].tolist(), posts.author[joins[prompt]].tolist(), strict=True
    ):
        if _has_posted(history, member, opening):
            answered[opening].append(member)
    for post, members in answered.items():
        yield Case(int(posts.thread[post]), post + 1, float(posts.day[post]), frozenset(members))


def _people(history: History, start: int, stop: int) -> Iterator[Case]:
    authors, partners, days = (
        getattr(history.posts, column)[start:stop].tolist()
        for column in ("author", "partner", "day")
    )
    met = defaultdict(list)
    for row in np.flatnonzero(history.posts.meets[start:stop]).tolist():
        met[authors[row]].append((row, partners[row]))
        met[partners[row]].append((row, authors[row]))
    next_ask: dict[int, float] = {NOBODY: np.inf}
    for row, (member, day) in enumerate(zip(authors, days, strict=True)):
        if day < next_ask.get(member, day):
            continue
        next_ask[member] = day + _DAYS_BETWEEN_ASKS
        if truth := frozenset(
            other
            for when, other in met[member]
            if when > row
            and days[when] - day <= _HORIZON_DAYS
            and _has_posted(history, other, start + row + 1)
        ):
            yield Case(member, start + row + 1, day, truth)
