"""Questions that a community's own history answers, for training and for measuring.

threads    Just before a member first posts in another's thread: that thread.
groups     Just before a member first posts in an existing group: that group.
answerers  Just after a thread opens: the members who post in it within a week.
people     Just after a member posts: those with whom they form a first tie within a week.

Only members who had already posted are asked about, or count as answers.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from peerwell.arrays import Ints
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


def _debuts(history: History) -> Ints:
    """By member, the number of their first post. It is past the end for those who have none."""
    debuts = np.full(len(history.members) + 1, len(history))
    np.minimum.at(debuts, history.posts.author, np.arange(len(history)))
    debuts[NOBODY] = len(history)
    return debuts


def _threads(history: History, start: int, stop: int) -> Iterator[Case]:
    posts = history.posts
    joins = start + np.flatnonzero(posts.joins[start:stop])
    joins = joins[_debuts(history)[posts.author[joins]] < joins]
    columns = posts.author[joins], joins, posts.day[joins], posts.thread[joins]
    for member, post, day, thread in zip(*(column.tolist() for column in columns), strict=True):
        yield Case(member, post, day, frozenset([thread]))


def _groups(history: History, start: int, stop: int) -> Iterator[Case]:
    posts, filings = history.posts, history.filings
    founded = filings.post[np.unique(filings.group, return_index=True)[1]]
    wanted = filings.enters & (founded[filings.group] < filings.post)
    wanted &= (start <= filings.post) & (filings.post < stop)
    wanted &= _debuts(history)[posts.author[filings.post]] < filings.post
    entered = defaultdict(list)
    for post, group in zip(
        filings.post[wanted].tolist(), filings.group[wanted].tolist(), strict=True
    ):
        entered[post].append(group)
    for post, groups in entered.items():
        yield Case(int(posts.author[post]), post, float(posts.day[post]), frozenset(groups))


def _answerers(history: History, start: int, stop: int) -> Iterator[Case]:
    posts = history.posts
    joins = start + np.flatnonzero(posts.joins[start:stop])
    openings = history.opening_post.values[posts.thread[joins]]
    prompt = (openings >= start) & (posts.day[joins] - posts.day[openings] <= _HORIZON_DAYS)
    prompt &= _debuts(history)[posts.author[joins]] < openings
    answered = defaultdict(list)
    for opening, member in zip(
        openings[prompt].tolist(), posts.author[joins[prompt]].tolist(), strict=True
    ):
        answered[opening].append(member)
    for post, members in answered.items():
        yield Case(int(posts.thread[post]), post + 1, float(posts.day[post]), frozenset(members))


def _people(history: History, start: int, stop: int) -> Iterator[Case]:
    authors, partners, days = (
        getattr(history.posts, column)[start:stop].tolist()
        for column in ("author", "partner", "day")
    )
    debuts = _debuts(history).tolist()
    met: defaultdict[int, deque[tuple[int, int]]] = defaultdict(deque)
    for row in np.flatnonzero(history.posts.meets[start:stop]).tolist():
        met[authors[row]].append((row, partners[row]))
        met[partners[row]].append((row, authors[row]))
    next_ask: dict[int, float] = {NOBODY: np.inf}
    for row, (member, day) in enumerate(zip(authors, days, strict=True)):
        if day < next_ask.get(member, day):
            continue
        next_ask[member] = day + _DAYS_BETWEEN_ASKS
        ahead, truth = met[member], []
        while ahead and ahead[0][0] <= row:
            ahead.popleft()
        for when, other in ahead:
            if days[when] - day > _HORIZON_DAYS:
                break
            if debuts[other] <= start + row:
                truth.append(other)
        if truth:
            yield Case(member, start + row + 1, day, frozenset(truth))
