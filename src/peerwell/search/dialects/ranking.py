"""Scores texts for a query by their topics. Every model is scored in the same way."""

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats
from peerwell.search.dialects.models import Model

_LEAST_SHARE = 0.01  # smaller shares of a text are dropped, which keeps a big forum's table small


def text_topics(model: Model, counts: csr_array) -> csr_array:
    """(texts, topics): the share of each text's tokens on each topic, whatever their dialect."""
    tokens = model.posterior(counts).tokens.sum(axis=1)
    shares = tokens / np.maximum(tokens.sum(axis=1, keepdims=True), 1e-9)
    return csr_array(np.where(shares >= _LEAST_SHARE, shares, 0), dtype=np.float32)


def match(model: Model, query: csr_array, texts: csr_array) -> Floats:
    """The cosine of each text's topics with those of one query."""
    wanted = text_topics(model, query).toarray()[0]
    lengths = np.sqrt((texts * texts).sum(axis=1)) * np.linalg.norm(wanted)
    cosines: Floats = texts @ wanted / np.maximum(lengths, 1e-9)
    return cosines
