"""The inner loops. Importing this loads numba, so it is imported on use.

Key: `table` is (words, dialects, topics) word probabilities; gamma is (texts, topics) and eta
(texts, dialects, groups), the Dirichlet posteriors, with one group for a whole text or one for
each topic. Both are updated in place, for the texts from `first` up to `last`.
"""

import math

import numpy as np
from numba import njit

from peerwell.arrays import Floats, Ints

# With a label, a topic that has less of a text than this many tokens is left out of it.
_NEGLIGIBLE = 1e-4


@njit(cache=True, nogil=True, fastmath=True)
def _digamma(x: float) -> float:
    shift = 0.0
    while x < 6:
        shift -= (2 * x + 1) / (x * (x + 1))
        x += 2
    y = 1 / (x * x)
    series = y * (1 / 12 - y * (1 / 120 - y * (1 / 252 - y * (1 / 240 - y / 132))))
    return shift + math.log(x) - 0.5 / x - series


@njit(cache=True, nogil=True, fastmath=True)
def _weigh(gamma: Floats, eta: Floats, weights: Floats) -> None:
    """exp(E ln theta + E ln pi) for each dialect and topic."""
    dialects, groups = eta.shape
    total = _digamma(gamma.sum())
    by_dialect = np.ones(dialects)
    for i in range(len(gamma)):
        if dialects > 1 and i < groups:
            both = _digamma(eta[:, i].sum())
            for h in range(dialects):
                by_dialect[h] = math.exp(_digamma(eta[h, i]) - both)
        by_topic = math.exp(_digamma(gamma[i]) - total)
        for h in range(dialects):
            weights[h, i] = by_topic * by_dialect[h] + 1e-100


@njit(cache=True, nogil=True, fastmath=True)
def _absorb(tokens: Floats, alpha: Floats, lam: Floats, gamma: Floats, eta: Floats) -> None:
    for i in range(len(gamma)):
        gamma[i] = alpha[i]
    for h in range(len(eta)):
        eta[h, :] = lam[h]
        for i in range(len(gamma)):
            gamma[i] += tokens[h, i]
            eta[h, min(i, eta.shape[1] - 1)] += tokens[h, i]


@njit(cache=True, nogil=True, fastmath=True)
def sweep(
    first: int,
    last: int,
    starts: Ints,
    words: Ints,
    counts: Floats,
    table: Floats,
    alpha: Floats,
    lam: Floats,
    gamma: Floats,
    eta: Floats,
    tokens: Floats,
    word_tokens: Floats,
    steps: int,
) -> float:
    """The E step without labels. Returns sum n ln Z; an empty `word_tokens` is not filled."""
    dialects, topics = table.shape[1:]
    size = dialects * topics
    rows, totals = table.reshape(-1, size), word_tokens.reshape(-1, size)
    weights = np.empty((dialects, topics))
    flat, fit = weights.reshape(size), 0.0
    for text in range(first, last):
        found = tokens[text].reshape(size)
        for step in range(steps + 1):
            _weigh(gamma[text], eta[text], weights)
            found[:] = 0
            for cell in range(starts[text], starts[text + 1]):
                word, z = words[cell], 0.0
                for j in range(size):
                    z += rows[word, j] * flat[j]
                ratio = counts[cell] / z
                for j in range(size):
                    found[j] += ratio * rows[word, j]
                if step == steps and len(totals):
                    fit += counts[cell] * math.log(z)
                    for j in range(size):
                        totals[word, j] += ratio * rows[word, j] * flat[j]
            found *= flat
            if step < steps:
                _absorb(tokens[text], alpha, lam[text], gamma[text], eta[text])
    return fit


@njit(cache=True, nogil=True, fastmath=True)
def labelled_sweep(
    first: int,
    last: int,
    starts: Ints,
    words: Ints,
    table: Floats,
    alpha: Floats,
    lam: Floats,
    gamma: Floats,
    eta: Floats,
    tokens: Floats,
    word_tokens: Floats,
    labels: Floats,
    variances: Floats,
    omega: Floats,
    cosine: bool,
    pulls: Floats,
    spreads: Floats,
    scatter: Floats,
    steps: int,
) -> float:
    """The E step with labels, a token at a time. Returns the bound's terms for the tokens.

    q is a token's share in each topic of the last dialect, and `pulls` holds its omega . q.
    `spreads` gets the variance of each text's prediction, and `scatter` the sum over texts of
    the covariance of their technical shares, each divided by its text's variance.
    """
    dialects, topics = table.shape[1:]
    top, fit = dialects - 1, 0.0
    weights = np.empty((dialects, topics))
    for text in range(first, last):
        n, v = starts[text + 1] - starts[text], variances[text]
        live = np.flatnonzero(gamma[text] - alpha > _NEGLIGIBLE)
        size = len(live)
        r, tilt, own = np.empty((dialects, size)), np.empty(size), omega[live]
        covariance = np.zeros((size, size))
        pulled = pulls[starts[text] : starts[text + 1]].sum()
        for step in range(steps + 1):
            _weigh(gamma[text], eta[text], weights)
            tokens[text] = 0
            for token in range(starts[text], starts[text + 1]):
                word = words[token]
                pulled -= pulls[token]
                slope = labels[text] / n if cosine else (labels[text] - pulled / n) / (n * v)
                bend = 0.0 if cosine else 0.5 / (n * n * v)
                z = 0.0
                for j in range(size):
                    tilt[j] = min(max(own[j] * (slope - bend * own[j]), -200.0), 200.0)
                    for h in range(dialects):
                        r[h, j] = table[word, h, live[j]] * weights[h, live[j]]
                    r[top, j] *= math.exp(tilt[j])
                    for h in range(dialects):
                        z += r[h, j]
                pull = 0.0
                for j in range(size):
                    for h in range(dialects):
                        r[h, j] /= z
                        tokens[text, h, live[j]] += r[h, j]
                    pull += own[j] * r[top, j]
                pulls[token] = pull
                pulled += pull
                if step == steps:
                    fit += math.log(z)
                    for j in range(size):
                        fit -= r[top, j] * tilt[j]
                        for h in range(dialects):
                            word_tokens[word, h, live[j]] += r[h, j]
                        covariance[j, j] += r[top, j]
                        for k in range(size):
                            covariance[j, k] -= r[top, j] * r[top, k]
            if step < steps:
                _absorb(tokens[text], alpha, lam, gamma[text], eta[text])
        spreads[text] = 0
        for j in range(size):
            for k in range(size):
                spreads[text] += own[j] * own[k] * covariance[j, k] / (n * n)
                scatter[live[j], live[k]] += covariance[j, k] / (n * n * v)
    return fit


@njit(cache=True, nogil=True, fastmath=True)
def gibbs_sweep(
    texts: Ints,
    words: Ints,
    chosen: Ints,
    by_text: Floats,
    by_word: Floats,
    by_topic: Floats,
    draws: Floats,
) -> None:
    """Draw each token's topic again. The three tables of counts include their priors."""
    cumulative = np.empty(len(by_topic))
    for token in range(len(words)):
        text, word, topic = texts[token], words[token], chosen[token]
        by_text[text, topic] -= 1
        by_word[word, topic] -= 1
        by_topic[topic] -= 1
        total = 0.0
        for i in range(len(by_topic)):
            total += by_text[text, i] * by_word[word, i] / by_topic[i]
            cumulative[i] = total
        topic = min(int(np.searchsorted(cumulative, draws[token] * total)), len(by_topic) - 1)
        chosen[token] = topic
        by_text[text, topic] += 1
        by_word[word, topic] += 1
        by_topic[topic] += 1
