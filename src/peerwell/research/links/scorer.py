"""Link prediction as a method of suggesting people. Members see it, so it reads no private tie.

Departures: the networks span four weeks, since most members have no tie in any one week, and the
candidate's count of public posts is a further feature, which orders the list for a newcomer.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from peerwell.arrays import Floats, Ints, Mask
from peerwell.errors import InputError
from peerwell.recommend.history import NOBODY, History
from peerwell.recommend.moment import Moment
from peerwell.recommend.scoring import Question, Scorer
from peerwell.research.links.classifiers import CLASSIFIERS, fit_classifier
from peerwell.research.links.networks import channel_name, ties_among
from peerwell.research.links.pairs import open_pairs, teachable
from peerwell.research.links.similarity import neighbour_scores

LINK_METHODS = tuple(f"links-{name}" for name in CLASSIFIERS)

_NETWORK_DAYS = 28
_MOST_POSTS = 20_000
_TRAINING_WEEKS = 8
_TRAINING_MEMBERS = 150


def fit_link_scorer(name: str, history: History, seen: int) -> Scorer:
    """Learn from the first `seen` posts. With no tie to learn from, activity alone ranks."""
    if name not in LINK_METHODS:
        raise InputError(f"There is no method {name!r}. Choose from {', '.join(LINK_METHODS)}.")
    public = np.flatnonzero(history.posts.thread[:seen] != NOBODY)
    numbers = ties_among(history, public[-_MOST_POSTS:]).busiest_channels()
    channels = tuple(channel_name(history, number) for number in numbers)
    if channels:
        features, tied = _examples(history, public, channels)
        if teachable(tied):
            return _LinkScorer(
                channels, fit_classifier(name.removeprefix("links-"), features, tied, seed=0)
            )
    return _LinkScorer((), np.ravel)


@dataclass(frozen=True)
class _LinkScorer:
    channels: tuple[str, ...]  # by name, since a history that is read again is numbered again
    predict: Callable[[Floats], Floats]

    def __call__(self, question: Question) -> Floats:
        if not len(question.items):
            return np.zeros(0)
        history = question.moment.history
        subject = np.array([question.subject])
        features = _features(
            history, _recent(question.moment), self.channels, subject, question.items
        )[0]
        # Trees give many equal scores. Activity decides between those.
        scores: Floats = self.predict(features) + 1e-9 * np.log1p(features[:, 0])
        return scores


def _recent(moment: Moment) -> Ints:
    posts = moment.latest(_MOST_POSTS).public
    return posts.number[posts.age < _NETWORK_DAYS]


def _features(
    history: History, posts: Ints, channels: tuple[str, ...], subjects: Ints, candidates: Ints
) -> Floats:
    """(subjects, candidates, features): the candidate's activity, then three scores a channel."""
    ties = ties_among(history, posts)
    # NOBODY, which is -1, reads the extra row, which has no ties.
    ties = ties._replace(size=ties.size + 1)
    authors = history.posts.author[posts]
    activity = np.bincount(authors[authors != NOBODY], minlength=ties.size)[candidates]
    networks = (ties.network(history.channels.find(channel)) for channel in channels)
    scores = [neighbour_scores(network, subjects, candidates).stacked() for network in networks]
    return np.dstack([np.tile(activity.astype(float), (len(subjects), 1)), *scores])


def _examples(history: History, public: Ints, channels: tuple[str, ...]) -> tuple[Floats, Mask]:
    """Each pair of the last few weeks, once from either member's side."""
    days = history.posts.day[public]
    features, tied = [], []
    for start in days[-1] - 7 * np.arange(1, _TRAINING_WEEKS + 1):
        known = _recent(Moment(history, history.seen_by(start), start))
        later = ties_among(history, public[(days > start) & (days <= start + 7)])
        pairs = open_pairs(ties_among(history, known), later, _TRAINING_MEMBERS)
        grid = _features(history, known, channels, pairs.members, pairs.members)
        features += [grid[pairs.cells], grid[pairs.cells[::-1]]]
        tied += [pairs.tied, pairs.tied]
    return np.concatenate(features), np.concatenate(tied)
