"""Scores texts by how likely their topics are to produce a query. Every model is scored alike."""

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats
from peerwell.research.dialects.models import Model

_LEAST_SHARE = 0.01  # smaller shares of a text are dropped, which keeps a big forum's table small
_ANY_DIALECT = 0.3  # the chance that a query puts a text's topic in a dialect picked at random
_ANY_TOPIC = 0.1  # and that a word of it has nothing to do with the text


def text_topics(model: Model, counts: csr_array) -> csr_array:
    """The share of each text's tokens in each dialect and topic, as one row."""
    tokens = model.posterior(counts).tokens.reshape(counts.shape[0], model.beta[0].size)
    shares = tokens / np.maximum(tokens.sum(axis=1, keepdims=True), 1e-9)
    return csr_array(np.where(shares >= _LEAST_SHARE, shares, 0), dtype=np.float32)


def match(model: Model, rates: Floats, query: csr_array, texts: csr_array) -> Floats:
    """How many times likelier a word of the query is in each text than at its overall rate.

    It is the geometric mean over the words, or 0 for a text whose topics explain none of them.
    """
    total, related = np.zeros(texts.shape[0]), np.zeros(texts.shape[0], bool)
    for word, count in zip(query.indices, query.data, strict=True):
        own = model.beta[word]
        chances = (1 - _ANY_DIALECT) * own + _ANY_DIALECT * own.mean(axis=0)
        lifts = texts @ (chances / rates[word]).ravel().astype(np.float32)
        related |= lifts > _ANY_TOPIC
        total += count * np.log((1 - _ANY_TOPIC) * lifts + _ANY_TOPIC)
    return np.where(related, np.exp(total / max(query.sum(), 1)), 0)
