"""The dialect topic model, diaTM (Crain 2012, section 3.3), by variational EM.

A text has topic shares theta ~ Dirichlet(alpha) and dialect shares pi ~ Dirichlet(lam of its
collection). A token draws a topic and a dialect, a word from that pair's beta, and the word's
features from a normal round the dialect's centre. The objective is sum n ln Z, less the KL terms
of theta and pi, plus smoothing * sum ln beta, and no step lowers it.
Departures: a token's topic and dialect have one joint posterior; a free centre is the weighted
mean of the features; features are optional; and the start is given (see `matched_start`).
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats, Ints
from peerwell.errors import InputError
from peerwell.topics import variational as v
from peerwell.topics.features import bound_features, free_features

_UNKNOWN_COLLECTION = 0.5
_LEAST_VARIANCE = 0.01


@dataclass(frozen=True)
class DiaTmConfig:
    features: Literal["none", "bound", "free"] = "none"
    prior: float = 0.1
    smoothing: float = 0.01
    rounds: int = 40
    tolerance: float = 1e-4
    learn_priors: bool = True

    def __post_init__(self) -> None:
        if self.features not in ("none", "bound", "free"):
            raise InputError(f"diaTM's features are none, bound or free, not {self.features!r}.")
        if min(self.prior, self.smoothing, self.rounds) <= 0:
            raise InputError("diaTM needs prior, smoothing and rounds above zero.")


@dataclass(frozen=True)
class DiaTm:
    beta: Floats  # (words, dialects, topics)
    alpha: Floats  # (topics,)
    lam: Floats  # (collections, dialects)
    leaning: Floats  # (words, dialects): the density of a word's features, over its greatest
    trace: tuple[float, ...]
    converged: bool

    def posterior(self, counts: csr_array, collections: Ints | None = None) -> v.Posterior:
        unknown = np.full(self.beta.shape[1], _UNKNOWN_COLLECTION)
        lam = unknown if collections is None else self.lam[collections]
        table = self.beta if self.leaning.min() == 1 else self.beta * self.leaning[:, :, None]
        return v.infer(counts, table, self.alpha, lam)


def fit_diatm(
    counts: csr_array, dialects: Ints, collections: Ints, start: Floats, config: DiaTmConfig
) -> DiaTm:
    """`dialects` and `collections` number each text's, and `start` is the first beta."""
    counts, beta = v.checked_counts(counts), start
    dialects, collections = np.asarray(dialects), np.asarray(collections)
    uses, alpha = counts.sum(axis=0), np.full(beta.shape[2], float(config.prior))
    lam = np.full((collections.max() + 1, beta.shape[1]), _UNKNOWN_COLLECTION)
    features = _features(counts, dialects, collections, config)
    density = _log_density(features, beta.sum(axis=2) * uses.sum() / beta[0].size, config)
    posterior = v.even_posterior(counts.shape[0], beta)
    trace: list[float] = []
    while len(trace) < config.rounds and not v.has_converged(trace, config.tolerance):
        table = beta * _leaning(density)[:, :, None]
        fit, found = v.e_step(counts, table, alpha, lam[collections], posterior)
        gamma, eta = posterior.gamma, posterior.eta[:, :, 0]
        fit += uses @ density.max(axis=1) + config.smoothing * np.log(beta).sum()
        trace.append(float(fit - v.divergence(gamma, alpha) - v.divergence(eta, lam[collections])))
        beta = v.normalised(found + config.smoothing)
        density = _log_density(features, found.sum(axis=2), config)
        if config.learn_priors and len(trace) >= v.SETTLING_ROUNDS:
            alpha = v.fitted_prior(alpha, gamma)
            for c in np.unique(collections):
                lam[c] = v.fitted_prior(lam[c], eta[collections == c])
    converged = v.has_converged(trace, config.tolerance)
    return DiaTm(beta, alpha, lam, _leaning(density), tuple(trace), converged)


def _features(counts: csr_array, dialects: Ints, collections: Ints, config: DiaTmConfig) -> Floats:
    if config.features == "bound":
        return bound_features(counts, dialects)
    if config.features == "free":
        return free_features(counts, collections)
    return np.empty((counts.shape[1], 0))


def _log_density(features: Floats, tokens: Floats, config: DiaTmConfig) -> Floats:
    """(words, dialects), at the centres and variance that best fit those counts of tokens."""
    width = features.shape[1]
    if not width:
        return np.zeros(tokens.shape)
    bound = config.features == "bound"
    centres = np.eye(width) if bound else v.normalised(tokens).T @ features
    distances = ((features[:, None] - centres) ** 2).sum(axis=2)
    variance = max((tokens * distances).sum() / (width * tokens.sum()), _LEAST_VARIANCE)
    density: Floats = -distances / (2 * variance) - width / 2 * np.log(2 * np.pi * variance)
    return density


def _leaning(density: Floats) -> Floats:
    leaning: Floats = np.exp(density - density.max(axis=1, keepdims=True))
    return leaning
