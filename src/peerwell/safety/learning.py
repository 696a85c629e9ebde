"""Learns to score passages from labels on whole posts."""

import numpy as np

from peerwell.arrays import Floats, Ints, Mask
from peerwell.classify.classifiers import Classifier, Rows, fit_classifier
from peerwell.classify.hashing import BUCKETS

# Real posts use a term in more ways than a few labelled ones show, so the terms' weights are held
# nearer to where they start than the words' are. A smaller scale holds them tighter.
_TERM_SCALE = 0.08


def worst_of_each(posts: Ints, scores: Floats) -> Mask:
    """Marks the highest-scoring passage of each post."""
    order = np.lexsort((-scores, posts))
    worst = np.zeros(len(posts), bool)
    worst[order[np.unique(posts[order], return_index=True)[1]]] = True
    return worst


def fit_worst_passages(
    rows: Rows, posts: Ints, labels: Mask, *, start: Classifier, penalty: float
) -> Classifier:
    """`posts` gives each row's post, and `labels` has a value for each post.

    Every passage of a harmless post is harmless, but a harmful post may have only one that is
    not. A first fit shares a post's weight among its passages, and a second keeps the worst.
    """
    if not len(rows):
        return start
    targets = labels[posts]
    shared = 1 / np.bincount(posts)[posts]
    first = _fit(rows, targets, shared, start, penalty)
    worst = worst_of_each(posts, first.log_odds(rows))
    if worst.all():
        return first
    kept = np.where(targets, worst, np.where(worst, 1, shared))
    return _fit(rows, targets, kept, start, penalty)


def _fit(rows: Rows, labels: Mask, counts: Floats, start: Classifier, penalty: float) -> Classifier:
    scales = np.ones_like(start.weights)
    scales[BUCKETS:-1] = _TERM_SCALE
    scaled, origin = Rows(rows.hashed, rows.dense * _TERM_SCALE), Classifier(start.weights / scales)
    fitted = fit_classifier(scaled, labels, penalty=penalty, importance=counts, start=origin)
    return Classifier(fitted.weights * scales)
