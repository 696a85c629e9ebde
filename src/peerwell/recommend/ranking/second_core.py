"""Trains every task's ranker, sharing them with a second process where that pays.

A replay is many small steps under the GIL, so threads would not help. The process is a fresh one,
since a fork would copy locks that other threads hold. Pickles pass only through its own pipes.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain

from threadpoolctl import threadpool_limits

from peerwell.background import second_process
from peerwell.recommend.history import History
from peerwell.recommend.ranking.training import Trained, train
from peerwell.recommend.scoring import Task
from peerwell.recommend.tasks import TASKS
from peerwell.records import Progress, no_progress

Rankers = dict[Task, Trained | None]

# Whichever process is free takes the next, the slowest first. Answerers are not among them, since
# they need the vectors and accepted answers that a saved history lacks.
_SHARED: tuple[Task, ...] = ("people", "groups", "threads")
# Fewer are trained before a process has started, and a copy of more takes too much memory.
_FEWEST_POSTS, _MOST_POSTS = 1500, 500_000


def train_all(history: History, progress: Progress, meanwhile: Callable[[], None]) -> Rankers:
    """The result is the same on one core as on two. `meanwhile` is other work for this one."""
    if _cores() < 2 or not _FEWEST_POSTS <= len(history) <= _MOST_POSTS:
        meanwhile()
        return _train(history, TASKS, progress)
    waiting, theirs = deque(_SHARED), None
    # After an error, the process is ended before the thread is waited for.
    with ThreadPoolExecutor(1) as thread, second_process(__name__) as process:
        if process:
            request = pickle.dumps(history.saved())
            theirs = thread.submit(_hand_over, process, request, _taken_from(waiting))
        meanwhile()
        rankers = _train(history, chain(["answerers"], _taken_from(waiting)), progress)
        rankers |= theirs.result() if theirs else {}
    # What the other failed at. If the fault is in the training, it now shows.
    return rankers | _train(history, [task for task in TASKS if task not in rankers], progress)


def main() -> None:
    history = History.from_saved(pickle.load(sys.stdin.buffer))
    while True:  # until the first process ends this one, or closes the pipe
        task = pickle.load(sys.stdin.buffer)
        pickle.dump(_train(history, [task], no_progress), sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _train(history: History, tasks: Iterable[Task], progress: Progress) -> Rankers:
    with threadpool_limits(1, "blas"):  # on matrices this small, more threads only spin
        return {task: train(history, task, len(history), progress) for task in tasks}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
