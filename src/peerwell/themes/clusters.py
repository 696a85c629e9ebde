"""Sorts threads into few enough themes to read."""

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, ward

from peerwell.arrays import Floats, Ints
from peerwell.themes.threads import unit

_MOST_THEMES = 50
_WARD_THREADS = 4000  # its time and memory grow with the square
_LEAST_COSINE = 0.25  # with a theme's centre; a thread that is further from all is in none
_ROUNDS = 8


def themes_wanted(threads: int) -> int:
    return min(_MOST_THEMES, max(2, round(threads**0.5)))


def cluster(vectors: Floats, earlier: list[Ints]) -> list[Ints]:
    """Each theme's rows, the most typical first.

    Spherical k-means starts from the `earlier` themes' rows, so that themes stay as they were. If
    those are too few or too many, it starts from Ward's clusters.
    """
    # What all of a forum's threads have in common tells none apart.
    vectors = vectors - vectors.mean(axis=0)
    unit(vectors, out=vectors)
    wanted = themes_wanted(len(vectors))
    if not 0.7 * wanted <= len(earlier) <= 1.3 * wanted:
        sample = np.random.default_rng(0).permutation(len(vectors))[:_WARD_THREADS]
        cuts = fcluster(ward(_distances(vectors[sample])), wanted, "maxclust")
        earlier = [sample[cuts == label] for label in np.unique(cuts)]
    centres = unit(np.array([vectors[rows].sum(axis=0) for rows in earlier]))
    for _ in range(_ROUNDS):
        cosines = vectors @ centres.T
        labels, closeness = cosines.argmax(axis=1), cosines.max(axis=1)
        rows = np.flatnonzero(closeness >= _LEAST_COSINE)
        shape, ones = (len(centres), len(vectors)), np.ones(len(rows), np.float32)
        centres = unit(sparse.csr_array((ones, (labels[rows], rows)), shape) @ vectors)
    rows = rows[np.argsort(-closeness[rows], kind="stable")]
    return [rows[labels[rows] == label] for label in np.unique(labels[rows])]


def _distances(vectors: Floats) -> Floats:
    """As SciPy's `pdist` gives them, and many times faster."""
    above = np.triu(np.ones((len(vectors),) * 2, bool), 1)
    return np.sqrt(np.maximum(2 - 2 * (vectors @ vectors.T)[above], 0))
