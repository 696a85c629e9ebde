"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003), by variational EM.

Counts are (texts, words). Key: beta is each topic's word probabilities, gamma each text's
Dirichlet posterior over topics, and Z a word's normaliser in a text. The objective is
sum n ln Z - sum KL(gamma || prior) + smoothing * sum ln beta, and no step lowers it.
Departures: the prior is symmetric and fixed, and each round resumes from the last round's gamma.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import digamma, gammaln

from peerwell.arrays import Floats
from peerwell.errors import InputError

_STEPS_A_ROUND = 3
_INFERENCE_STEPS = 25
_BLOCK = 4096  # counts handled at once, so that memory does not grow with counts times topics


@dataclass(frozen=True)
class LdaConfig:
    topics: int = 30
    prior: float = 0.1
    smoothing: float = 0.01
    rounds: int = 60
    tolerance: float = 1e-4  # the relative gain below which the fit has converged
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.topics, self.prior, self.smoothing, self.rounds) <= 0:
            raise InputError("LDA needs topics, prior, smoothing and rounds above zero.")


@dataclass(frozen=True)
class Lda:
    config: LdaConfig
    topic_words: Floats  # (topics, words); rows sum to 1
    trace: tuple[float, ...]  # the objective after each round
    converged: bool

    def infer(self, counts: csr_array) -> Floats:
        """(texts, topics) shares. Texts do not affect each other; an empty one gets even shares."""
        if counts.shape[1] != self.topic_words.shape[1]:
            raise InputError("These counts have other words than the model. Use its vocabulary.")
        counts, beta = csr_array(counts), np.ascontiguousarray(self.topic_words.T)
        gamma = np.ones((counts.shape[0], self.config.topics))
        for _ in range(_INFERENCE_STEPS):
            gamma = _next_gamma(counts, gamma, beta, self.config.prior)
        shares: Floats = gamma / gamma.sum(axis=1, keepdims=True)
        return shares


def fit_lda(counts: csr_array, config: LdaConfig) -> Lda:
    counts = csr_array(counts, dtype=float)
    if not counts.sum() > 0 or (counts.data < 0).any():
        raise InputError("LDA needs word counts, none below zero. Give it texts that have words.")
    beta = np.random.default_rng(config.seed).gamma(100, size=(counts.shape[1], config.topics))
    beta /= beta.sum(axis=0)
    gamma = np.ones((counts.shape[0], config.topics))
    trace: list[float] = []
    converged = False
    while len(trace) < config.rounds and not converged:
        for _ in range(_STEPS_A_ROUND):
            gamma = _next_gamma(counts, gamma, beta, config.prior)
        weights = np.exp(_expected_log(gamma))
        beta = config.smoothing + beta * (_over_normalisers(counts, weights, beta).T @ weights)
        beta /= beta.sum(axis=0)
        trace.append(_objective(counts, gamma, beta, config))
        # The first rounds gain little too, while the topics are still alike.
        converged = len(trace) > 10 and trace[-1] - trace[-2] < config.tolerance * abs(trace[-1])
    beta.flags.writeable = False
    return Lda(config, beta.T, tuple(trace), converged)


def _expected_log(gamma: Floats) -> Floats:
    expected: Floats = digamma(gamma) - digamma(gamma.sum(axis=1, keepdims=True))
    return expected


def _normalisers(counts: csr_array, weights: Floats, beta: Floats) -> Floats:
    texts = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    totals = np.empty(counts.nnz)
    for start in range(0, counts.nnz, _BLOCK):
        block = slice(start, start + _BLOCK)
        totals[block] = np.einsum("ij,ij->i", weights[texts[block]], beta[counts.indices[block]])
    return totals


def _over_normalisers(counts: csr_array, weights: Floats, beta: Floats) -> csr_array:
    ratios = counts.data / _normalisers(counts, weights, beta)
    return csr_array((ratios, counts.indices, counts.indptr), shape=counts.shape)


def _next_gamma(counts: csr_array, gamma: Floats, beta: Floats, prior: float) -> Floats:
    weights = np.exp(_expected_log(gamma))
    updated: Floats = prior + weights * (_over_normalisers(counts, weights, beta) @ beta)
    return updated


def _objective(counts: csr_array, gamma: Floats, beta: Floats, config: LdaConfig) -> float:
    expected, prior = _expected_log(gamma), config.prior
    divergence = (
        gammaln(gamma.sum(axis=1)).sum()
        - len(gamma) * gammaln(config.topics * prior)
        + (gammaln(prior) - gammaln(gamma) + (gamma - prior) * expected).sum()
    )
    fit = counts.data @ np.log(_normalisers(counts, np.exp(expected), beta))
    return float(fit - divergence + config.smoothing * np.log(beta).sum())
