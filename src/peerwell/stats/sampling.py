"""Which candidates to label. Each function returns row numbers, in a random order.

Labellers work in that order, so a half-finished random sample is still a random sample.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

STRATIFIED, UNCERTAINTY, GIVEN = "stratified", "uncertainty", "given"


def stratified(strata: ArrayLike, size: int, seed: int) -> NDArray[np.intp]:
    """Equally many at random from each stratum. What a small one lacks, the others make up."""
    random = np.random.default_rng(seed)
    codes = np.unique(np.asarray(strata), return_inverse=True)[1]
    shuffled = random.permutation(len(codes))
    grouped = np.argsort(codes[shuffled], kind="stable")
    ordered = codes[shuffled][grouped]
    turns = np.empty(len(codes), np.intp)
    turns[grouped] = np.arange(len(codes)) - np.searchsorted(ordered, ordered)
    return random.permutation(shuffled[np.argsort(turns, kind="stable")[:size]])


def most_uncertain(probabilities: ArrayLike, size: int, seed: int) -> NDArray[np.intp]:
    """Those nearest to one half. They teach a model most, and say nothing of any rate."""
    random = np.random.default_rng(seed)
    distances = np.abs(np.asarray(probabilities, float) - 0.5)
    shuffled = random.permutation(len(distances))
    return random.permutation(shuffled[np.argsort(distances[shuffled], kind="stable")[:size]])
