"""Planted data: six topics, each with lay words, technical words and a few that both use."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from peerwell.errors import InputError
from peerwell.topics import (
    MIXED,
    DiaTmConfig,
    LdaConfig,
    TauLdaConfig,
    fit_diatm,
    fit_lda,
    fit_taulda,
    matched_start,
)
from peerwell.topics.measures import log_likelihoods, split_tokens, topic_divergence
from peerwell.topics.variational import fitted_prior, normalised

TOPICS, OWN, SHARED, LENGTH = 6, 20, 4, 60
START = LdaConfig(TOPICS, restarts=4, clustered=True, rounds=20)


class Planted(NamedTuple):
    beta: np.ndarray
    theta: np.ndarray
    counts: csr_array
    dialects: np.ndarray


def planted_beta(random, shared, dialects=2):
    beta = np.zeros((TOPICS, dialects * OWN + SHARED, dialects, TOPICS))
    for i, h in np.ndindex(TOPICS, dialects):
        beta[i, h * OWN : (h + 1) * OWN, h, i] = (1 - shared) * random.dirichlet(np.ones(OWN))
        beta[i, -SHARED:, h, i] = shared / SHARED
    return beta.reshape(-1, dialects, TOPICS)


@cache
def plant(shared, mixed, dialects=2):
    random = np.random.default_rng(0)
    beta = planted_beta(random, shared, dialects)
    labels = np.repeat([*range(dialects), MIXED], [200] * dialects + [mixed])
    pi = np.where(labels[:, None] == MIXED, 1 / dialects, np.eye(dialects)[labels])
    theta = random.dirichlet(np.full(TOPICS, 0.1), len(labels))
    counts = random.multinomial(LENGTH, np.einsum("dh,di,whi->dw", pi, theta, beta))
    return Planted(beta, theta, csr_array(counts), labels)


def diatm(data, start=None, **options):
    start = matched_start(data.counts, data.dialects, START) if start is None else start
    collections = np.unique(data.dialects, return_inverse=True)[1]
    return fit_diatm(data.counts, data.dialects, collections, start, DiaTmConfig(**options))


def precision(model, data):
    """The share of a lay text's ten nearest technical texts that are on its topic."""
    shares = model.posterior(data.counts).topic_shares()
    shares /= np.linalg.norm(shares, axis=1, keepdims=True)
    lay, technical, main = data.dialects == 0, data.dialects == data.dialects.max(), data.theta
    nearest = np.argsort(-shares[lay] @ shares[technical].T)[:, :10]
    return (main[technical].argmax(axis=1)[nearest] == main[lay].argmax(axis=1)[:, None]).mean()


def pairing(truth, beta):
    """Each planted topic's place in a model, and the mean total variation between them."""
    distances = np.abs(truth[..., None] - beta[:, :, None]).sum(axis=0).mean(axis=0) / 2
    rows, places = linear_sum_assignment(distances)
    return places, distances[rows, places].mean()


@pytest.mark.parametrize("features", ["none", "bound", "free"])
def test_diatm_recovers_planted_words_and_its_objective_never_falls(features):
    data = plant(0.1, 20)
    model = diatm(data, features=features, tolerance=0, rounds=20)
    assert np.diff(model.trace).min() > -1e-6
    assert pairing(data.beta, model.beta)[1] < 0.1
    assert model.lam[1, 0] > 5 * model.lam[1, 1]  # the lay collection


def test_a_planted_prior_is_recovered():
    random = np.random.default_rng(0)
    tokens = random.multinomial(200, random.dirichlet(np.full(5, 0.3), 2000))
    prior = np.ones(5)
    for _ in range(20):
        prior = fitted_prior(prior, tokens + prior)
    np.testing.assert_allclose(prior, 0.3, atol=0.04)


@pytest.mark.parametrize("links", [(0, 20), (0.1, 0), (0.3, 100), (0.1, 20, 3)])
def test_the_matched_start_aligns_dialects(links):
    data = plant(*links)
    assert precision(diatm(data), data) > 0.8


def test_neither_lda_nor_em_aligns_dialects():
    data = plant(0, 20)
    start = matched_start(data.counts, data.dialects, START)
    crossed = np.stack([start[:, 0], np.roll(start[:, 1], 1, axis=1)], axis=1)
    wrong = diatm(data, crossed)
    assert precision(wrong, data) < 0.3
    assert diatm(data, start).trace[-1] > wrong.trace[-1]
    assert precision(fit_lda(data.counts, LdaConfig(2 * TOPICS)), data) < 0.4


