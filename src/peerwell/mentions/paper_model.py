"""The classifier of Yin et al. (2015): multinomial naive Bayes on counts of grammar features.

Departures: spaCy parses in place of the Stanford parser; features are hashed, so a model file holds
no words; and the scores are calibrated, which keeps their order.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from peerwell.classify.classifiers import BUCKETS, Classifier, Rows, buckets_of
from peerwell.errors import InputError

PAPER = "paper"
LEARNERS = ("bayes", "logistic", "svm")

_FOLDS = 3
_FEWEST_TEXTS = 3  # that a feature must occur in to be named


def count_features(features: Sequence[Sequence[str]]) -> Rows:
    columns = np.array([bucket for names in features for bucket in buckets_of(names)], np.int32)
    ends = np.cumsum([0, *map(len, features)], dtype=np.int32)
    counts = csr_array((np.ones(len(columns)), columns, ends), shape=(len(features), BUCKETS))
    counts.sum_duplicates()
    return Rows(counts, np.zeros((len(features), 0), np.float32))


def check_learner(learner: str) -> None:
    if learner not in LEARNERS:
        raise InputError(f"There is no classifier {learner}. Choose bayes, logistic or svm.")


def fit_ranker(rows: Rows, labels: NDArray[np.bool_], learner: str = "bayes") -> Classifier:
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


def fit_paper(rows: Rows, labels: NDArray[np.bool_], learner: str = "bayes") -> Classifier:
    """A ranker, rescaled by Platt's method on held-out scores so that it gives probabilities."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold

    scores = np.empty(len(labels))
    for train, test in StratifiedKFold(_FOLDS, shuffle=True, random_state=0).split(scores, labels):
        scores[test] = fit_ranker(rows[train], labels[train], learner).log_odds(rows[test])
    platt = LogisticRegression().fit(scores[:, None], labels)
    return fit_ranker(rows, labels, learner).rescaled(platt.coef_[0, 0], platt.intercept_[0])


def informative_features(
    classifier: Classifier, features: Sequence[Sequence[str]], count: int
) -> list[tuple[str, float]]:
    """The `count` strongest for a mention, then against, by weight times the texts they are in."""
    seen = Counter(name for names in features for name in set(names))
    names = sorted(name for name, times in seen.items() if times >= _FEWEST_TEXTS)
    weighted = zip(names, classifier.weights[buckets_of(names)].tolist(), strict=True)
    ranked = sorted(weighted, key=lambda pair: -pair[1] * seen[pair[0]])
    against = [pair for pair in ranked[::-1][:count] if pair[1] < 0]
    return [pair for pair in ranked[:count] if pair[1] > 0] + against
