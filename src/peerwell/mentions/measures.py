"""How well scores put personal mentions first."""

import numpy as np

from peerwell.arrays import Floats, Mask

RECALLS = np.arange(1, 21) / 20


def auprc(labels: Mask, scores: Floats) -> float:
    """Average precision. Guessing scores the share of positives."""
    precision, recall = _curve(labels, scores)
    return float(np.diff(recall, prepend=0) @ precision)


def precisions(labels: Mask, scores: Floats, recalls: Floats = RECALLS) -> Floats:
    """The precision at the highest threshold that reaches each recall."""
    precision, recall = _curve(labels, scores)
    return precision[np.searchsorted(recall, recalls - 1e-9)]


def _curve(labels: Mask, scores: Floats) -> tuple[Floats, Floats]:
    from sklearn.metrics import precision_recall_curve

    precision, recall, _ = precision_recall_curve(labels, scores)
    return precision[-2::-1], recall[-2::-1]
