"""Measures each topic model on texts that it did not learn from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge

from peerwell.arrays import Floats
from peerwell.errors import InputError
from peerwell.records import FORUM, Progress, no_progress
from peerwell.research.dialects.corpus import (
    CHARACTERS_READ,
    Corpus,
    build_corpus,
    count_words,
    labels_of,
    term_columns,
)
from peerwell.research.dialects.models import ROUNDS, Model, lda_config
from peerwell.research.dialects.queries import TrainingText, sample_texts
from peerwell.research.dialects.retrieval import RetrievalResult, Trial, measure_retrieval
from peerwell.research.topic_models import SAMPLE
from peerwell.stats.metrics import Estimate, bootstrap
from peerwell.store.database import Database
from peerwell.topics import (
    DiaTmConfig,
    LdaConfig,
    TauLda,
    TauLdaConfig,
    fit_diatm,
    fit_lda,
    fit_taulda,
    matched_start,
)
from peerwell.topics.measures import log_likelihoods, split_tokens, topic_divergence

# Neighbours are often replies to, or versions of, each other, so texts are held out in runs.
_FOLDS, _RUN = 5, 10
_FEWEST_TESTED = 10  # in all, and in a collection for its overlap to be given
_RESAMPLES = 500
_MODELS = 9


@dataclass(frozen=True)
class ModelResult:
    model: str
    perplexity: Estimate
    rmse: Estimate | None  # on posts and labelled documents; None unless their labels differ
    divergence: dict[str, float]  # KL from the topics of the most lay collection, by collection


@dataclass(frozen=True)
class TopicReport:
    topics: int
    trained: int
    tested: int
    lay_collection: str
    models: list[ModelResult]
    retrieval: list[RetrievalResult]


def evaluate_topics(
    database: Database,
    trial: Trial | None = None,
    topics: int | None = None,
    vocabulary: str = "turns",
    progress: Progress = no_progress,
) -> TopicReport:
    """The texts of a `trial` join the training texts, as they would in a workspace."""
    texts = sample_texts(database, SAMPLE, CHARACTERS_READ)
    held = np.arange(len(texts)) // _RUN % _FOLDS == _FOLDS - 1
    training = [texts[row] for row in np.flatnonzero(~held)] + (trial.texts if trial else [])
    corpus = build_corpus(training, vocabulary)
    test = _HeldOut([texts[row] for row in np.flatnonzero(held)], corpus)
    config = lda_config(corpus, topics)
    models, results = {}, []
    progress("Measuring topic models", 0, _MODELS)
    for name, model in _variants(corpus, config):
        models[name] = model
        results.append(test.measure(name, model))
        progress("Measuring topic models", len(models), _MODELS)
    retrieval = measure_retrieval(trial, corpus, models) if trial else []
    sizes = len(corpus.labels), len(test.labels)
    return TopicReport(config.topics, *sizes, test.lay_collection, results, retrieval)


def _variants(corpus: Corpus, config: LdaConfig) -> Iterator[tuple[str, Model]]:
    counts, labels = corpus.counts, corpus.labels
    yield "lda", (lda := fit_lda(counts, config))
    yield "lda, twice the topics", fit_lda(counts, replace(config, topics=2 * config.topics))
    yield "supervised lda", fit_taulda(counts, labels, lda.beta, TauLdaConfig(rounds=ROUNDS))
    start = matched_start(counts, corpus.dialects, config)
    for features in ("none", "bound", "free"):
        options = DiaTmConfig(features, rounds=ROUNDS)
        model = fit_diatm(counts, corpus.dialects, corpus.collections, start, options)
        yield f"diatm {features}", model
    for response in ("lr", "lad", "cr"):
        responding = TauLdaConfig(response, rounds=ROUNDS)
        yield f"taulda {response}", fit_taulda(counts, labels, start, responding)


class _HeldOut:
    """Test texts. A model sees their words alone: no label, and no collection."""

    def __init__(self, texts: list[TrainingText], corpus: Corpus) -> None:
        counts = count_words((text.text for text in texts), term_columns(corpus.words))
        rows = np.flatnonzero(counts.sum(axis=1) > 1)
        if len(rows) < _FEWEST_TESTED:
            raise InputError("There are too few texts to hold out. Import posts or add documents.")
        texts = [texts[row] for row in rows]
        self._corpus, self._counts, self.labels = corpus, counts[rows], labels_of(texts)
        self._seen, self._hidden = split_tokens(self._counts)
        self._known = np.array([t.collection == FORUM or t.technicality is not None for t in texts])
        names = np.array([text.collection for text in texts])
        members = {str(name): names == name for name in np.unique(names)}
        self._members = {n: mask for n, mask in members.items() if mask.sum() >= _FEWEST_TESTED}
        levels = {name: self.labels[mask].mean() for name, mask in self._members.items()}
        self.lay_collection = min(levels, key=lambda n: (levels[n], n != FORUM), default="")

    def measure(self, name: str, model: Model) -> ModelResult:
        fits = log_likelihoods(self._hidden, model.posterior(self._seen).mixture(), model.beta)
        perplexity = _resampled(-fits, self._hidden.sum(axis=1), np.exp)
        shares = model.posterior(self._counts).topic_shares()
        divergence = {
            other: topic_divergence(shares[self._members[self.lay_collection]], shares[mask])
            for other, mask in self._members.items()
            if other != self.lay_collection
        }
        return ModelResult(name, perplexity, self._rmse(model), divergence)

    def _rmse(self, model: Model) -> Estimate | None:
        labels = self.labels[self._known]
        if len(set(labels)) < 2:
            return None
        errors = _predict(model, self._corpus, self._counts[self._known]) - labels
        return _resampled(errors**2, np.ones(len(errors)), np.sqrt)


def _predict(model: Model, corpus: Corpus, counts: csr_array) -> Floats:
    """A model with no response of its own gets a regression on its shares."""
    if isinstance(model, TauLda):
        return model.predict(counts)
    known, new = (
        model.posterior(table).mixture().reshape(table.shape[0], -1)
        for table in (corpus.counts, counts)
    )
    predicted: Floats = np.clip(Ridge(alpha=0.1).fit(known, corpus.labels).predict(new), 0, 1)
    return predicted


def _resampled(totals: Floats, sizes: Floats, scale: Callable[[Floats], Floats]) -> Estimate:
    """A ratio of sums over texts, with a bootstrap interval."""
    ratio = bootstrap(lambda a, b: a.sum() / max(b.sum(), 1), totals, sizes, resamples=_RESAMPLES)
    return Estimate(*scale(np.array(ratio)).tolist())
