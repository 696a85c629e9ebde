"""Two ways to choose words so that no one collection crowds out the rest (Crain 2012, 3.5).

Each takes (texts, words) counts and each text's collection, and returns columns, best first.
"""

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats, Ints


def by_turns(counts: csr_array, collections: Ints, size: int) -> Ints:
    """The collections take turns to name the word that most of their texts use."""
    turns = np.full(counts.shape[1], np.inf)
    for collection in np.unique(collections):
        texts = (counts[collections == collection] > 0).sum(axis=0)
        order = np.argsort(-texts, kind="stable")[: np.count_nonzero(texts)]
        turns[order] = np.minimum(turns[order], np.arange(len(order)))
    return np.argsort(turns, kind="stable")[: min(size, np.isfinite(turns).sum())]


def by_salience(counts: csr_array, collections: Ints, size: int, background: Floats) -> Ints:
    """By a word's rate in each collection over its `background` rate in English, summed."""
    salience = np.zeros(counts.shape[1])
    for collection in np.unique(collections):
        uses = counts[collections == collection].sum(axis=0)
        salience += uses / max(uses.sum(), 1) / background
    return np.argsort(-salience, kind="stable")[: min(size, np.count_nonzero(salience))]
