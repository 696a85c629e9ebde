"""Trains every task's ranker, sharing them with a second process where that pays.

A replay is many small steps under the GIL, so threads would not help. The process is a fresh one,
since a fork would copy locks that other threads hold. Pickles pass only through its own pipes.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from queue import SimpleQueue
from typing import Any

from threadpoolctl import threadpool_limits

from peerwell.background import has_second_core, second_process
from peerwell.recommend.history import History
from peerwell.recommend.ranking.training import Trained, train
from peerwell.recommend.scoring import Task
from peerwell.recommend.tasks import TASKS
from peerwell.records import Progress, no_progress

Rankers = dict[Task, Trained | None]

# Whichever process is free takes the next, the slowest first. Answerers are not among them, since
# they need the vectors and accepted answers that a saved history lacks.
_SHARED: tuple[Task, ...] = ("threads", "people", "groups")
# Fewer are trained before a process has started, and a copy of more takes too much memory.
_FEWEST_POSTS, _MOST_POSTS = 1500, 500_000


def train_all(history: History, progress: Progress) -> Rankers:
    """The result is the same on one core as on two."""
    if not (_FEWEST_POSTS <= len(history) <= _MOST_POSTS and has_second_core()):
        return _train(history, TASKS, progress)
    waiting, theirs = deque(_SHARED), None
    # After an error, the process is ended before the thread is waited for.
    with ThreadPoolExecutor(1) as thread, second_process(__name__) as process:
        if process:
            request = pickle.dumps(history.saved())
            theirs = thread.submit(_hand_over, process, request, _taken_from(waiting))
        rankers = _train(history, chain(["answerers"], _taken_from(waiting)), progress)
        rankers |= theirs.result() if theirs else {}
    # What the other failed at. If the fault is in the training, it now shows.
    return rankers | _train(history, [task for task in TASKS if task not in rankers], progress)


def main() -> None:
    received = SimpleQueue[Any]()
    threading.Thread(target=_listen, args=[received], daemon=True).start()
    history = History.from_saved(received.get())
    while True:
        pickle.dump(_train(history, [received.get()], no_progress), sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _listen(received: SimpleQueue[Any]) -> None:
    """Ends the process when the pipe closes, so that no training outlives a fit that is killed."""
    try:
        with open(0, "rb", closefd=False) as pipe:  # a read of sys.stdin would hold up an exit
            while True:
                received.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _train(history: History, tasks: Iterable[Task], progress: Progress) -> Rankers:
    with threadpool_limits(1, "blas"):  # on matrices this small, more threads only spin
        return {task: train(history, task, len(history), progress) for task in tasks}


def _taken_from(waiting: deque[Task]) -> Iterator[Task]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def _hand_over(
    process: "subprocess.Popen[bytes]", history: bytes, tasks: Iterable[Task]
) -> Rankers:
    """The rankers that the process trained, before the tasks ran out or it failed."""
    assert process.stdin and process.stdout
    rankers: Rankers = {}
    with suppress(OSError, EOFError, pickle.UnpicklingError), process.stdin:
        process.stdin.write(history)
        for task in tasks:
            pickle.dump(task, process.stdin)
            process.stdin.flush()
            rankers |= pickle.load(process.stdout)
    return rankers


if __name__ == "__main__":
    main()
