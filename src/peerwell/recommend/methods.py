"""The methods of scoring, by name."""

import numpy as np

from peerwell.arrays import Floats
from peerwell.recommend.history import History
from peerwell.recommend.scoring import Question
from peerwell.recommend.tasks import TASKS
from peerwell.records import Progress
from peerwell.store.database import Database


class Methods:
    def __init__(self, database: Database) -> None:
        self._database = database

    def fit(self, progress: Progress) -> None:
        progress("Reading the history", 0, None)
        History()

    def score(self, method: str | None, question: Question) -> Floats:
        weights = TASKS[question.task].recent_weights.items()
        return np.asarray(sum(weight * question.features[name] for name, weight in weights))
