"""Where to draw a network's members, who are known by their camp alone."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Mask
from peerwell.research.camps.statistics import require_both
from peerwell.stats.small_counts import FEWEST

MOST_MEMBERS, MOST_LINES = 300, 1500


@dataclass(frozen=True)
class Picture:
    dots: list[tuple[float, float, int]]  # x and y from 0 to 1, and the camp
    lines: list[tuple[int, int]]  # places among the dots
    sampled: bool


def picture(neighbours: csr_array, first: Mask) -> Picture:
    """Leaves out what could be counted to under five: small islands, and rare kinds of tie."""
    random = np.random.default_rng(0)
    busiest = np.argsort(-neighbours.sum(1), kind="stable")[:MOST_MEMBERS]
    order = random.permutation(busiest)  # or a dot's place would follow from its member's id
    camp = (~first[order]).astype(int)
    pairs = np.argwhere(np.triu(neighbours[order][:, order].toarray()))
    sampled = len(first) > MOST_MEMBERS or len(pairs) > MOST_LINES
    pairs = random.permutation(pairs)[:MOST_LINES]
    kinds = camp[pairs].sum(1)
    graph = nx.Graph(pairs[np.bincount(kinds)[kinds] >= FEWEST].tolist())
    islands = [part for part in nx.connected_components(graph) if len(part) >= FEWEST]
    drawn = sorted(member for part in islands for member in part)
    require_both(camp[drawn] == 0, "are linked to enough others for a picture")
    graph = nx.convert_node_labels_to_integers(graph.subgraph(drawn), ordering="sorted")
    layout = nx.spring_layout(graph, seed=0)
    places = np.array([layout[dot] for dot in range(len(drawn))])
    places = ((places - places.min(0)) / np.ptp(places, axis=0)).round(3)
    dots = [
        (x, y, int(camp[member])) for (x, y), member in zip(places.tolist(), drawn, strict=True)
    ]
    return Picture(dots, sorted(graph.edges), sampled)
