from peerwell.recommend.history import History
from peerwell.recommend.history.events import Event


def event(thread, groups):
    return Event(0, 0.0, "ann", thread, "", groups, "", 1, False, "")


def test_a_kept_mask_takes_in_later_posts():
    history = History([event("t1", "hidden"), event("t2", "open")])
    hidden = frozenset({history.groups.find("hidden")})
    assert history.outside(hidden).tolist() == [False, True]
    history.extend([event("t1", "open"), event("", ""), event("t2", "hidden"), event("t2", "open")])
    assert history.outside(hidden).tolist() == [False, True, False, True, False, True]
