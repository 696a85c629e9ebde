"""What members write about: the mean of their posts' LDA topics."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats
from peerwell.store.samples import PostText
from peerwell.text.counts import count_columns
from peerwell.text.words import content_terms
from peerwell.topics import Lda, LdaConfig, fit_lda

_MOST_WORDS = 5000


@dataclass(frozen=True)
class Interests:
    vocabulary: dict[str, int]
    model: Lda

    def mean_topics(self, posts: Sequence[PostText], members: Sequence[str]) -> Floats:
        """(members, topics), with zeros for those who wrote no word that the model knows."""
        row_of = {member: row for row, member in enumerate(members)}
        posts = [post for post in posts if post.author in row_of]
        counts = _counts([content_terms(post.text) for post in posts], self.vocabulary)
        worded = np.flatnonzero(counts.sum(axis=1))
        rows = np.array([row_of[posts[post].author] for post in worded], int)
        totals = np.zeros((len(members), self.model.config.topics))
        np.add.at(totals, rows, self.model.infer(counts[worded]))
        return totals / np.maximum(np.bincount(rows, minlength=len(members)), 1)[:, None]


def fit_interests(posts: Sequence[PostText], seed: int) -> Interests | None:
    """None unless some word is in two posts."""
    texts = [content_terms(post.text) for post in posts]
    spread = Counter(term for text in texts for term in dict.fromkeys(text))
    common = [term for term, count in spread.most_common(_MOST_WORDS) if count > 1]
    if not common:
        return None
    vocabulary = {term: column for column, term in enumerate(common)}
    return Interests(vocabulary, fit_lda(_counts(texts, vocabulary), LdaConfig(seed=seed)))


def _counts(texts: list[list[str]], vocabulary: dict[str, int]) -> csr_array:
    return count_columns((map(vocabulary.get, text) for text in texts), len(vocabulary))
