"""How much members have written on each topic, over time."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import numpy as np
import polars as pl

from peerwell.arrays import Floats
from peerwell.frames import Tabular
from peerwell.research.topic_models import Topics
from peerwell.store.database import WEEK, Database, as_time
from peerwell.store.samples import public_span, sample_stretch

_MOST_STRETCHES = 24
_POSTS_PER_STRETCH = 250


@dataclass(frozen=True)
class TopicVolume(Tabular):
    starts: list[datetime]
    weeks: int  # in each stretch
    posts: Floats  # stretches by topics; a post is shared out among its topics

    def to_polars(self) -> pl.DataFrame:
        """A row for each stretch, by its first day, and topic."""
        rows = [(self.starts[n].date(), topic, it) for (n, topic), it in np.ndenumerate(self.posts)]
        return pl.DataFrame(rows, ["date", "topic", "posts"], orient="row")


def topic_volume(database: Database, topics: Topics) -> TopicVolume | None:
    """Estimated from a sample of each stretch. The last ends at the newest post, so is whole."""
    if (span := public_span(database)) is None:
        return None
    first, end = span[0], span[1] + 1
    weeks = int(np.ceil((end - first) / WEEK / _MOST_STRETCHES))
    count = int(np.ceil((end - first) / WEEK / weeks))
    edges = (end - WEEK * weeks * np.arange(count, -1, -1)).tolist()
    posts = np.zeros((count, len(topics.describe())))
    for row, (start, stop) in enumerate(pairwise(edges)):
        stretch = sample_stretch(database, start, stop, _POSTS_PER_STRETCH)
        if stretch.texts:
            tokens, _ = topics.analyse(stretch.texts)
            shares = tokens / tokens.sum(axis=1, keepdims=True).clip(min=1e-9)
            posts[row] = stretch.posts * shares.mean(axis=0)
    return TopicVolume([as_time(start) for start in edges[:-1]], weeks, posts)
