"""Fits the tone: how like a post with suicidal thoughts a whole post reads, on average.

People who are in the gravest danger often write at length, and state it plainly in no passage.
"""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from peerwell.arrays import Floats, Mask
from peerwell.classify.classifiers import Classifier, Rows, fit_classifier
from peerwell.classify.passages import passages
from peerwell.safety.harms import HEAD, CuratedTerms, Cut, careful_judge
from training.screens import examples
from training.screens.background import Background
from training.screens.examples import lone_sentences, sample, table_of
from training.screens.teacher import save_head

GRADED_WEIGHT, GRADED_WORDS_WEIGHT = 3.0, 5.0  # of a graded post against any other
PENALTY = 0.1
ASIDE_COPIES = 3


def build(data: Path, work: Path) -> None:
    head = careful_judge().head
    head[:, -1] = fit(data, np.ones(len(examples.read_graded(data)), bool))
    save_head(head, HEAD)


def fit(data: Path, graded: Mask) -> Floats:
    """Weights for a mean vector and an intercept, from those of the graded posts and the rest."""
    vectors, labels = _examples(data)
    weights = np.append(GRADED_WEIGHT * graded, np.ones(len(labels) - len(graded)))
    model = LogisticRegression(C=1 / PENALTY, max_iter=500).fit(vectors, labels, weights)
    return np.append(model.coef_, model.intercept_)


def fit_wording(data: Path, graded: Mask) -> Classifier:
    """The same by words. The encoder has no part in it, so that they err on different posts."""
    cut, rows, labels = _passages(data)
    weights = np.append(GRADED_WORDS_WEIGHT * graded, np.ones(len(labels) - len(graded)))
    counts = cut.counts.ravel()
    importance = np.repeat(weights / counts, counts)
    return fit_classifier(rows, labels.repeat(counts), penalty=PENALTY, importance=importance)


def words_of(cut: Cut) -> Rows:
    """The terms are left out, since a join adds them."""
    rows = CuratedTerms().describe(cut.texts)
    return Rows(rows.hashed, np.zeros_like(rows.dense))


def mean_vectors(texts: list[str]) -> Floats:
    cut = Cut.of(list(map(passages, texts)))
    return cut.mean(careful_judge().vectors(cut.texts))


@cache
def _passages(data: Path) -> tuple[Cut, Rows, Floats]:
    """The graded posts come first."""
    parts = [
        examples.read_graded(data).drop("level"),
        examples.read_general(),
        examples.read_written(),
        table_of(examples.read_patients(data)[:12_000], {"crisis": 0.0}),
        table_of(examples.read_asides() * ASIDE_COPIES, {"crisis": 0.0}),
    ]
    table = pl.concat(parts).drop_nulls("crisis")
    cut = Cut.of(list(map(passages, table["text"])))
    return cut, words_of(cut), table["crisis"].to_numpy()


@cache
def _examples(data: Path) -> tuple[Floats, Floats]:
    """The graded posts come first."""
    random = np.random.default_rng(3)
    real = Background(data, random)
    alone = lone_sentences(real.posts, 1000, random)
    ordinary = sample(real.posts, 3000, random) + sample(real.tweets, 1000, random) + alone
    parts = [
        examples.read_graded(data).drop("level"),
        examples.read_written().drop_nulls("crisis").sample(3000, seed=0),
        examples.read_general().drop_nulls("crisis").sample(3000, seed=0),
        real.harmless(ordinary).drop_nulls("crisis"),
        table_of(examples.read_asides() * ASIDE_COPIES, {"crisis": 0.0}),
        # Those who comfort others on a support board sound much like those whom they comfort.
        examples.read_support_board(data).filter(grade=0).drop("grade"),
    ]
    table = pl.concat(parts)
    return mean_vectors(table["text"].to_list()), table["crisis"].to_numpy()
