"""The matched start. EM never repairs a wrong pairing of topics, so it is settled beforehand.

Each dialect gets an LDA of its own. Its topics are then paired with the middle dialect's, by the
words that they share and by the mixed texts in which they appear together.
"""

import logging
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from peerwell.arrays import Floats, Ints
from peerwell.errors import InputError
from peerwell.topics.features import bound_features
from peerwell.topics.lda import Lda, LdaConfig, fit_lda
from peerwell.topics.variational import as_counts

MIXED = -1  # the dialect of a text that has several
_SHARED_FROM = 0.15

log = logging.getLogger(__name__)


def matched_start(counts: csr_array, dialects: Ints, config: LdaConfig) -> Floats:
    """(words, dialects, topics). `dialects` numbers each text's from 0, in order, or is MIXED."""
    counts, dialects = as_counts(counts), np.asarray(dialects)
    known = np.unique(dialects[dialects != MIXED])
    if len(known) < 2 or known[-1] != len(known) - 1:
        raise InputError("Topics can be aligned only with texts in every dialect, two or more.")
    tables = [fit_lda(counts[dialects == h], config).topic_words for h in known]
    rates, mixed = bound_features(counts, dialects), counts[dialects == MIXED]
    middle = len(known) // 2
    for h in known[known != middle]:
        pair = rates[:, [middle, h]]
        used = np.minimum(*(counts[dialects == one].sum(axis=0) for one in (middle, h))) > 0
        shared = used & (pair.min(axis=1) > _SHARED_FROM * pair.sum(axis=1))
        if not shared.any() and not mixed.nnz:
            log.warning("The dialects share no words and no texts, so their topics cannot align.")
        likeness = np.sqrt(tables[middle][:, shared]) @ np.sqrt(tables[h][:, shared]).T
        if mixed.nnz:
            likeness += _together(mixed, tables[middle], tables[h], config)
        tables[h] = tables[h][linear_sum_assignment(likeness, maximize=True)[1]]
    return np.ascontiguousarray(np.transpose(tables, (2, 0, 1)))


def _together(mixed: csr_array, first: Floats, second: Floats, config: LdaConfig) -> Floats:
    """The cosine of each two topics' weights across the mixed texts."""
    both = Lda(replace(config, topics=2 * config.topics), np.vstack([first, second]), (), True)
    weights = both.infer(mixed)
    weights = weights / np.linalg.norm(weights, axis=0)
    cosines: Floats = weights[:, : config.topics].T @ weights[:, config.topics :]
    return cosines
