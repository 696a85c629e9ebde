"""Clusters of texts by the cosine of their TF-IDF vectors, as a start for topics."""

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats, Ints

_ROUNDS = 8
_BACKGROUND = 0.1  # the share of a starting topic that is the words of all texts


def cluster_texts(counts: csr_array, clusters: int, seed: int) -> Ints:
    from sklearn.cluster import kmeans_plusplus
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import normalize

    vectors = csr_array(TfidfTransformer().fit_transform(counts), dtype=np.float32)
    vectors.indices = vectors.indices.astype(np.int32)
    vectors.indptr = vectors.indptr.astype(np.int32)
    clusters = min(clusters, counts.shape[0])
    centres, _ = kmeans_plusplus(vectors, clusters, random_state=seed)
    for _ in range(_ROUNDS):
        nearest: Ints = (vectors @ centres.T).argmax(axis=1)
        centres = normalize(_sums(vectors, nearest, clusters))
    return nearest


def cluster_words(counts: csr_array, nearest: Ints, clusters: int) -> Floats:
    """(words, clusters) probabilities, none of them zero."""
    sums, overall = _sums(counts, nearest, clusters).T, counts.sum(axis=0) + 1
    words = sums / np.maximum(sums.sum(axis=0), 1) + _BACKGROUND * overall[:, None] / overall.sum()
    shares: Floats = np.ascontiguousarray(words / words.sum(axis=0))
    return shares


def _sums(rows: csr_array, nearest: Ints, clusters: int) -> Floats:
    texts = np.arange(len(nearest))
    members = csr_array((np.ones(len(texts), rows.dtype), (nearest, texts)), (clusters, len(texts)))
    sums: Floats = (members @ rows).toarray()
    return sums
