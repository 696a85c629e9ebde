"""The sets of features that the paper compares, as far as a community's data allows."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from peerwell.arrays import Floats
from peerwell.recommend.history import History
from peerwell.research.links import weeks as weekly
from peerwell.research.links.interests import fit_interests
from peerwell.research.links.networks import MOST_CHANNELS, channel_name
from peerwell.research.links.pair_features import (
    community_features,
    embedding_feature,
    text_feature,
)
from peerwell.research.links.pairs import Pairs
from peerwell.research.links.study import MERGED, STACKED
from peerwell.store.samples import PostText

_POSTS_FOR_TOPICS = 3000
_POSTS_A_WEEK = 20_000
_EXTRAS = (
    ("community",),
    ("embedding",),
    ("text",),
    ("community", "embedding"),
    ("community", "embedding", "text"),
)

ReadTexts = Callable[[float, float, int], Sequence[PostText]]
"""Given a start and an end in seconds and a count, the newest posts with words."""


class FeatureSets:
    """For weeks `first` to `last`. A set is a list of the names of blocks of columns."""

    def __init__(
        self, history: History, read_texts: ReadTexts, first: int, last: int, seed: int
    ) -> None:
        self.history, self._read_texts, self._seed = history, read_texts, seed
        self.ties = weekly.ties_in(history, first, last)
        self._channels = {
            f"{channel_name(history, channel) or '(unnamed)'} only": channel
            for channel in self.ties.busiest_channels().tolist()
        }
        self.networks: dict[str, int | None] = {**self._channels, MERGED: None}
        # Topics are learned once, from what was written by the end of the first week.
        texts = read_texts(-np.inf, weekly.week_start(first + 1), _POSTS_FOR_TOPICS)
        self._interests = fit_interests(texts, seed)
        self._text_channels = dict(Counter(t.channel for t in texts).most_common(MOST_CHANNELS))
        stacked = list(self._channels)
        self.channel_sets = {name: [name] for name in self.networks} | {STACKED: stacked}
        self.extra_sets = {STACKED: stacked} | {
            " ".join(f"+{block}" for block in extra): [*stacked, *extra]
            for extra in _EXTRAS
            if self._interests or "text" not in extra
        }

    def blocks(self, week: int, pairs: Pairs) -> dict[str, Floats]:
        """Each is (pairs, features)."""
        channels, seed = self._channels.values(), self._seed
        columns = {name: [pairs.neighbour_features(each)] for name, each in self.networks.items()}
        columns["community"] = [community_features(pairs, each, seed) for each in channels]
        columns["embedding"] = [embedding_feature(pairs, each, seed) for each in channels]
        if self._interests:
            start, end = weekly.week_start(week), weekly.week_start(week + 1)
            posts = self._read_texts(start, end, _POSTS_A_WEEK)
            columns["text"] = [
                text_feature(
                    pairs, self.history, self._interests, [p for p in posts if p.channel == each]
                )
                for each in self._text_channels
            ]
        return {name: np.column_stack(block).astype(np.float32) for name, block in columns.items()}

    def notices(self) -> Iterator[str]:
        if len(self._channels) == 1:
            yield "All ties are in one channel, so single, merged and stacked are the same."
        if len(np.unique(self.ties.channel)) > MOST_CHANNELS:
            yield f"Only the {MOST_CHANNELS} busiest channels are stacked. Merged has them all."
        if not self._interests:
            yield "The text features are left out: there is too little text by the first week."
