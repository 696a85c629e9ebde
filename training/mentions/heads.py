"""Fits `fast` to every label, joins it to the encoder's head as `accurate`, and calibrates both."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from peerwell.arrays import Floats
from peerwell.classify.classifiers import Classifier, Rows, fit_classifier
from peerwell.classify.hashing import BUCKETS
from peerwell.mentions.detection import SHIPPED_FOLDER, Detector
from peerwell.mentions.features import describe
from training.mentions import examples, student, teacher

ROUNDS = 3
PENALTY = 1.0
_REAL = 0.4  # what a passage that a model labelled counts for
_WORDING = 0.25  # the share of `fast` in the log odds of `accurate`


def build(data: Path, work: Path) -> None:
    rows, targets, importance = training_rows(data, work)
    personal, other = fit_personal(rows, targets, importance), fit_other(rows, targets, importance)
    head = np.load(work / student.HEAD)
    held = teacher.validation(data)
    together = [each for listed in held.values() for each in listed]
    labels = np.array([each.personal for each in together])
    equal = np.concatenate(
        [np.full(len(each), len(together) / len(each)) for each in held.values()]
    )
    models = {
        "fast": (personal, other),
        "accurate": (_joined(personal, head[:, 0]), _joined(other, head[:, 1])),
    }
    for recipe, (first, second) in models.items():
        log_odds = first.log_odds(describe(recipe, [each.passage for each in together]))
        platt = LogisticRegression().fit(log_odds[:, None], labels, equal)
        first = first.rescaled(platt.coef_.item(), platt.intercept_.item())
        rounded = (Classifier(_rounded(each.weights)) for each in (first, second))
        Detector(recipe, *rounded).save(SHIPPED_FOLDER / f"{recipe}.npz")


def training_rows(data: Path, work: Path) -> tuple[Rows, Floats, Floats]:
    chosen = teacher.labelled(data, ROUNDS, 0, np.random.default_rng(2))
    chosen += examples.read_tweets(data)
    parts, targets = [each.passage for each in chosen], [teacher.targets_of(chosen)]
    for name in (teacher.LABELS, student.LABELS):
        real, taught = teacher.read_labels(work / name)
        parts += real
        targets.append(taught)
    importance = np.where(np.arange(len(parts)) < len(chosen), 1, _REAL)
    return describe("fast", parts), np.vstack(targets), importance


def fit_personal(rows: Rows, targets: Floats, importance: Floats) -> Classifier:
    """A linear model against each kind of negative: figurative, unreal and general."""
    personal, figurative, unreal = np.nan_to_num(targets[:, [0, 2, 3]], nan=0.5).T
    kinds = np.array([figurative, unreal, (1 - personal - figurative - unreal).clip(min=1e-3)])
    weights = []
    for against in (1 - personal) * kinds / kinds.sum(axis=0):
        used = personal + against > 0.02
        total = (personal + against)[used]
        counted = importance[used] * total
        fit = fit_classifier(
            rows[used], personal[used] / total, penalty=PENALTY, importance=counted
        )
        weights.append(fit.weights)
    return Classifier(np.array(weights))


def fit_other(rows: Rows, targets: Floats, importance: Floats) -> Classifier:
    used = targets[:, 0] >= 0.5
    return fit_classifier(
        rows[used], targets[used, 1], penalty=PENALTY, importance=importance[used]
    )


def _joined(wording: Classifier, head: Floats) -> Classifier:
    hashed = _WORDING * np.atleast_2d(wording.weights)
    dense = np.tile((1 - _WORDING) * head, (len(hashed), 1))
    dense[:, -1] += hashed[:, -1]
    return Classifier(np.hstack([hashed[:, :BUCKETS], dense]))


def _rounded(weights: Floats) -> Floats:
    """Which compresses far better."""
    return np.round(weights * 128) / 128
