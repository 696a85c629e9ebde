"""What every method of scoring has in common."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from peerwell.arrays import Floats, Ints
from peerwell.recommend.moment import Features, Moment

Task = Literal["threads", "groups", "people", "answerers"]


class Question(NamedTuple):
    """Candidates to rank. Subjects and items are row numbers in the moment's History."""

    task: Task
    moment: Moment
    subject: int  # a member, who may be NOBODY; for answerers, a thread
    items: Ints
    features: Features


Scorer = Callable[[Question], Floats]
"""Gives each of a question's items a finite score. Higher is better."""