def test_dialects_with_nothing_in_common_get_a_warning(caplog):
    data = plant(0, 0)
    matched_start(data.counts, data.dialects, START)
    assert "cannot align" in caplog.text


@pytest.fixture(scope="module")
def labelled():
    random = np.random.default_rng(1)
    beta, omega = planted_beta(random, 0.1), np.linspace(0.75, 1, TOPICS)
    theta = random.dirichlet(np.full(TOPICS, 0.1), 700)
    pi = random.beta(0.5, 0.5, theta.shape)
    mixture = theta[:, None] * np.stack([1 - pi, pi], axis=1)
    tokens = random.multinomial(LENGTH, mixture.reshape(700, -1)).reshape(mixture.shape)
    counts = csr_array(random.multinomial(tokens, beta.transpose(1, 2, 0)).sum(axis=(1, 2)))
    labels = np.clip(tokens[:, 1] @ omega / LENGTH + random.normal(0, 0.05, 700), 0, 1)
    dialects = np.where(labels < 0.2, 0, np.where(labels > 0.7, 1, MIXED))
    return beta, omega, pi, counts, labels, matched_start(counts[:500], dialects[:500], START)


@pytest.mark.parametrize("response", ["lr", "lad", "cr"])
def test_taulda_recovers_labels_weights_and_each_topics_technicality(labelled, response):
    beta, omega, pi, counts, labels, start = labelled
    config = TauLdaConfig(response, tolerance=0, rounds=15)
    model = fit_taulda(counts[:500], labels[:500], start, config)
    places, _ = pairing(beta, model.beta)
    assert response == "cr" or np.diff(model.trace).min() > -1e-6
    assert np.sqrt(np.mean((model.predict(counts[500:]) - labels[500:]) ** 2)) < 0.06
    np.testing.assert_allclose(model.omega[places], omega, atol=0.05)
    posterior = model.posterior(counts[500:])
    evident = posterior.tokens.sum(axis=1)[:, places] > 10
    found = normalised(posterior.eta, axis=1)[:, 1, places]
    assert np.corrcoef(found[evident], pi[500:][evident])[0, 1] > 0.95


def test_taulda_finds_technical_texts_for_lay_ones():
    data = plant(0, 20)
    start = matched_start(data.counts, data.dialects, START)
    labels = np.where(data.dialects == MIXED, 0.5, data.dialects)
    assert precision(fit_taulda(data.counts, labels, start, TauLdaConfig()), data) > 0.8


def test_perplexity_is_of_a_true_distribution_on_unseen_tokens():
    data = plant(0.1, 20)
    train = Planted(data.beta, data.theta[::2], data.counts[::2], data.dialects[::2])
    seen, hidden = split_tokens(data.counts[1::2])
    assert (seen + hidden != data.counts[1::2]).nnz == 0
    assert hidden.sum() == pytest.approx(seen.sum(), rel=0.05)
    scores = []
    for model in (diatm(train, features="bound"), fit_lda(train.counts, START)):
        mixture = model.posterior(seen).mixture()
        np.testing.assert_allclose(np.einsum("dhi,whi->d", mixture, model.beta), 1)
        scores.append(log_likelihoods(hidden, mixture, model.beta).sum())
    assert scores[0] > scores[1]
    size = hidden.shape[1]
    blind = log_likelihoods(hidden, np.ones((len(mixture), 1, 1)), np.full((size, 1, 1), 1 / size))
    assert np.exp(-blind.sum() / hidden.sum()) == pytest.approx(size)


def test_aligned_topics_overlap_between_dialects():
    data = plant(0.1, 20)
    models = diatm(data), fit_lda(data.counts, LdaConfig(2 * TOPICS))
    shares = [model.posterior(data.counts).topic_shares() for model in models]
    aligned, apart = (topic_divergence(found[:200], found[200:400]) for found in shares)
    assert aligned < 0.1 < 1 < apart


def test_bad_input_is_refused():
    data = plant(0.1, 20)
    with pytest.raises(InputError, match="every dialect"):
        matched_start(data.counts, np.zeros(420, int), START)
    with pytest.raises(InputError, match="label for each text"):
        fit_taulda(data.counts, np.full(420, np.nan), data.beta, TauLdaConfig())
    with pytest.raises(InputError, match="whole counts"):
        fit_taulda(data.counts / 2, np.zeros(420), data.beta + 1e-9, TauLdaConfig())
    with pytest.raises(InputError, match="none, bound or free"):
        DiaTmConfig("loose")
    with pytest.raises(InputError, match="lr, lad or cr"):
        TauLdaConfig("ols")
