"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003), by variational EM or collapsed Gibbs.

Counts are (texts, words). Key: beta is each topic's word probabilities, gamma each text's
Dirichlet posterior over topics, and Z a word's normaliser in a text. The variational objective is
sum n ln Z - sum KL(gamma || prior) + smoothing * sum ln beta, and no step lowers it.
Departures: the prior is symmetric and fixed, and each round resumes from the last round's gamma.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from peerwell.arrays import Floats
from peerwell.errors import InputError
from peerwell.topics import variational as v
from peerwell.topics.clusters import cluster_texts, cluster_words


@dataclass(frozen=True)
class LdaConfig:
    topics: int = 30
    prior: float = 0.1
    smoothing: float = 0.01
    rounds: int = 60
    tolerance: float = 1e-4  # the relative gain below which the fit has converged
    seed: int = 0
    restarts: int = 1  # the fit with the best objective is kept
    clustered: bool = False  # start from clusters of texts, which suits many narrow topics

    def __post_init__(self) -> None:
        if min(self.topics, self.prior, self.smoothing, self.rounds, self.restarts) <= 0:
            raise InputError("LDA needs topics, prior, smoothing, rounds and restarts above zero.")


@dataclass(frozen=True)
class Lda:
    config: LdaConfig
    topic_words: Floats  # (topics, words); rows sum to 1
    trace: tuple[float, ...]  # the objective after each round
    converged: bool

    @property
    def beta(self) -> Floats:
        return self.topic_words.T[:, None]

    def posterior(self, counts: csr_array) -> v.Posterior:
        alpha = np.full(self.config.topics, float(self.config.prior))
        return v.infer(counts, self.beta, alpha, np.ones(1))

    def infer(self, counts: csr_array) -> Floats:
        """(texts, topics) shares. Texts do not affect each other; an empty one gets even shares."""
        return self.posterior(counts).topic_shares()


def fit_lda(counts: csr_array, config: LdaConfig) -> Lda:
    counts = v.checked_counts(counts)
    fits = (_fit(counts, config, config.seed + turn) for turn in range(config.restarts))
    return max(fits, key=lambda fit: fit.trace[-1])


def _fit(counts: csr_array, config: LdaConfig, seed: int) -> Lda:
    if config.clustered:
        beta = cluster_words(counts, cluster_texts(counts, config.topics, seed), config.topics)
    else:
        beta = np.random.default_rng(seed).gamma(100, size=(counts.shape[1], config.topics))
    beta = v.normalised(beta)[:, None]
    alpha = np.full(config.topics, float(config.prior))
    posterior = v.even_posterior(counts.shape[0], beta)
    trace: list[float] = []
    while len(trace) < config.rounds and not v.has_converged(trace, config.tolerance):
        fit, found = v.e_step(counts, beta, alpha, np.ones(1), posterior)
        fit += config.smoothing * np.log(beta).sum()
        trace.append(float(fit - v.divergence(posterior.gamma, alpha)))
        beta = v.normalised(found + config.smoothing)
    beta.flags.writeable = False
    return Lda(config, beta[:, 0].T, tuple(trace), v.has_converged(trace, config.tolerance))


def sample_lda(counts: csr_array, config: LdaConfig) -> Lda:
    """One chain of collapsed Gibbs sampling (Griffiths and Steyvers 2004), a sweep a round.

    The trace is ln p(words | topics of the tokens), which wanders once the chain has mixed.
    """
    from peerwell.topics.kernels import gibbs_sweep

    counts, random = v.checked_counts(counts), np.random.default_rng(config.seed)
    starts, words = v.token_lists(counts)
    texts = np.repeat(np.arange(counts.shape[0]), np.diff(starts))
    chosen = random.integers(config.topics, size=len(words))
    by_text = np.full((counts.shape[0], config.topics), float(config.prior))
    by_word = np.full((counts.shape[1], config.topics), float(config.smoothing))
    empty = gammaln(by_word).sum() - gammaln(by_word.sum(axis=0)).sum()
    np.add.at(by_text, (texts, chosen), 1)
    np.add.at(by_word, (words, chosen), 1)
    by_topic, trace = by_word.sum(axis=0), []
    for _ in range(config.rounds):
        gibbs_sweep(texts, words, chosen, by_text, by_word, by_topic, random.random(len(words)))
        trace.append(float(gammaln(by_word).sum() - gammaln(by_topic).sum() - empty))
    late = trace[len(trace) // 2 :]
    settled = len(late) > v.SETTLING_ROUNDS and late[-1] - late[0] < 2 * np.std(late)
    return Lda(replace(config, restarts=1), v.normalised(by_word).T, tuple(trace), bool(settled))
