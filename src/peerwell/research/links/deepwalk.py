"""DeepWalk (Perozzi, Al-Rfou and Skiena 2014): skip-gram vectors from uniform random walks.

Departures: negative sampling replaces the hierarchical softmax, and the steps are Adagrad's, on
batches of pairs that are drawn from the walks.
"""

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.special import expit

from peerwell.arrays import Floats, Ints
from peerwell.research.links.networks import connected_part, degrees

_DIMENSIONS = 32
_WALKS_A_MEMBER = 10
_WALK_LENGTH = 40
_WINDOW = 5
_STEPS = 80
_PAIRS_A_MEMBER = 10  # in each step
_NEGATIVES = 3
_RATE = 0.2


def deepwalk(network: csr_array, seed: int) -> Floats:
    """(members, dimensions), with zeros for those who have no tie."""
    vectors = np.zeros((network.shape[0], _DIMENSIONS), np.float32)
    members, part = connected_part(network)
    if len(members):
        random = np.random.default_rng(seed)
        vectors[members] = _skip_gram(_walks(part, random), len(members), random)
    return vectors


def _walks(network: csr_array, random: np.random.Generator) -> Ints:
    """(place, walk)."""
    degree = degrees(network)
    places = [np.tile(np.arange(len(degree)), _WALKS_A_MEMBER)]
    while len(places) < _WALK_LENGTH:
        here = places[-1]
        places.append(network.indices[network.indptr[here] + random.integers(degree[here])])
    return np.stack(places)


def _skip_gram(walks: Ints, size: int, random: np.random.Generator) -> Floats:
    vectors = random.normal(0, 0.1, (2, size, _DIMENSIONS))
    own, context = vectors
    squares = np.full_like(vectors, 1e-8)
    batch = size * _PAIRS_A_MEMBER
    real = np.arange(batch * (1 + _NEGATIVES)) < batch
    for _ in range(_STEPS):
        walk = random.integers(walks.shape[1], size=batch)
        place = random.integers(_WALK_LENGTH - _WINDOW, size=batch)
        # A walk on an undirected network reads the same backwards, so looking ahead is enough.
        nearby = walks[place + random.integers(1, _WINDOW + 1, batch), walk]
        left = np.tile(walks[place, walk], 1 + _NEGATIVES)
        right = np.concatenate([nearby, random.choice(walks.ravel(), batch * _NEGATIVES)])
        error = real - expit(np.einsum("ij,ij->i", own[left], context[right]))
        errors = coo_array((error, (left, right)), shape=(size, size))
        gradient = np.stack([errors @ context, errors.T @ own])
        squares += gradient**2
        vectors += _RATE * gradient / np.sqrt(squares)
    return np.asarray(own)
