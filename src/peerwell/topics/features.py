"""What a word's use in the training texts says of its dialect. Rows are words."""

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats, Ints
from peerwell.topics.variational import normalised


def bound_features(counts: csr_array, dialects: Ints) -> Floats:
    """A word's smoothed rate in each dialect's texts, as a share of the sum of those rates."""
    uses = np.column_stack([counts[dialects == h].sum(axis=0) for h in range(dialects.max() + 1)])
    return normalised(normalised(uses + 0.5), axis=1)


def free_features(counts: csr_array, collections: Ints) -> Floats:
    """A word's uses and its texts in each collection, logged and standardised."""
    parts = [counts[collections == c] for c in np.unique(collections)]
    logs = np.log1p([table.sum(axis=0) for part in parts for table in (part, part > 0)]).T
    scores: Floats = (logs - logs.mean(axis=0)) / np.maximum(logs.std(axis=0), 1e-9)
    return scores
