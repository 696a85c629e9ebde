import subprocess
import sys

import pytest
from polling import wait_until

from peerwell import background
from peerwell.background import Runner, backoff


def test_each_failure_doubles_the_wait_up_to_the_longest():
    assert [backoff(failures, 2, 9) for failures in (1, 2, 3, 4, 5000)] == [2, 4, 8, 9, 9]


def test_a_step_recurs_through_a_failure_until_it_has_no_more_to_do(monkeypatch):
    monkeypatch.setattr(background, "backoff", lambda *_: 0)
    turns = [lambda: None, lambda: 1 / 0, lambda: 0.001]
    runner = Runner("A test", lambda: turns.pop()())
    runner.wake()
    wait_until(lambda: not runner.alive)
    assert turns == []


def test_finishing_takes_the_waiting_turn_and_no_other():
    turns = []
    runner = Runner("A test", lambda: turns.append("taken") or 0)
    runner.finish()
    runner.wake(3600)
    runner.finish()
    assert (turns, runner.alive) == (["taken"], False)


@pytest.mark.parametrize("call", ["wake()", "get_context('fork').Process(target=wake).start()"])
def test_a_program_that_ends_takes_its_waiting_turn(call):
    code = f"""
from multiprocessing import get_context
from peerwell.background import Runner
def wake(): Runner("A test", lambda: print("taken", flush=True)).wake(3600)
{call}"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "taken\n"
