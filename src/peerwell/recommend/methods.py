"""The methods of scoring, by name."""

from dataclasses import asdict, fields
from typing import Protocol

import numpy as np

from peerwell.arrays import Floats, SavedModel
from peerwell.errors import InputError
from peerwell.recommend.history import History
from peerwell.recommend.ranking.listwise import Ranker
from peerwell.recommend.ranking.second_core import train_all
from peerwell.recommend.ranking.training import Trained
from peerwell.recommend.scoring import Question, Scorer, Task
from peerwell.recommend.tasks import TASKS
from peerwell.records import Progress
from peerwell.store.database import Database
from peerwell.store.jobs import RANKER_FORMAT, Fit, last_fit
from peerwell.store.model_files import ModelFile

METHODS = ("learned", "recent", "latest", "most-active")


class Published(Protocol):
    """The methods that serve no default. `research` supplies them."""

    def names(self, task: Task) -> tuple[str, ...]: ...

    def fit(self, method: str, history: History, seen: int) -> Scorer: ...

    def score(self, method: str, question: Question) -> Floats: ...


def fixed_scores(method: str, question: Question) -> Floats:
    """The methods that need no fitting."""
    spec = TASKS[question.task]
    weights = {
        "recent": spec.recent_weights,
        "latest": {"idle": -1.0},
        "most-active": {spec.activity: 1.0},
    }[method]
    return np.asarray(sum(weight * question.features[name] for name, weight in weights.items()))


def default_scores(trained: Trained | None, question: Question, insist: bool = False) -> Floats:
    """The learned ranker, where there is one that won on the latest cases and fits the question.

    It learned from members who had posted, so it has nothing to say about one who has not.
    """
    moment = question.moment
    stranger = question.task != "answerers" and not len(moment.written_by(question.subject))
    if trained is None or stranger or trained.names != tuple(question.features):
        return fixed_scores("recent", question)
    return trained.score(question) if trained.wins or insist else fixed_scores("recent", question)


class Methods:
    def __init__(self, database: Database, published: Published) -> None:
        self._file = ModelFile(database.folder, "suggestions", _unpack)
        self._database, self._published = database, published

    def fit(self, history: History, revision: int, progress: Progress) -> None:
        trained = train_all(history, progress)
        self._file.save(_pack({task: model for task, model in trained.items() if model}, revision))

    def version(self) -> Fit | None:
        """Differs after each fit, by whichever process."""
        return last_fit(self._database, "fit")

    def score(self, method: str | None, question: Question) -> Floats:
        is_own = method in (None, *METHODS)
        if not is_own and method not in (names := self._published.names(question.task)):
            raise InputError(
                f"There is no method {method!r} for {question.task}. "
                f"Choose from: {', '.join(METHODS + names)}."
            )
        if not len(question.items):
            return np.zeros(0)
        if method in (None, "learned"):
            trained = (self._file.load() or {}).get(question.task)
            if method and (trained is None or trained.names != tuple(question.features)):
                raise InputError(
                    f"No ranker has been learned for {question.task}. It takes `peerwell fit`, "
                    "and about a hundred past cases."
                )
            return default_scores(trained, question, insist=method is not None)
        return (fixed_scores if is_own else self._published.score)(str(method), question)


def _pack(trained: dict[Task, Trained], revision: int) -> SavedModel:
    manifest: dict[str, object] = {"revision": revision, "format": RANKER_FORMAT}
    arrays: dict[str, Floats] = {}
    for task, model in trained.items():
        facts = asdict(model)
        arrays |= {f"{task}.{name}": values for name, values in facts.pop("ranker").items()}
        manifest[task] = facts
    return SavedModel(manifest, arrays)


def _unpack(saved: SavedModel) -> dict[str, Trained]:
    return {
        task: Trained(
            Ranker(*(saved.arrays[f"{task}.{field.name}"] for field in fields(Ranker))),
            **facts | {"names": tuple(facts["names"])},
        )
        for task, facts in saved.manifest.items()
        if task in TASKS
    }
