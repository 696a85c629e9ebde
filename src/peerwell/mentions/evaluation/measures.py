"""How well scores put personal mentions first."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from peerwell.stats.metrics import Estimate

Labels = NDArray[np.bool_]
Scores = NDArray[np.floating]

RECALLS = np.arange(1, 21) / 20
_RESAMPLES = 300


def auprc(labels: Labels, scores: Scores) -> float:
    """Average precision. Guessing scores the share of positives."""
    precision, recall = _curve(labels, scores)
    return float(np.diff(recall, prepend=0) @ precision)


def precisions(labels: Labels, scores: Scores, recalls: Scores = RECALLS) -> Scores:
    """The precision at the highest threshold that reaches each recall."""
    precision, recall = _curve(labels, scores)
    return precision[np.searchsorted(recall, recalls - 1e-9)]


def bootstrap(labels: Labels, figure: Callable[[NDArray[np.intp]], float]) -> Estimate:
    """A figure of all rows, with the percentile interval of resamples that have a positive."""
    rng, size = np.random.default_rng(0), len(labels)
    resamples = (rng.integers(size, size=size) for _ in range(_RESAMPLES))
    figures = [figure(rows) for rows in resamples if labels[rows].any()]
    low, high = np.percentile(figures, [2.5, 97.5])
    return Estimate(figure(np.arange(size)), float(low), float(high))


def _curve(labels: Labels, scores: Scores) -> tuple[Scores, Scores]:
    from sklearn.metrics import precision_recall_curve

    precision, recall, _ = precision_recall_curve(labels, scores)
    return precision[-2::-1], recall[-2::-1]
