"""The paper's four classifiers, from a pair's features to the chance of a tie."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from peerwell.arrays import Floats, Ints, Mask

CLASSIFIERS = ("forest", "logistic", "adaboost", "network")

_MOST_OF_A_KIND = 2000


def fit_classifier(
    name: str, features: Floats, tied: Mask, seed: int
) -> Callable[[Floats], Floats]:
    """`features` is (pairs, features). There must be pairs that tied and pairs that did not."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.preprocessing import StandardScaler

    rows, weights = _sample(tied, np.random.default_rng(seed))
    # arcsinh tames products of degrees as a logarithm would, and accepts a negative cosine.
    sample = np.arcsinh(features[rows], dtype=float)
    scaler, model = StandardScaler().fit(sample), _untrained(name, seed)
    with warnings.catch_warnings():
        # The network is stopped early on purpose: a week has few ties to learn from.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(scaler.transform(sample), tied[rows], sample_weight=weights)
    return partial(_chances, scaler, model)


def _chances(scaler: Any, model: Any, pairs: Floats) -> Floats:
    chances: Floats = model.predict_proba(scaler.transform(np.arcsinh(pairs, dtype=float)))[:, 1]
    return chances


def _sample(tied: Mask, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Some pairs of each kind, with weights that restore the true share of ties."""
    rows, weights = [], []
    for kind in (np.flatnonzero(tied), np.flatnonzero(~tied)):
        drawn = random.permutation(kind)[:_MOST_OF_A_KIND]
        rows.append(drawn)
        weights.append(np.full(len(drawn), len(kind) / len(drawn)))
    weight = np.concatenate(weights)
    return np.concatenate(rows), weight / weight.mean()


def _untrained(name: str, seed: int) -> Any:
    from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier

    return {
        "forest": RandomForestClassifier(40, min_samples_leaf=3, random_state=seed),
        "logistic": LogisticRegression(max_iter=500),
        "adaboost": AdaBoostClassifier(n_estimators=30, random_state=seed),
        "network": MLPClassifier((16,), solver="lbfgs", alpha=3, max_iter=60, random_state=seed),
    }[name]
