"""Fair measures of topic models."""

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats


def split_tokens(counts: csr_array, seed: int = 0) -> tuple[csr_array, csr_array]:
    """Each text's tokens in two random halves: one to infer from, and one to score."""
    seen = counts.astype(float)
    seen.data = np.random.default_rng(seed).binomial(counts.data.astype(int), 0.5).astype(float)
    seen.eliminate_zeros()
    return seen, csr_array(counts - seen)


def log_likelihoods(hidden: csr_array, mixture: Floats, beta: Floats) -> Floats:
    """For each text, ln p of its hidden tokens. `mixture` must not have seen them."""
    totals = np.zeros(hidden.shape[0])
    for text, shares in enumerate(mixture):
        cells = slice(hidden.indptr[text], hidden.indptr[text + 1])
        totals[text] = hidden.data[cells] @ np.log(
            np.tensordot(beta[hidden.indices[cells]], shares)
        )
    return totals


def topic_divergence(lay: Floats, other: Floats) -> float:
    """KL from the mean topic shares of lay texts to those of others. 0 is full overlap."""
    first, second = lay.mean(axis=0), other.mean(axis=0)
    return float(first @ np.log(first / second))
