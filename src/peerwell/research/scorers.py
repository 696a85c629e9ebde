"""The published methods of suggesting, by name. Each is imported on first use."""

import threading
from collections.abc import Callable
from weakref import WeakKeyDictionary

from peerwell.arrays import Floats
from peerwell.errors import InputError
from peerwell.recommend.history import History, Lineage
from peerwell.recommend.scoring import Question, Scorer, Task

_REFIT_GROWTH = 1.05  # a method is fitted again when the history has grown this much


class PublishedScorers:
    """Threads may share it. Only those that need a fit wait for one."""

    def __init__(self) -> None:
        self.fit_on_first_use: Callable[[str, History, int], Scorer] | None = None  # else `fit`
        # Row numbers hold for one lineage alone, so its models go with it.
        self._fitted = WeakKeyDictionary[Lineage, dict[str, tuple[int, Scorer]]]()
        self._fitting = threading.Lock()

    def names(self, task: Task) -> tuple[str, ...]:
        from peerwell.research.factors.config import FACTOR_METHODS
        from peerwell.research.links.scorer import LINK_METHODS

        return LINK_METHODS if task == "people" else FACTOR_METHODS

    def fit(self, method: str, history: History, seen: int) -> Scorer:
        if method in self.names("people"):
            from peerwell.research.links.scorer import fit_link_scorer

            return fit_link_scorer(method, history, seen)
        from peerwell.research.factors.scorer import FactorScorer  # loads numba

        return FactorScorer(method, history, seen)

    def score(self, method: str, question: Question) -> Floats:
        """Fitted on first use and kept in memory, never on posts later than the question."""
        history, seen = question.moment.history, question.moment.seen
        if not (scorer := self._kept(method, history, seen)):
            with self._fitting:
                if not (scorer := self._kept(method, history, seen)):
                    scorer = (self.fit_on_first_use or self.fit)(method, history, seen)
                    self._fitted.setdefault(history.lineage, {})[method] = seen, scorer
        scores = scorer(question)
        if question.task == "people" and not scores.any():
            raise InputError(
                f"{method} reads only public posts, and none of these members has one from "
                "the last four weeks. Use the default method."
            )
        return scores

    def _kept(self, method: str, history: History, seen: int) -> Scorer | None:
        fitted = self._fitted.get(history.lineage, {}).get(method)
        return fitted[1] if fitted and fitted[0] <= seen <= fitted[0] * _REFIT_GROWTH else None
