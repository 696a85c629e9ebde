from dataclasses import astuple

import networkx as nx
import numpy as np
import pytest

from peerwell.research.links.classifiers import fit_classifier
from peerwell.research.links.deepwalk import deepwalk
from peerwell.research.links.evaluation import precision, ranking_measures
from peerwell.research.links.interests import fit_interests
from peerwell.research.links.networks import Ties, describe_network
from peerwell.research.links.pairs import open_pairs
from peerwell.research.links.similarity import communities, cosines, neighbour_scores
from peerwell.research.links.study import LinkStudy
from peerwell.store.samples import PostText


def ties_of(edges, size):
    authors, partners = np.array(list(edges)).T
    return Ties(authors, partners, np.zeros_like(authors), size)


@pytest.fixture
def sparse_graph():
    """It has loners and several components, and its ties are repeated in both directions."""
    graph = nx.gnm_random_graph(60, 75, seed=1)
    return graph, ties_of([*graph.edges, *graph.to_directed().edges], 60).network()


def test_neighbour_scores_equal_networkx(sparse_graph):
    graph, network = sparse_graph
    left, right = np.array([7, 3, 20, 11]), np.arange(21, 60)
    pairs = [(a, b) for a in left for b in right]
    peers = (nx.jaccard_coefficient, nx.adamic_adar_index, nx.preferential_attachment)
    expected = np.transpose([[score for *_, score in peer(graph, pairs)] for peer in peers])
    assert expected.any(axis=0).all()
    scores = neighbour_scores(network, left, right).stacked()
    np.testing.assert_allclose(scores.reshape(-1, 3), expected)


def test_statistics_equal_networkx(sparse_graph):
    graph, network = sparse_graph
    graph.remove_nodes_from(list(nx.isolates(graph)))
    degree = np.array([count for _, count in graph.degree])
    assert astuple(describe_network(network)) == pytest.approx((
        len(graph), 75, degree.mean(), degree.max(), degree.std(), nx.average_clustering(graph),
        nx.number_connected_components(graph), nx.degree_assortativity_coefficient(graph),
    ))  # fmt: skip


def test_communities_and_embeddings_find_planted_circles():
    network = ties_of(nx.planted_partition_graph(3, 20, 0.6, 0.01, seed=0).edges, 61).network()
    circle = np.arange(60) // 20
    together = circle[:, None] == circle
    labels, likeness = communities(network, 0), cosines(deepwalk(network, 0))
    for column in labels[:60].T:
        assert ((column[:, None] == column) == together).all()
    assert likeness[:60, :60][together].mean() > likeness[:60, :60][~together].mean() + 0.4
    assert (labels[60] == -1).all()
    assert not likeness[60].any()


def test_members_who_write_alike_have_like_topics():
    texts = {"ann": "insulin pump glucose " * 5, "cy": "patch craving nicotine " * 5}
    posts = [PostText(author, "", text) for author, text in texts.items()] * 10
    week = [*posts, PostText("bo", "", "glucose pump"), PostText("di", "", "unheard")]
    likeness = cosines(fit_interests(posts, 0).mean_topics(week, ["ann", "bo", "cy", "di"]))[0]
    assert likeness[1] > likeness[2] + 0.3
    assert likeness[3] == 0


def test_only_untied_pairs_of_active_members_are_asked_about():
    pairs = open_pairs(ties_of([(0, 1), (1, 2)], 4), ties_of([(0, 1), (2, 0), (3, 1)], 4), 10)
    assert pairs.members[np.column_stack(pairs.cells)].tolist() == [[0, 2]]
    assert pairs.tied.tolist() == [True]


def test_sampling_keeps_the_true_share_of_ties():
    features, tied = np.zeros((50_000, 1)), np.arange(50_000) < 500
    chance = fit_classifier("logistic", features, tied, 0)(features[:1])
    assert chance == pytest.approx([0.01], abs=0.001)


def test_measures_by_hand():
    scores, tied = np.array([0.9, 0.8, 0.6, 0.1]), np.array([False, True, False, True])
    assert precision(scores, tied) == pytest.approx(1 / 3)
    second = 1 / np.log2(3)
    assert ranking_measures(scores, tied, LinkStudy(ks=(2,))) == pytest.approx(
        {"precision@2": 0.5, "nDCG@2": second / (1 + second)}
    )


def test_equal_scores_gain_nothing_from_the_order_of_pairs():
    measures = ranking_measures(np.zeros(1000), np.arange(1000) < 10, LinkStudy())
    assert measures["precision@10"] <= 0.1
