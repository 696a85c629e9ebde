import pickle
import random
import subprocess
import threading
from dataclasses import astuple

import numpy as np
import pytest

from peerwell.background import second_process
from peerwell.recommend.history import History
from peerwell.recommend.history.events import Event
from peerwell.recommend.ranking import second_core
from peerwell.records import no_progress


@pytest.fixture(scope="module")
def history():
    pick = random.Random(0).randrange
    return History(
        Event(n, 3600.0 * n, f"m{pick(30)}", f"t{n // 3}", "", "", "", 9, False, f"w{pick(9)} pain")
        for n in range(210)
    )


@pytest.fixture(scope="module")
def alone(history):
    return second_core.train_all(history, no_progress)


@pytest.fixture
def trained_here(monkeypatch):
    """Two cores, which any history is worth, and the tasks that this process then trains."""
    tasks, train = [], second_core.train
    monkeypatch.setattr(second_core, "has_second_core", lambda: True)
    monkeypatch.setattr(second_core, "_FEWEST_POSTS", 0)
    monkeypatch.setattr(second_core, "train", lambda *args: tasks.append(args[1]) or train(*args))
    return tasks


def assert_same(rankers, others):
    assert rankers.keys() == others.keys()
    pairs = zip(*(astuple(each["threads"].ranker) for each in (rankers, others)), strict=True)
    assert all(np.allclose(one, other, atol=1e-4) for one, other in pairs)


def test_the_second_process_takes_what_this_one_is_too_busy_for(
    history, alone, trained_here, monkeypatch
):
    done, hand_over = threading.Event(), second_core._hand_over
    monkeypatch.setattr(second_core, "_hand_over", lambda *args: (hand_over(*args), done.set())[0])
    train = second_core.train
    monkeypatch.setattr(second_core, "train", lambda *args: done.wait(60) and train(*args))
    rankers = second_core.train_all(history, no_progress)
    assert trained_here == ["answerers"]
    assert_same(rankers, alone)


@pytest.mark.parametrize("program", ["/no/such/python", "false", "true", None])
def test_this_process_takes_over_from_one_that_fails(
    history, alone, trained_here, monkeypatch, program
):
    monkeypatch.setattr("sys.executable", program)
    assert_same(second_core.train_all(history, no_progress), alone)
    assert sorted(trained_here) == sorted(alone)


def test_a_fit_that_is_stopped_leaves_no_process(history, trained_here, monkeypatch):
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess,
        "Popen",
        lambda *args, **more: started.append(popen(*args, **more)) or started[0],
    )

    def stop(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        second_core.train_all(history, stop)
    assert started[0].returncode is not None


def test_training_does_not_outlive_a_fit_that_is_killed(history):
    with second_process(second_core.__name__) as process:
        process.stdin.write(pickle.dumps(history.saved()) + pickle.dumps("threads"))
        process.stdin.close()  # as a kill does
        assert process.stdout.read() == b""
