"""How alike two members are in one network: by their neighbours, and by their communities."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from peerwell.arrays import Floats, Ints
from peerwell.recommend.history import NOBODY
from peerwell.research.links.networks import connected_part, degrees


class NeighbourScores(NamedTuple):
    """Each is (left, right). A member's score with themself means nothing."""

    jaccard: csr_array
    adamic_adar: csr_array
    attachment: Floats

    def stacked(self) -> Floats:
        """(left, right, 3)."""
        return np.dstack([self.jaccard.toarray(), self.adamic_adar.toarray(), self.attachment])


def neighbour_scores(network: csr_array, left: Ints, right: Ints) -> NeighbourScores:
    """Jaccard, Adamic-Adar and preferential attachment for every pair, by sparse products."""
    degree = degrees(network).astype(float)
    outward, inward = network[left], network[right].T.tocsr()
    jaccard = outward @ inward
    both = np.repeat(degree[left], np.diff(jaccard.indptr)) + degree[right][jaccard.indices]
    jaccard.data /= both - jaccard.data
    # A neighbour that two members share has a degree of at least 2.
    rarity = diags_array(1 / np.log(np.maximum(degree, 2)))
    return NeighbourScores(
        jaccard, outward @ rarity @ inward, np.outer(degree[left], degree[right])
    )


def communities(network: csr_array, seed: int) -> Ints:
    """(members, 2): the community by modularity and by label propagation, or NOBODY."""
    import networkx as nx

    labels = np.full((network.shape[0], 2), NOBODY)
    members, part = connected_part(network)
    if len(members):
        graph = nx.from_scipy_sparse_array(part)
        partitions = (
            nx.community.louvain_communities(graph, seed=seed),
            nx.community.label_propagation_communities(graph),
        )
        for column, partition in enumerate(partitions):
            for label, community in enumerate(partition):
                labels[members[list(community)], column] = label
    return labels


def cosines(vectors: Floats) -> Floats:
    """Between all rows. A row of zeros is like no other."""
    unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    products: Floats = unit @ unit.T
    return products
