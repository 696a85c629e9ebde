"""Other groups that a thread also fits, from live state alone.

This is the discussion linkage of Crain (2012, chapter 6) without the fit: a thread reaches a group
through the members that they share, and through the text of the group's threads.
"""

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.recommend.history import NOBODY
from peerwell.recommend.moment import Moment, Posts

_THREADS_SEARCHED = 30_000
_POSTS_SEARCHED = 20_000
_NEIGHBOURS = 15
_LEAST_LIKENESS = 0.2
_LEAST_NEIGHBOURS = 2  # one similar thread may itself be misfiled
_TEXT_SHARE = 0.8
_GOOD_FIT = 0.3


def linked_groups(moment: Moment, thread: int, count: int) -> list[tuple[int, float]]:
    """Up to `count` groups that fit well, best first, each with a fit between 0 and 1.

    The thread's own groups and hidden ones are left out. An unknown thread has none.
    """
    posts = moment.in_thread(thread)
    if not len(posts):
        return []
    fit = _TEXT_SHARE * _text_fit(moment, thread)
    fit += (1 - _TEXT_SHARE) * _member_fit(moment, thread, posts.author)
    fit[[*posts.groups, *moment.hidden_groups]] = 0.0
    best = np.argsort(-fit, kind="stable")[: max(count, 0)]
    return [(int(group), float(fit[group])) for group in best if fit[group] >= _GOOD_FIT]


def _text_fit(moment: Moment, thread: int) -> Floats:
    """Each group's share of the most similar threads, beyond what its size would give it."""
    subjects, openings = moment.history.subjects, moment.history.opening_post.values
    others = Posts(moment, openings[: np.searchsorted(openings, moment.seen)][-_THREADS_SEARCHED:])
    likeness = subjects.likeness(subjects.blend(np.array([thread]), np.ones(1)), others.thread)
    likeness[~moment.shown[others.number] | (others.thread == thread)] = 0.0
    close = np.flatnonzero(likeness >= _LEAST_LIKENESS)
    close = close[np.argsort(-likeness[close], kind="stable")[:_NEIGHBOURS]]
    neighbours = others[close]
    votes = _totals(neighbours, likeness[close][neighbours.filed[0]])
    share = votes / (likeness[close].sum() + _LEAST_LIKENESS)
    usual = _totals(others) / (len(others) + 1)
    fit: Floats = np.maximum(share - usual, 0.0) / (1 - usual)
    fit[_totals(neighbours) < _LEAST_NEIGHBOURS] = 0.0
    return fit


def _member_fit(moment: Moment, thread: int, authors: Ints) -> Floats:
    """The share of their other recent posts that the thread's members wrote in each group."""
    members = np.setdiff1d(authors, [NOBODY])
    recent = moment.latest(_POSTS_SEARCHED).public
    theirs = recent[np.isin(recent.author, members) & (recent.thread != thread)]
    _, writer, written = np.unique(theirs.author, return_inverse=True, return_counts=True)
    return _totals(theirs, 1 / written[writer][theirs.filed[0]]) / max(len(members), 1)


def _totals(posts: Posts, amounts: Floats | None = None) -> Floats:
    return np.bincount(posts.groups, amounts, len(posts.moment.history.groups)).astype(np.float64)
