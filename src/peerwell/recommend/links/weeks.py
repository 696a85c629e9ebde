"""Calendar weeks, and the features of a week's pairs. None reads past the end of its week."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.recommend.history import NOBODY, History
from peerwell.recommend.links.deepwalk import deepwalk
from peerwell.recommend.links.interests import Interests
from peerwell.recommend.links.networks import Ties, ties_among
from peerwell.recommend.links.pairs import Pairs
from peerwell.recommend.links.similarity import communities, cosines
from peerwell.store.database import DAY
from peerwell.store.post_texts import PostText

_FIRST_MONDAY = 4  # days from the start of 1970

ReadTexts = Callable[[float, float, int], Sequence[PostText]]
"""Given a start and an end in seconds and a count, the newest posts with words."""


def week_of(days: Floats) -> Ints:
    return ((days - _FIRST_MONDAY) // 7).astype(int)


def week_start(week: int) -> float:
    """In seconds: Monday, 00:00 UTC."""
    return (_FIRST_MONDAY + 7 * week) * DAY


def monday(week: int) -> date:
    return date(1970, 1, 1) + timedelta(seconds=week_start(week))


def ties_in(history: History, first: int, last: int) -> Ties:
    bounds = [week_start(first) / DAY, week_start(last + 1) / DAY]
    return ties_among(history, np.arange(*np.searchsorted(history.posts.day, bounds)))


def activity_products(pairs: Pairs) -> Floats:
    """The simple baseline: how many replies and messages each sent or received, multiplied."""
    known = pairs.known
    counts = np.bincount(np.append(known.author, known.partner))[pairs.members].astype(float)
    return np.outer(counts, counts)[pairs.cells]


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
