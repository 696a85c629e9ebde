"""Logistic regression on hashed features, and the files that hold it."""

import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from peerwell.arrays import Floats, Mask, SavedModel
from peerwell.classify.hashing import BUCKETS, buckets_of
from peerwell.errors import InputError
from peerwell.files import digest, published
from peerwell.records import Progress, no_progress

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_FEWEST_TEXTS = 3  # that a feature must occur in to be named


@dataclass(frozen=True)
class Rows:
    """Texts as hashed features, beside dense ones, of which there may be none."""

    hashed: "csr_array"
    dense: Floats

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: ArrayLike) -> "Rows":
        chosen = np.arange(len(self))[np.asarray(rows)]
        return Rows(self.hashed[chosen], self.dense[chosen])


@dataclass(frozen=True)
class Classifier:
    """One linear model, or a row of weights for each kind of negative, whose odds add up."""

    weights: Floats  # the hashed features', then the dense features', then the intercept

    def log_odds(self, rows: Rows) -> Floats:
        against = [
            -(rows.hashed @ each[:BUCKETS] + rows.dense @ each[BUCKETS:-1] + each[-1])
            for each in np.atleast_2d(self.weights)
        ]
        return np.asarray(-np.logaddexp.reduce(against), float)

    def probabilities(self, rows: Rows) -> Floats:
        return logistic(self.log_odds(rows))

    def rescaled(self, slope: float, shift: float) -> "Classifier":
        """With each linear model's log odds multiplied and then moved."""
        weights = self.weights * np.float32(slope)
        weights[..., -1] += shift
        return Classifier(weights)

    def telling_features(
        self,
        texts: Iterable[Iterable[str]],
        count: int,
        by_use: bool = False,
        columns: Mapping[str, int] | None = None,
    ) -> list[tuple[str, float]]:
        """The `count` features of these texts that speak most for, then most against.

        The weights are hashed, so only texts can name them. `by_use` favours the common ones.
        `columns` are those of features that are not hashed by their names.
        """
        seen = Counter(name for names in texts for name in set(names))
        names = sorted(name for name, times in seen.items() if times >= _FEWEST_TEXTS)
        places = [columns[name] for name in names] if columns else buckets_of(names)
        weights = np.atleast_2d(self.weights)[:, places].mean(axis=0).tolist()
        pairs = zip(names, weights, strict=True)
        ranked = sorted(pairs, key=lambda pair: -pair[1] * (seen[pair[0]] if by_use else 1))
        against = [pair for pair in ranked[::-1][:count] if pair[1] < 0]
        return [pair for pair in ranked[:count] if pair[1] > 0] + against


def logistic(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def fit_classifier(
    rows: Rows,
    labels: ArrayLike,
    *,
    penalty: float,
    importance: ArrayLike = 1.0,
    start: Classifier | None = None,
) -> Classifier:
    """Minimises the weighted log loss plus penalty / 2 times the squared distance from `start`.

    Without `start` the distance is from zero. The intercept bears a hundredth of the penalty.
    """
    from scipy.optimize import minimize

    targets, counts = np.asarray(labels, float), np.asarray(importance, float)
    size = BUCKETS + rows.dense.shape[1] + 1
    weights = np.zeros(size, np.float32) if start is None else start.weights.copy()
    offset = Classifier(weights).log_odds(rows)
    used = np.unique(rows.hashed.indices)
    hashed, dense = rows.hashed[:, used], rows.dense.astype(np.float32, copy=False)
    penalties = np.append(np.full(len(used) + dense.shape[1], penalty), penalty / 100)

    def loss(change: Floats) -> tuple[float, Floats]:
        step = change.astype(np.float32)
        scores = offset + hashed @ step[: len(used)] + dense @ step[len(used) : -1] + step[-1]
        errors = (counts * (logistic(scores) - targets)).astype(np.float32)
        value = np.sum(counts * (np.logaddexp(0, scores) - targets * scores))
        slope = np.concatenate([errors @ hashed, errors @ dense, [errors.sum()]])
        return float(value + penalties @ change**2 / 2), slope + penalties * change

    options = {"maxiter": 300, "ftol": 1e-6}
    best = minimize(loss, np.zeros(len(penalties)), jac=True, method="L-BFGS-B", options=options)
    weights[..., np.append(used, np.arange(BUCKETS, size))] += best.x
    return Classifier(weights)


def held_out_log_odds(
    fit: Callable[[Rows, Mask], Classifier],
    rows: Rows,
    labels: Mask,
    folds: int,
    progress: Progress = no_progress,
) -> Floats:
    """Each row's, from a fit on the other folds."""
    from sklearn.model_selection import StratifiedKFold

    scores = np.empty(len(labels))
    splits = StratifiedKFold(folds, shuffle=True, random_state=0).split(scores, labels)
    for done, (train, test) in enumerate(splits):
        progress("Measuring on held-out posts", done, folds)
        scores[test] = fit(rows[train], labels[train]).log_odds(rows[test])
    return scores


def fingerprint_of(classifiers: Iterable[Classifier]) -> str:
    """Names the weights as a file stores them, so saving and loading do not change it."""
    stored = b"".join(each.weights.astype(np.float16).tobytes() for each in classifiers)
    return digest(stored)


def save_classifiers(
    path: Path, manifest: dict[str, Any], classifiers: Mapping[str, Classifier]
) -> None:
    """In half precision, and published by rename."""
    arrays = {name: each.weights.astype(np.float16) for name, each in classifiers.items()}
    try:
        with published(path) as draft, draft.open("wb") as file:
            SavedModel(manifest, arrays).write(file, compressed=True)
    except OSError as error:
        raise InputError(f"Cannot save a model as {path}: {error.strerror}.") from error


def load_classifiers(path: Path) -> tuple[dict[str, Any], dict[str, Classifier]]:
    try:
        manifest, arrays = SavedModel.from_bytes(path.read_bytes())
        return manifest, {name: Classifier(a.astype(np.float32)) for name, a in arrays.items()}
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    except (zipfile.BadZipFile, zlib.error, ValueError, TypeError, KeyError, EOFError) as error:
        raise InputError(f"{path} is not a model file, or is damaged. Train it again.") from error
