import subprocess
import sys
from itertools import count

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


def test_items_made_ahead_come_in_order_and_then_their_error():
    def items():
        yield from (1, None, 3)
        raise OSError("cut short")

    found = []
    with pytest.raises(OSError, match="cut short"), background.ahead(items(), 2) as made:
        for item in made:
            found.append(item)
    assert found == [1, None, 3]


def test_no_more_items_are_made_ahead_than_were_asked_for():
    endless = count()
    with background.ahead(endless, 4) as made:
        assert next(made) == 0
    assert next(endless) <= 6
