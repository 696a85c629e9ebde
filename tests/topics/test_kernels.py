"""Each compiled kernel beside the same arithmetic in NumPy."""

from copy import deepcopy
from itertools import product

import numpy as np
import pytest
from numba.core import config
from scipy.sparse import csr_array
from scipy.special import gammaln

from peerwell.topics import LdaConfig, kernels, sample_lda
from peerwell.topics import variational as v

TEXTS, WORDS, TOPICS = 5, 12, 3
ALPHA, LAM = np.array([0.1, 0.3, 0.5]), np.array([0.4, 0.7])


@pytest.fixture
def problem():
    random = np.random.default_rng(0)
    counts = csr_array(random.poisson(0.8, (TEXTS, WORDS)), dtype=float)
    return counts, v.normalised(random.random((WORDS, 2, TOPICS)))


def weights_of(posterior):
    return np.exp(v.expected_log(posterior.gamma)[:, None] + v.expected_log(posterior.eta))


def absorbed(tokens, by_topic):
    eta = LAM[:, None] + (tokens if by_topic else tokens.sum(axis=2, keepdims=True))
    return v.Posterior(ALPHA + tokens.sum(axis=1), eta, tokens)


@pytest.mark.parametrize("by_topic", [False, True])
@pytest.mark.parametrize("threads", [1, 3])
def test_sweep(problem, by_topic, threads, monkeypatch):
    monkeypatch.setattr(config, "NUMBA_NUM_THREADS", threads)
    monkeypatch.setattr(v, "_CELLS_A_THREAD", 1)
    counts, beta = problem
    ours = v.even_posterior(TEXTS, beta, by_topic)
    twin = deepcopy(ours)
    fit, found = v.e_step(counts, beta, ALPHA, LAM, ours, steps=2)
    for step in range(3):
        r = weights_of(twin)[:, None] * beta
        z = r.sum(axis=(2, 3))
        r *= (counts.toarray() / z)[..., None, None]
        twin = absorbed(r.sum(axis=1), by_topic) if step < 2 else twin
    assert fit == pytest.approx((counts.toarray() * np.log(z)).sum())
    for left, right in zip((found, *ours), (r.sum(0), *twin[:2], r.sum(1)), strict=True):
        np.testing.assert_allclose(left, right, rtol=1e-7)


@pytest.mark.parametrize("cosine", [False, True])
def test_labelled_sweep(problem, cosine):
    counts, beta = problem
    starts, words = v.token_lists(counts[:1])
    n, tau, variance, omega = len(words), 0.8, 0.05, np.array([0.5, 1.0, 1.5])
    ours = v.even_posterior(1, beta, by_topic=True)
    twin, pulls = deepcopy(ours), np.zeros(n)
    found, spreads, scatter = np.zeros(beta.shape), np.zeros(1), np.zeros((TOPICS, TOPICS))
    fit = kernels.labelled_sweep(
        0, 1, starts, words, beta, ALPHA, LAM, *ours, found,
        np.array([tau]), np.array([variance]), omega, cosine, pulls, spreads, scatter, 1,
    )  # fmt: skip
    r = np.zeros((n, 2, TOPICS))
    for step in range(2):
        joint = beta[words] * weights_of(twin)
        for token in range(n):
            others = (r[:, 1].sum(axis=0) - r[token, 1]) @ omega / n
            b = omega * (tau - others) / (n * variance) - omega**2 / (2 * n * n * variance)
            r[token] = joint[token] * np.exp([0 * b, tau * omega / n if cosine else b])
            r[token] /= r[token].sum()
        twin = twin if step else absorbed(r.sum(axis=0)[None], by_topic=True)
    covariance = (np.diag(r[:, 1].sum(axis=0)) - r[:, 1].T @ r[:, 1]) / n**2
    assert fit == pytest.approx((r * np.log(joint / r)).sum())
    assert spreads[0] == pytest.approx(omega @ covariance @ omega)
    np.testing.assert_allclose(scatter, covariance / variance, rtol=1e-7)
    np.testing.assert_allclose(found, np.tensordot(np.eye(WORDS)[words].T, r, 1), rtol=1e-7)
    np.testing.assert_allclose(ours.eta, twin.eta, rtol=1e-7)


CORPUS = np.array([0, 0, 0, 1, 1, 1]), np.array([0, 0, 1, 1, 2, 2])  # texts and words


def tables(chosen):
    by_text, by_word = np.full((2, 2), 0.5), np.full((3, 2), 0.1)
    np.add.at(by_text, (CORPUS[0], chosen), 1)
    np.add.at(by_word, (CORPUS[1], chosen), 1)
    return by_text, by_word, by_word.sum(axis=0)


def test_gibbs_sweep():
    ours, twin = np.zeros(6, int), np.zeros(6, int)
    counts = tables(ours)
    for draws in np.random.default_rng(0).random((30, 6)):
        kernels.gibbs_sweep(*CORPUS, ours, *counts, draws)
        for token, (text, word) in enumerate(zip(*CORPUS, strict=True)):
            (by_text, by_word, by_topic), own = tables(twin), np.eye(2)[twin[token]]
            odds = (by_text[text] - own) * (by_word[word] - own) / (by_topic - own)
            twin[token] = draws[token] > odds[0] / odds.sum()
        assert ours.tolist() == twin.tolist()


def test_gibbs_visits_each_state_as_often_as_enumeration_says():
    states = [tables(np.array(state)) for state in product((0, 1), repeat=6)]
    exact = np.exp([gammaln(a).sum() + gammaln(b).sum() - gammaln(c).sum() for a, b, c in states])
    chosen, visits, places = np.zeros(6, int), np.zeros(64), 2 ** np.arange(5, -1, -1)
    counts = tables(chosen)
    for draws in np.random.default_rng(0).random((60_000, 6)):
        kernels.gibbs_sweep(*CORPUS, chosen, *counts, draws)
        visits[chosen @ places] += 1
    assert np.abs(v.normalised(visits) - v.normalised(exact)).sum() / 2 < 0.03


def test_gibbs_recovers_planted_topics():
    random = np.random.default_rng(0)
    topics = random.dirichlet(np.full(80, 0.1), 4)
    counts = csr_array(random.multinomial(60, random.dirichlet(np.full(4, 0.1), 300) @ topics))
    model = sample_lda(counts, LdaConfig(topics=4, rounds=200))
    assert np.abs(topics[:, None] - model.topic_words).sum(axis=2).min(axis=1).max() / 2 < 0.1
