"""Jaccard, Adamic-Adar and preferential attachment for all pairs, beside networkx.

The network has 3,700 members and 28,000 ties, with a few hubs, like the paper's merged one.
"""

import sys
from itertools import combinations

import networkx as nx
import numpy as np

from benchmarks.measure import timed
from peerwell.research.links.similarity import neighbour_scores

MEMBERS, TIES = 3700, 28_000
PEERS = (nx.jaccard_coefficient, nx.adamic_adar_index, nx.preferential_attachment)


def skewed_graph() -> nx.Graph:
    random = np.random.default_rng(0)
    pull = np.arange(1, MEMBERS + 1) ** -0.8
    graph, ties = nx.empty_graph(MEMBERS), 0
    for first, second in random.choice(MEMBERS, (3 * TIES, 2), p=pull / pull.sum()).tolist():
        if ties < TIES and first != second and not graph.has_edge(first, second):
            graph.add_edge(first, second)
            ties += 1
    return graph


def main() -> None:
    graph, everyone = skewed_graph(), np.arange(MEMBERS)
    network = nx.to_scipy_sparse_array(graph, dtype=float)
    first, second = np.triu_indices(MEMBERS, 1)
    pairs = list(combinations(range(MEMBERS), 2))
    ours, theirs = [], []

    def run_networkx() -> None:
        for peer in PEERS:
            theirs.append(np.fromiter((score for _, _, score in peer(graph, pairs)), float))

    print(f"{graph}, {len(first):,} pairs")
    seconds = timed("Peerwell", lambda: ours.append(neighbour_scores(network, everyone, everyone)))
    ratio = timed("peer: networkx", run_networkx) / seconds
    gap = np.abs(ours[0].stacked()[first, second] - np.column_stack(theirs)).max()
    print(f"{ratio:.0f} times faster (target: 100); largest difference {gap:.1e}")
    if gap > 1e-9:
        sys.exit("The scores differ from networkx's.")


if __name__ == "__main__":
    main()
