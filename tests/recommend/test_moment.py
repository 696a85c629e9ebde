import numpy as np

from peerwell.recommend.features import threads
from peerwell.recommend.history import NOBODY, History
from peerwell.recommend.history.events import Event
from peerwell.recommend.moment import Moment


def moment_after(*posts):
    """Each post is an author, a thread and a group."""
    history = History(Event(0, 0.0, who, id_, "", at, "", 1, False, "") for who, id_, at in posts)
    return Moment(history, len(history), 10.0)


def test_nobody_has_no_tenure():
    moment = moment_after(("ann", "t1", ""))
    assert moment.tenure(np.array([0, NOBODY])).tolist() == [10, 0]


def test_a_keen_member_is_offered_older_threads_though_a_group_is_hidden(monkeypatch):
    monkeypatch.setattr(threads, "_WINDOW", 2)
    moment = moment_after(("bob", "t0", "open"), ("cy", "t1", "hidden"), ("ann", "t2", "open"))
    ann = moment.history.members.find("ann")
    assert threads.describe_threads(moment.hiding(["hidden"]), ann, 5)[0].tolist() == [0]
