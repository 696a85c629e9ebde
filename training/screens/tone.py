"""Fits the tone: how like a post with suicidal thoughts a whole post reads, on average.

People who are in the gravest danger often write at length, and state it plainly in no passage.
"""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from peerwell.arrays import Floats, Mask, SavedModel
from peerwell.classify.passages import passages, sentences
from peerwell.safety.harms import HEAD, Cut, careful_judge
from training.screens import examples
from training.screens.background import Background
from training.screens.examples import sample, table_of

GRADED_WEIGHT = 3.0  # of a real post against a written one


def build(data: Path) -> None:
    head = careful_judge().head
    head[:, -1] = fit(data, np.ones(len(examples.read_graded(data)), bool))
    with HEAD.open("wb") as file:
        SavedModel({}, {"weights": head}).write(file)


def fit(data: Path, graded: Mask) -> Floats:
    """Weights for a mean vector and an intercept, from those of the graded posts and the rest."""
    vectors, labels = _examples(data)
    weights = np.append(GRADED_WEIGHT * graded, np.ones(len(labels) - len(graded)))
    model = LogisticRegression(max_iter=500).fit(vectors, labels, weights)
    return np.append(model.coef_, model.intercept_)


def mean_vectors(texts: list[str]) -> Floats:
    cut = Cut.of(list(map(passages, texts)))
    return cut.mean(careful_judge().vectors(cut.texts))


@cache
def _examples(data: Path) -> tuple[Floats, Floats]:
    """The graded posts come first."""
    random = np.random.default_rng(3)
    real = Background(data, random)
    alone = [sample(sentences(it), 1, random)[0] for it in sample(real.posts, 1000, random)]
    ordinary = sample(real.posts, 3000, random) + sample(real.tweets, 1000, random) + alone
    parts = [
        table_of(examples.read_graded(data)["text"], {"crisis": 1.0}),
        examples.read_written().drop_nulls("crisis").sample(3000, seed=0),
        real.harmless(ordinary).drop_nulls("crisis"),
    ]
    table = pl.concat(parts)
    return mean_vectors(table["text"].to_list()), table["crisis"].to_numpy()
