import numpy as np
import pytest

from peerwell.recommend.history import NOBODY, History
from peerwell.recommend.history.events import Event
from peerwell.recommend.moment import Moment
from peerwell.recommend.totals import LONG_AGO, Tally, Weights, most_recent
from peerwell.store.database import DAY


@pytest.mark.parametrize("size", [0, 5, 255, 256, 400])
def test_a_tally_agrees_with_counting_candidate_by_candidate(size):
    random = np.random.default_rng(size)
    history = History(Event(n, n * DAY, "a", "t", "", "", "", 1, False, "") for n in range(900))
    posts = Moment(history, 900, 900.0).latest(900)
    owners, values = random.integers(NOBODY, 500, 900), random.random(900)
    candidates = random.permutation(500)[:size]
    tally = Tally(candidates, posts, owners)
    theirs, own = [owners == candidate for candidate in candidates], values[tally.rows]
    assert tally.sum(own) == pytest.approx([values[rows].sum() for rows in theirs], abs=1e-5)
    assert tally.max(own).tolist() == [values[rows].max(initial=0) for rows in theirs]
    assert tally.idle(own > 0.5).tolist() == [
        posts.age[rows & (values > 0.5)].min(initial=LONG_AGO) for rows in theirs
    ]
    newest = [np.flatnonzero(rows)[-1] for rows in theirs if rows.any()]
    assert tally.newest().number.tolist() == newest


def test_the_most_recent_ids_come_once_each_however_far_back_they_lie():
    ids = np.array([4, 7, 2, 7, 9, *[3, NOBODY] * 40])
    assert most_recent(ids, np.array([9, 50]), 3).tolist() == [3, 7, 2]
    assert most_recent(ids[:0], ids[:0], 3).tolist() == []


def test_the_largest_weights_break_ties_by_id_and_leave_out_the_unwanted():
    weights = Weights(np.array([5, 1, 3, 2, NOBODY]), [1, 1, 9, 4, 20], 6)
    assert weights.largest(2, without=np.array([3])).tolist() == [2, 1]
    assert weights.largest(9, without=np.array([NOBODY])).tolist() == [3, 2, 1, 5]
