"""A learned ranker: a linear model plus a small neural network, fitted to whole lists.

For a list with features X (candidates by features), the score is X w + relu(X A + b) v, and the
loss is the cross-entropy between softmax(score) and the candidates that were chosen. The linear
part is fitted first, by Newton's method. The network starts at zero and learns what is left, such
as that fresh threads matter more to regulars than to occasional visitors. Several small networks
are averaged, which is the same as one wider one.
"""

from dataclasses import dataclass

import numpy as np

from peerwell.arrays import Floats

_PADDING = -1e4  # the offset of a slot that holds no candidate
_NEWTON_STEPS = 20
_CURVATURE_LISTS = 400  # enough to aim a step, whose slope comes from them all
_CLOSE_ENOUGH = 0.05  # the fall in the summed loss that one more step would bring


@dataclass(frozen=True)
class RankerConfig:
    ridge: float = 40.0  # on the linear weights, against the loss summed over lists
    networks: int = 3
    hidden: int = 24
    epochs: int = 7
    batch: int = 32
    rate: float = 0.008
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


def fit_ranker(
    lists: Lists, prior: Floats, config: RankerConfig, like: Ranker | None = None
) -> Ranker:
    """`prior` is a hand-set weight for each feature, toward which the ridge pulls.

    A ranker fitted to much the same lists, `like`, only shortens the search for the linear part.
    """
    real = lists.features[lists.offsets > _PADDING]
    centre = np.ones(len(real), np.float32) @ real / len(real)
    low, high = real.min(axis=0), real.max(axis=0)
    real -= centre
    scale = np.sqrt(np.einsum("ij,ij->j", real, real) / len(real)).clip(min=0.05)
    # The last feature is a constant, whose weights in a network are the biases.
    features = np.ones((*lists.chosen.shape, len(prior) + 1), np.float32)
    np.divide(lists.features - centre, scale, out=features[..., :-1])
    anchor, start = (
        np.append(weights * scale, 0.0)
        for weights in (prior, like.linear / like.scale if like else prior)
    )
    linear = _fit_linear(Lists(features, lists.chosen, lists.offsets), anchor, start, config.ridge)
    rest = Lists(features, lists.chosen, lists.offsets + _linear_scores(features, linear))
    layers = _fit_networks(rest, config).reshape(-1, len(linear) + 1)
    return Ranker(
        low, high, centre, scale, linear[:-1].astype(np.float32),
        layers[:, :-2].T.copy(), layers[:, -2].copy(), layers[:, -1] / config.networks,
    )  # fmt: skip


def list_loss(scores: Floats, lists: Lists) -> tuple[float, Floats]:
    """The summed cross-entropy, and its gradient. `scores` may be a stack, from several models."""
    logits = scores + lists.offsets
    logits -= logits.max(axis=-1, keepdims=True)
    odds = np.exp(np.maximum(logits, -50))
    totals, weights = odds.sum(axis=-1, keepdims=True), lists.chosen.sum(axis=1, keepdims=True)
    loss = float((lists.chosen * (np.log(totals) - logits)).sum(dtype=np.float64))
    return loss, odds * (weights / totals) - lists.chosen


def _linear_scores(features: Floats, weights: Floats) -> Floats:
    scores: Floats = features.reshape(-1, len(weights)) @ weights.astype(np.float32)
    return scores.reshape(features.shape[:2])


def _fit_linear(lists: Lists, anchor: Floats, weights: Floats, ridge: float) -> Floats:
    def objective(weights: Floats) -> tuple[float, Floats]:
        loss, slopes = list_loss(_linear_scores(lists.features, weights), lists)
        return loss + ridge * float((weights - anchor) @ (weights - anchor)) / 2, slopes

    loss, slopes = objective(weights)
    for _ in range(_NEWTON_STEPS):
        gradient = slopes.ravel() @ lists.features.reshape(-1, len(weights))
        gradient = gradient + ridge * (weights - anchor)
        step = np.linalg.solve(_curvature(lists, slopes) + ridge * np.eye(len(weights)), gradient)
        while gradient @ step / 2 > _CLOSE_ENOUGH:
            if (tried := objective(weights - step))[0] < loss:
                break
            step /= 2
        else:
            break
        weights, (loss, slopes) = weights - step, tried
    return weights


def _curvature(lists: Lists, slopes: Floats) -> Floats:
    """The loss's Hessian, from an even sample: each list's covariance under the model's odds."""
    stride = max(1, len(slopes) // _CURVATURE_LISTS)
    some = lists[::stride]
    expected = np.maximum(slopes[::stride] + some.chosen, 0)
    means = expected[:, None] @ some.features / (expected.sum(axis=1)[:, None, None] + 1e-9)
    spread = some.features - means
    spread *= np.sqrt(expected)[..., None]
    flat = spread.reshape(-1, spread.shape[2])
    curvature: Floats = stride * (flat.T @ flat)
    return curvature


def _fit_networks(lists: Lists, config: RankerConfig) -> Floats:
    """AdamW, with a rate that falls to zero. Each network has its own start and its own loss."""
    random = np.random.default_rng(config.seed)
    count, _, width = lists.features.shape
    layers = random.normal(0, width**-0.5, (config.networks, config.hidden, width + 1))
    layers = layers.astype(np.float32)
    layers[..., -2:] = 0.0
    mean, square = np.zeros_like(layers), np.zeros_like(layers)
    order = np.concatenate([random.permutation(count) for _ in range(config.epochs)])
    batches = np.array_split(order, max(1, len(order) // config.batch))
    for step, rows in enumerate(batches, 1):
        rate = config.rate * (1 - (step - 1) / len(batches))
        slope = network_gradient(layers, lists[rows])
        mean += 0.1 * (slope - mean)
        square += 0.01 * (slope**2 - square)
        direction = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
        layers -= rate * (direction + config.decay * layers)
    return layers


def network_gradient(layers: Floats, lists: Lists) -> Floats:
    """`layers` is networks by hidden units by weights: one for each feature, then the output's."""
    inner, outer = layers[..., :-1], layers[..., -1:]
    flat = lists.features.reshape(-1, inner.shape[2])
    sums = inner.reshape(-1, inner.shape[2]) @ flat.T
    gates = (sums > 0).astype(sums.dtype).reshape(*inner.shape[:2], -1)
    active = sums.reshape(gates.shape)
    active *= gates
    scores = (outer.transpose(0, 2, 1) @ active).reshape(-1, *lists.chosen.shape)
    gates *= list_loss(scores, lists)[1].reshape(len(layers), 1, -1)
    pull = (gates.reshape(-1, len(flat)) @ flat).reshape(inner.shape)
    return np.concatenate([pull * outer, (pull * inner).sum(axis=2, keepdims=True)], axis=2)
