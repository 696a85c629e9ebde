"""Trains every task's ranker, half of them in a second process where that pays.

A replay is many small steps under the GIL, so threads would not help. The process is a fresh one,
since a fork would copy locks that other threads hold. Pickles pass only through its own pipes.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from threadpoolctl import threadpool_limits

from peerwell.background import second_process
from peerwell.recommend.history import History
from peerwell.recommend.ranking.training import Trained, train
from peerwell.recommend.scoring import Task
from peerwell.recommend.tasks import TASKS
from peerwell.records import Progress, no_progress

Rankers = dict[Task, Trained | None]

# About half of the work. Neither reads vectors or accepted answers, which a saved history lacks.
_HANDED_OVER: tuple[Task, ...] = ("threads", "people")
# Fewer are trained before a process has started, and a copy of more takes too much memory.
_FEWEST_POSTS, _MOST_POSTS = 1500, 500_000


def train_all(history: History, progress: Progress, meanwhile: Callable[[], None]) -> Rankers:
    """The result is the same on one core as on two. `meanwhile` is other work for this one."""
    if _cores() < 2 or not _FEWEST_POSTS <= len(history) <= _MOST_POSTS:
        meanwhile()
        return _train(history, TASKS, progress)
    with _handed_over(history) as collect:
        meanwhile()
        rankers = _train(history, [task for task in TASKS if task not in _HANDED_OVER], progress)
        progress(f"Learning to suggest {' and '.join(_HANDED_OVER)}", 0, None)
        return rankers | (collect() or _train(history, _HANDED_OVER, progress))


def main() -> None:
    history = History.from_saved(pickle.load(sys.stdin.buffer))
    pickle.dump(_train(history, _HANDED_OVER, no_progress), sys.stdout.buffer)


def _train(history: History, tasks: Iterable[Task], progress: Progress) -> Rankers:
    with threadpool_limits(1, "blas"):  # on matrices this small, more threads only spin
        return {task: train(history, task, len(history), progress) for task in tasks}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _handed_over(history: History) -> Iterator[Callable[[], Rankers | None]]:
    """Gives a way to wait for the rankers, which are None if the process failed.

    A fault in the training then shows in this process, which takes over.
    """
    # The process is ended before the thread is waited for.
    with ThreadPoolExecutor(1) as thread, second_process(__name__) as process:
        if process is None:
            yield lambda: None
        else:
            request = pickle.dumps(history.saved())
            yield thread.submit(_exchange, process, request).result


def _exchange(process: "subprocess.Popen[bytes]", request: bytes) -> Rankers | None:
    assert process.stdin and process.stdout
    # One write, where `communicate` would wait for the GIL after every few kilobytes.
    with suppress(OSError), process.stdin:
        process.stdin.write(request)
    reply = process.stdout.read()
    if process.wait() == 0:
        with suppress(pickle.UnpicklingError, EOFError):
            rankers: Rankers = pickle.loads(reply)
            return rankers
    return None


if __name__ == "__main__":
    main()
