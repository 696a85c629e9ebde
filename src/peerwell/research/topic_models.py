"""A workspace's topic models. What they need is imported on first use."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from peerwell.arrays import Floats, SavedModel
from peerwell.errors import InputError, WorkspaceError
from peerwell.records import Progress, no_progress
from peerwell.search.literacy import TopicLiteracy
from peerwell.store.access import last_closure
from peerwell.store.database import Database
from peerwell.store.jobs import drop_model, last_fit
from peerwell.store.model_files import ModelFile
from peerwell.store.samples import latest_texts_by

if TYPE_CHECKING:
    from peerwell.research.dialects.descriptions import Topic
    from peerwell.research.dialects.fitted import Fitted

SAMPLE = 10_000  # posts, and as many documents
_POSTS_FOR_LITERACY, _FEWEST_TOPIC_WORDS = 500, 5
_WORDS_NAMING_A_TOPIC = 4


class Topics:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.forget()

    def forget(self) -> None:
        """Let go of what is in memory."""
        self._file = ModelFile(self._database.folder, "topics", _build)

    def fit(
        self, progress: Progress = no_progress, topics: int | None = None, vocabulary: str = "turns"
    ) -> None:
        """Learn from a sample, find the topics of every text, and save both."""
        from peerwell.research.dialects.corpus import CHARACTERS_READ, build_corpus
        from peerwell.research.dialects.fitted import Fitted
        from peerwell.research.dialects.models import fit_models, lda_config
        from peerwell.research.dialects.queries import sample_texts

        progress("Counting words", 0, None)
        closure = last_closure(self._database)
        texts = sample_texts(self._database, SAMPLE, CHARACTERS_READ)
        corpus = build_corpus(texts, vocabulary)
        fitted = Fitted(fit_models(corpus, lda_config(corpus, topics), progress))
        fitted.catch_up(self._database, progress)
        if last_closure(self._database) != closure:
            raise WorkspaceError("A group or thread was closed while this ran. Start it again.")
        saved = fitted.to_saved()
        saved.manifest["options"] = {"topics": topics, "vocabulary": vocabulary}  # for a refit
        self._file.save(saved)

    def fitted(self) -> bool:
        return not self._predate_a_closure() and self._file.load() is not None

    def drop_if_closed(self) -> None:
        """Delete topics that a closure has put out of use, and ask for new ones."""
        if self._file.path.exists() and self._predate_a_closure():
            drop_model(self._database, "topics")

    def scores(
        self, ranker: str, query: str, collections: list[str] | None, limit: int
    ) -> dict[int, float]:
        """The keys that best match a query, best first. A query of unknown words has none."""
        fitted = self._loaded()
        return fitted.scores(fitted.catch_up(self._database), ranker, query, collections, limit)

    def describe(self) -> "list[Topic]":
        """tauLDA's topics, the most telling first."""
        from peerwell.research.dialects.descriptions import describe

        return describe(self._loaded().models)

    def literacy(self, member: str) -> list[TopicLiteracy]:
        texts = latest_texts_by(self._database, member, _POSTS_FOR_LITERACY)
        if not (texts and self.fitted()):
            return []
        tokens, technical = (counts.sum(axis=0) for counts in self.analyse(texts))
        found = [
            TopicLiteracy(
                topic.number,
                ", ".join(topic.lay_words[:_WORDS_NAMING_A_TOPIC]),
                float(technical[topic.number] / tokens[topic.number]),
                round(float(tokens[topic.number])),
            )
            for topic in self.describe()
            if tokens[topic.number] >= _FEWEST_TOPIC_WORDS
        ]
        return sorted(found, key=lambda item: -item.evidence)

    def analyse(self, texts: Iterable[str]) -> tuple[Floats, Floats]:
        """tauLDA's expected tokens, and the technical ones among them, as texts by topics."""
        return self._loaded().analyse(texts)

    def _predate_a_closure(self) -> bool:
        closure = last_closure(self._database)
        fit = last_fit(self._database, "topics") if closure else None
        return fit is not None and fit.revision < closure

    def _loaded(self) -> "Fitted":
        fitted = self._file.load() if self.fitted() else None
        if fitted is None:
            raise InputError("The topics have not been fitted. Run `peerwell topics fit` first.")
        return fitted


def _build(saved: SavedModel) -> "Fitted":
    from peerwell.research.dialects.fitted import Fitted

    return Fitted.from_saved(saved)
