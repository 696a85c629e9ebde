"""Logistic regression on hashed features, so that a model's weights hold no readable text."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from peerwell.arrays import Floats
from peerwell.errors import InputError
from peerwell.files import published

BUCKETS = 2**18


def ngrams(tokens: Sequence[str], longest: int = 2) -> set[str]:
    found = set(tokens)
    for size in range(2, longest + 1):
        found.update(map(" ".join, zip(*(tokens[i:] for i in range(size)), strict=False)))
    return found


def buckets_of(names: Iterable[str]) -> NDArray[np.int32]:
    encoded = map(str.encode, names, repeat("utf-8"), repeat("replace"))
    return (np.fromiter(map(zlib.crc32, encoded), np.uint32) % BUCKETS).astype(np.int32)


def hash_features(rows: Iterable[Collection[str]]) -> csr_array:
    """A row of unit length for each set of feature names. Shape: rows by BUCKETS."""
    columns = [buckets_of(names) for names in rows]
    counts = np.array(list(map(len, columns)), int)
    values = np.repeat(counts.clip(min=1) ** -0.5, counts).astype(np.float32)
    places = np.concatenate([np.zeros(0, np.int32), *columns]), np.append(0, counts.cumsum())
    hashed = csr_array((values, *places), shape=(len(counts), BUCKETS))
    hashed.sort_indices()  # sets change their order from process to process
    return hashed


@dataclass(frozen=True)
class Rows:
    """Texts as hashed features, beside dense ones, of which there may be none."""

    hashed: csr_array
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
        return _logistic(self.log_odds(rows))

    def rescaled(self, slope: float, shift: float) -> "Classifier":
        """With each linear model's log odds multiplied and then moved."""
        weights = self.weights * np.float32(slope)
        weights[..., -1] += shift
        return Classifier(weights)


def _logistic(log_odds: Floats) -> Floats:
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
        errors = (counts * (_logistic(scores) - targets)).astype(np.float32)
        value = np.sum(counts * (np.logaddexp(0, scores) - targets * scores))
        slope = np.concatenate([errors @ hashed, errors @ dense, [errors.sum()]])
        return float(value + penalties @ change**2 / 2), slope + penalties * change

    options = {"maxiter": 300, "ftol": 1e-6}
    best = minimize(loss, np.zeros(len(penalties)), jac=True, method="L-BFGS-B", options=options)
    weights[..., np.append(used, np.arange(BUCKETS, size))] += best.x
    return Classifier(weights)


def fingerprint_of(classifiers: Iterable[Classifier]) -> str:
    """Names the weights as a file stores them, so saving and loading do not change it."""
    stored = b"".join(each.weights.astype(np.float16).tobytes() for each in classifiers)
    return hashlib.sha256(stored).hexdigest()[:16]


def save_classifiers(
    path: Path, manifest: Mapping[str, Any], classifiers: Mapping[str, Classifier]
) -> None:
    """Half-precision arrays and a JSON manifest in one file, published by rename."""
    arrays = {name: each.weights.astype(np.float16) for name, each in classifiers.items()}
    described = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    try:
        with published(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, manifest=described, **arrays)
    except OSError as error:
        raise InputError(f"Cannot save a model as {path}: {error.strerror}.") from error


def load_classifiers(path: Path) -> tuple[dict[str, Any], dict[str, Classifier]]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            arrays = dict(stored)
        manifest = dict(json.loads(arrays.pop("manifest").tobytes()))
        return manifest, {name: Classifier(a.astype(np.float32)) for name, a in arrays.items()}
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    except (zipfile.BadZipFile, zlib.error, ValueError, TypeError, KeyError, EOFError) as error:
        raise InputError(f"{path} is not a model file, or is damaged. Train it again.") from error
