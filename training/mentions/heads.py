"""Fits `fast` to every label, joins it to the encoder's heads as `accurate`, and calibrates."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from peerwell.arrays import Floats
from peerwell.classify.classifiers import Classifier, Rows, fit_classifier
from peerwell.classify.hashing import BUCKETS
from peerwell.mentions.detection import SHIPPED_FOLDER, Detector
from peerwell.mentions.features import describe, vectors
from training.mentions import examples, second_pass, student, teacher

ROUNDS = 3
PENALTY = 1.0
_SOCIAL, _REAL = 1.5, 0.4  # what a social site's example, and one that a model labelled, count for
_APART = 4  # the same for one that tells issues apart, since those are few
_SHARES = 0.25, 0.375, 0.375  # in `accurate`: of `fast`, the refitted head and the encoder's own

Labelled = tuple[Rows, Floats, Floats]  # with the targets, and what each row counts for


def build(data: Path, work: Path) -> None:
    wording, encoded = wording_rows(data, work), encoded_rows(data, work)
    head = np.load(work / second_pass.HEAD)
    fast = [fit(*wording) for fit in (fit_personal, fit_other)]
    refitted = [fit(*encoded) for fit in (fit_personal, fit_other)]
    accurate = list(map(_joined, fast, refitted, head.T))
    held = teacher.validation(data)
    together = [each for listed in held.values() for each in listed]
    labels = np.array([each.personal for each in together])
    equal = np.concatenate(
        [np.full(len(each), len(together) / len(each)) for each in held.values()]
    )
    for recipe, (first, second) in {"fast": fast, "accurate": accurate}.items():
        log_odds = first.log_odds(describe(recipe, [each.passage for each in together]))
        platt = LogisticRegression().fit(log_odds[:, None], labels, equal)
        first = first.rescaled(platt.coef_.item(), platt.intercept_.item())
        rounded = (Classifier(_rounded(each.weights)) for each in (first, second))
        Detector(recipe, *rounded).save(SHIPPED_FOLDER / f"{recipe}.npz")


def wording_rows(data: Path, work: Path) -> Labelled:
    random = np.random.default_rng(2)
    chosen = teacher.labelled(data, ROUNDS, 0, random) + examples.read_tweets(data)
    whole, apart = examples.read_unseen()
    social = second_pass.recast(ROUNDS * (examples.read_social() + whole + apart), random)
    parts = [each.passage for each in chosen + social]
    targets = [teacher.targets_of(chosen + social)]
    importance = [np.ones(len(chosen)), np.full(len(social), _SOCIAL)]
    for name in (teacher.LABELS, student.LABELS):
        real, taught = teacher.read_labels(work / name)
        parts += real
        targets.append(taught)
        importance.append(_REAL * teacher.evened(real, taught))
    return describe("fast", parts), np.vstack(targets), np.concatenate(importance)


def encoded_rows(data: Path, work: Path) -> Labelled:
    seen, (whole, apart) = second_pass.plain(data), examples.read_unseen()
    chosen = seen + whole + apart
    parts = [each.passage for each in chosen]
    dense = [np.load(work / second_pass.VECTORS), vectors("accurate", parts[len(seen) :])]
    judged_apart = {each.passage.text for each in apart + examples.read_apart()}
    importance = np.array([_APART if part.text in judged_apart else 1 for part in parts], float)
    rows = Rows(describe("fast", parts).hashed, np.vstack(dense))
    return rows, teacher.targets_of(chosen), importance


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
    used = (targets[:, 0] >= 0.5) & ~np.isnan(targets[:, 1])
    return fit_classifier(
        rows[used], targets[used, 1], penalty=PENALTY, importance=importance[used]
    )


def _joined(fast: Classifier, refitted: Classifier, head: Floats) -> Classifier:
    weights = _SHARES[1] * refitted.weights
    weights[..., np.r_[:BUCKETS, -1]] += _SHARES[0] * fast.weights
    weights[..., BUCKETS:] += _SHARES[2] * head
    return Classifier(weights)


def _rounded(weights: Floats) -> Floats:
    """Which compresses far better."""
    return np.round(weights * 128) / 128
