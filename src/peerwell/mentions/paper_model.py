"""The classifier of Yin et al. (2015): multinomial naive Bayes on counts of grammar features.

Departures: spaCy parses in place of the Stanford parser; features are hashed, so a model file holds
no words; and the scores are calibrated, which keeps their order.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from peerwell.arrays import Mask
from peerwell.classify.classifiers import Classifier, Rows, held_out_log_odds
from peerwell.classify.hashing import BUCKETS, buckets_of
from peerwell.errors import InputError
from peerwell.text.counts import count_columns

PAPER = "paper"
LEARNERS = ("bayes", "logistic", "svm")

_FOLDS = 3


def count_features(features: Sequence[Sequence[str]]) -> Rows:
    counts = count_columns((buckets_of(names).tolist() for names in features), BUCKETS)
    return Rows(counts, np.zeros((len(features), 0), np.float32))


def check_learner(learner: str) -> None:
    if learner not in LEARNERS:
        raise InputError(f"There is no classifier {learner}. Choose bayes, logistic or svm.")


def fit_ranker(rows: Rows, labels: Mask, learner: str = "bayes") -> Classifier:
    """Each of the three is linear in the counts. Its scores rank, but are not probabilities."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.svm import LinearSVC

    check_learner(learner)
    used = np.unique(rows.hashed.indices)  # smoothing must not count the empty buckets
    if not len(used):
        raise InputError("These texts have no English words to learn from. Check the text column.")
    counts, weights = rows.hashed[:, used], np.zeros(BUCKETS + 1, np.float32)
    if learner == "bayes":
        bayes = MultinomialNB().fit(counts, labels)
        weights[used] = bayes.feature_log_prob_[1] - bayes.feature_log_prob_[0]
        weights[-1] = bayes.class_log_prior_[1] - bayes.class_log_prior_[0]
    else:
        svm, logistic = LinearSVC(C=0.1, random_state=0), LogisticRegression(max_iter=1000)
        linear = (svm if learner == "svm" else logistic).fit(counts, labels)
        weights[used], weights[-1] = linear.coef_[0], linear.intercept_[0]
    return Classifier(weights)


def fit_paper(rows: Rows, labels: Mask, learner: str = "bayes") -> Classifier:
    """A ranker, rescaled by Platt's method on held-out scores so that it gives probabilities."""
    from sklearn.linear_model import LogisticRegression

    scores = held_out_log_odds(partial(fit_ranker, learner=learner), rows, labels, _FOLDS)
    platt = LogisticRegression().fit(scores[:, None], labels)
    return fit_ranker(rows, labels, learner).rescaled(platt.coef_[0, 0], platt.intercept_[0])
