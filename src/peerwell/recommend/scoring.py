"""What every method of scoring has in common."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from peerwell.arrays import Floats, Ints, Mask
from peerwell.recommend.moment import Moment
from peerwell.recommend.totals import Features

Task = Literal["threads", "groups", "people", "answerers"]


class Question(NamedTuple):
    """Candidates to rank. Subjects and items are row numbers in the moment's History."""

    task: Task
    moment: Moment
    subject: int  # a member, who may be NOBODY; for answerers, a thread
    items: Ints
    features: Features

    def narrowed(self, kept: Mask) -> "Question":
        features = {
            name: value[kept] if np.ndim(value) else value for name, value in self.features.items()
        }
        return self._replace(items=self.items[kept], features=features)


Scorer = Callable[[Question], Floats]
"""Gives each of a question's items a finite score. Higher is better."""
