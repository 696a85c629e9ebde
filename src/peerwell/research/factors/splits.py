"""Holds pairs out of training, at random as the thesis does, or by time."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Mask
from peerwell.research.factors.problem import with_data
from peerwell.research.factors.relations import (
    MEMBER_GROUP,
    MEMBER_THREAD,
    THREAD_GROUP,
    Activity,
    Counts,
    Relation,
)

SPLITS = ("random", "time")
_HELD_OUT = 0.1


class Split(NamedTuple):
    training: Activity
    held_out: Counts


def split_activity(
    activity: Activity, sizes: dict[str, int], how: str, random: np.random.Generator
) -> Split:
    whole = {name: activity.count(name, sizes) for name in (MEMBER_GROUP, MEMBER_THREAD)}
    if how == "time":
        training = activity.keep_posts(np.arange(len(activity)) < (1 - _HELD_OUT) * len(activity))
        held = {
            name: table - table * (training.count(name, sizes) > 0) for name, table in whole.items()
        }
    else:
        held = {name: _draw(table, random) for name, table in whole.items()}
        # A held-out pair's posts leave every relation, or those would give the answer away.
        kept = ~_among(activity, MEMBER_THREAD, held[MEMBER_THREAD])
        kept[activity.filed_post[_among(activity, MEMBER_GROUP, held[MEMBER_GROUP])]] = False
        training = activity.keep_posts(kept)
    if THREAD_GROUP not in activity.relations(sizes):
        return Split(training, held)
    # Linkage is a cold start: a held-out thread keeps its members and loses all its groups.
    threads = np.unique(training.of_post["thread"])  # numbered in order of opening
    count = _tenth(len(threads))
    if how == "time":
        # Taking all of the newest would leave the other tasks no recent posts in groups.
        threads = threads[len(threads) - 3 * count :]
    unfiled = np.isin(activity.pairs(THREAD_GROUP)[0], random.permutation(threads)[:count])
    held[THREAD_GROUP] = activity.keep_filings(unfiled).count(THREAD_GROUP, sizes)
    return Split(training.keep_filings(~_among(training, THREAD_GROUP, held[THREAD_GROUP])), held)


def _tenth(count: int) -> int:
    return round(_HELD_OUT * count)


def _draw(table: csr_array, random: np.random.Generator) -> csr_array:
    chosen = random.permutation(table.nnz) < _tenth(table.nnz)
    drawn = with_data(table, table.data * chosen).copy()
    drawn.eliminate_zeros()
    return drawn


def _among(activity: Activity, relation: Relation, table: csr_array) -> Mask:
    """Which posts or filings belong to one of the table's pairs."""
    left, right = (ids.astype(np.int64) for ids in activity.pairs(relation))
    rows, columns = (ids.astype(np.int64) for ids in table.nonzero())
    return np.isin(left << 32 | right, rows << 32 | columns)
