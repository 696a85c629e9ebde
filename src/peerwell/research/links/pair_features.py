"""The features of a week's pairs. None reads past the end of its week."""

from collections.abc import Sequence

import numpy as np

from peerwell.arrays import Floats
from peerwell.recommend.history import NOBODY, History
from peerwell.research.links.deepwalk import deepwalk
from peerwell.research.links.interests import Interests
from peerwell.research.links.pairs import Pairs
from peerwell.research.links.similarity import communities, cosines
from peerwell.store.samples import PostText


def activity_products(pairs: Pairs) -> Floats:
    """The simple baseline: how many replies and messages each sent or received, multiplied."""
    known = pairs.known
    counts = np.bincount(np.append(known.author, known.partner), minlength=known.size).astype(float)
    return np.outer(counts[pairs.members], counts[pairs.members])[pairs.cells]


def community_features(pairs: Pairs, channel: int, seed: int) -> Floats:
    labels = communities(pairs.known.network(channel), seed)[pairs.members]
    first, second = (labels[places] for places in pairs.cells)
    return np.asarray((first == second) & (first != NOBODY), float)


def embedding_feature(pairs: Pairs, channel: int, seed: int) -> Floats:
    return cosines(deepwalk(pairs.known.network(channel), seed)[pairs.members])[pairs.cells]


def text_feature(
    pairs: Pairs, history: History, interests: Interests, posts: Sequence[PostText]
) -> Floats:
    members = [history.members.ids[member] for member in pairs.members]
    return cosines(interests.mean_topics(posts, members))[pairs.cells]
