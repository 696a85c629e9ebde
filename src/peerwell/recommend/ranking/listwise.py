"""A learned ranker: a linear model plus a small neural network, fitted to whole lists.

For a list with features X (candidates by features), the score is X w + relu(X A + b) v, and the
loss is the cross-entropy between softmax(score) and the candidates that were chosen. The linear
part is fitted first, by L-BFGS. The network starts at zero and learns what is left, such as that
fresh threads matter more to regulars than to occasional visitors. Several small networks are
averaged, which is the same as one wider one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from peerwell.arrays import Floats

_PADDING = -1e4  # the offset of a slot that holds no candidate


@dataclass(frozen=True)
class RankerConfig:
    ridge: float = 40.0  # on the linear weights, against the loss summed over lists
    networks: int = 3
    hidden: int = 24
    epochs: int = 6
    batch: int = 32
    rate: float = 0.004
    decay: float = 0.05
    seed: int = 0


@dataclass(frozen=True)
class Lists:
    """Training lists, padded to one length."""

    features: Floats  # lists, slots, features
    chosen: Floats  # lists, slots; each row sums to the list's weight
    offsets: Floats  # lists, slots: the log of how many candidates each slot stands for

    @classmethod
    def empty(cls, lists: int, slots: int, features: int) -> "Lists":
        shape = (lists, slots)
        offsets = np.full(shape, _PADDING, np.float32)
        return cls(np.zeros((*shape, features), np.float32), np.zeros(shape, np.float32), offsets)

    def __getitem__(self, rows: slice | np.ndarray) -> "Lists":
        return Lists(self.features[rows], self.chosen[rows], self.offsets[rows])


@dataclass(frozen=True)
class Ranker:
    low: Floats  # features are held to the range that was seen in training
    high: Floats
    centre: Floats
    scale: Floats
    linear: Floats
    inner: Floats
    bias: Floats
    outer: Floats

    def score(self, features: Floats) -> Floats:
        scaled = (np.clip(features, self.low, self.high) - self.centre) / self.scale
        scores: Floats = (
            scaled @ self.linear + np.maximum(scaled @ self.inner + self.bias, 0) @ self.outer
        )
        return scores


def fit_ranker(lists: Lists, start: Floats, config: RankerConfig) -> Ranker:
    """`start` is a hand-set weight for each feature, toward which the ridge pulls."""
    real = lists.features[lists.offsets > _PADDING]
    centre, scale = real.mean(axis=0), real.std(axis=0).clip(min=0.05)
    scaled = Lists((lists.features - centre) / scale, lists.chosen, lists.offsets)
    linear = _fit_linear(scaled, (start * scale).astype(np.float32), config.ridge)
    rest = Lists(scaled.features, scaled.chosen, scaled.offsets + scaled.features @ linear)
    random = np.random.default_rng(config.seed)
    inner, bias, outer = zip(
        *(_fit_network(rest, config, random) for _ in range(config.networks)), strict=True
    )
    return Ranker(
        real.min(axis=0), real.max(axis=0), centre, scale, linear,
        np.hstack(inner), np.hstack(bias), np.hstack(outer) / config.networks,
    )  # fmt: skip


def list_loss(scores: Floats, lists: Lists) -> tuple[float, Floats]:
    """The summed cross-entropy, and its gradient with respect to the scores."""
    logits = scores + lists.offsets
    logits -= logits.max(axis=1, keepdims=True)
    odds = np.exp(np.maximum(logits, -50))
    totals, weights = odds.sum(axis=1, keepdims=True), lists.chosen.sum(axis=1, keepdims=True)
    loss = float((lists.chosen * (np.log(totals) - logits)).sum(dtype=np.float64))
    return loss, odds * (weights / totals) - lists.chosen


def _fit_linear(lists: Lists, start: Floats, ridge: float) -> Floats:
    flat = lists.features.reshape(-1, len(start))

    def objective(weights: Floats) -> tuple[float, Floats]:
        loss, slopes = list_loss(
            (flat @ weights.astype(np.float32)).reshape(lists.chosen.shape), lists
        )
        drift = weights - start
        return loss + ridge * float(drift @ drift) / 2, slopes.ravel() @ flat + ridge * drift

    result = minimize(
        objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 60, "ftol": 1e-6}
    )
    weights: Floats = result.x.astype(np.float32)
    return weights


def _fit_network(lists: Lists, config: RankerConfig, random: np.random.Generator) -> list[Floats]:
    """AdamW, with a rate that falls to zero."""
    count, _, width = lists.features.shape
    inner = random.normal(0, width**-0.5, (width, config.hidden)).astype(np.float32)
    parameters: list[Floats] = [inner, *np.zeros((2, config.hidden), np.float32)]
    means = [np.zeros_like(values) for values in parameters]
    squares = [np.zeros_like(values) for values in parameters]
    order = np.concatenate([random.permutation(count) for _ in range(config.epochs)])
    batches = np.array_split(order, max(1, len(order) // config.batch))
    for step, rows in enumerate(batches, 1):
        rate = config.rate * (1 - (step - 1) / len(batches))
        slopes = network_gradient(parameters, lists[rows])
        for values, slope, mean, square in zip(parameters, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            direction = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
            values -= rate * (direction + config.decay * values)
    return parameters


def network_gradient(parameters: list[Floats], lists: Lists) -> list[Floats]:
    inner, bias, outer = parameters
    flat = lists.features.reshape(-1, len(inner))
    active = np.maximum(flat @ inner + bias, 0)
    slopes = list_loss((active @ outer).reshape(lists.chosen.shape), lists)[1].ravel()
    back = (active > 0) * slopes[:, None]
    return [flat.T @ back * outer, back.sum(axis=0) * outer, slopes @ active]
