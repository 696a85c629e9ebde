"""The one way to work in the background, and to wait after a failure."""

import logging
import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from multiprocessing.util import Finalize
from pathlib import Path
from queue import Empty, Queue
from typing import TypeVar

log = logging.getLogger(__name__)

Step = Callable[[], float | None]
T = TypeVar("T")


def backoff(failures: int, first: float, longest: float = math.inf) -> float:
    """The seconds to wait after so many failures in a row. Each doubles the wait."""
    return min(first * 2.0 ** min(failures - 1, 20), longest)


@contextmanager
def ahead(items: Iterator[T], most: int) -> Iterator[Iterator[T]]:
    """The same items and errors, made by a thread that runs up to so many in front."""
    waiting, unwanted = Queue[list[T] | BaseException](most), threading.Event()

    def make() -> None:
        try:
            while not unwanted.is_set() and (found := list(islice(items, 1))):
                waiting.put(found)
            waiting.put([])
        except BaseException as error:
            waiting.put(error)

    def made() -> Iterator[T]:
        while found := waiting.get():
            if isinstance(found, BaseException):
                raise found
            yield from found

    # Not a pool's thread, which takes no work once the main thread has ended.
    (thread := threading.Thread(target=make, daemon=True)).start()
    try:
        yield made()
    finally:
        unwanted.set()
        while thread.is_alive():
            with suppress(Empty):
                waiting.get(timeout=0.001)


def count_cores() -> int:
    from loky import cpu_count  # it knows a container's limit

    return int(cpu_count())


def has_second_core() -> bool:
    return count_cores() >= 2


@contextmanager
def second_process(module: str, *arguments: str) -> Iterator["subprocess.Popen[bytes] | None"]:
    """Runs a module beside this process, until the block ends. None if it cannot be started.

    It is for a head start on work that the caller can also do, so its errors are not shown.
    """
    try:
        process = subprocess.Popen(
            [sys.executable or "", "-P", "-m", module, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": _import_path(), "OPENBLAS_NUM_THREADS": "1"},
        )
    except OSError as error:
        log.info("One core does all the work, since no process can be started: %s", error)
        yield None
        return
    with process:
        try:
            yield process
        finally:
            process.kill()


def _import_path() -> str:
    """On which a process finds this same Peerwell, and no stray file of the working folder."""
    folders = [Path(entry).resolve() for entry in sys.path if isinstance(entry, str)]
    stray = {Path.cwd()} - {Path(__file__).parents[1].resolve()}
    return os.pathsep.join(str(folder) for folder in folders if folder not in stray)


def end_with_parent() -> None:
    """Call it in a second process. However the first ends, its end of the pipe closes."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class Runner:
    """Takes a step when woken, on a thread that lasts only while a step is to come.

    The step returns the seconds until its next turn, or None to wait for a `wake`. One that
    raises, as on a full disk, is tried again. What is owed belongs in the workspace, so that
    the next program takes it up after a kill.
    """

    def __init__(
        self, name: str, step: Step, patience: float | None = None, finish_at_exit: bool = True
    ) -> None:
        self._name, self._step, self._patience = name, step, patience
        self._exit_priority = 0 if finish_at_exit else None
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._due, self._finishing = math.inf, False

    @property
    def alive(self) -> bool:
        return self._thread is not None

    def wake(self, after: float = 0.0) -> None:
        """Have a turn start within so many seconds, and return at once."""
        with self._changed:
            self._due = min(self._due, time.monotonic() + after)
            self._changed.notify()
            if self._thread is None:
                thread = threading.Thread(target=self._run, name=self._name, daemon=True)
                thread.start()
                self._thread, self._finishing = thread, False
                # Unlike atexit, this also holds in a process that multiprocessing forked.
                self._at_exit = Finalize(self, self.finish, exitpriority=self._exit_priority)

    def finish(self) -> None:
        """Take the turn that is waiting now, as the last. Waits for it, up to the `patience`."""
        with self._changed:
            self._finishing, thread = True, self._thread
            self._changed.notify()
        if thread:
            thread.join(self._patience)

    def _run(self) -> None:
        failures = 0
        while self._await_turn():
            try:
                pause, failures = self._step(), 0
            except Exception:
                log.exception("%s failed in the background, and will be tried again.", self._name)
                failures += 1
                pause = backoff(failures, 5, 60)
            if pause is not None and not self._finishing:
                self.wake(pause)

    def _await_turn(self) -> bool:
        with self._changed:
            if self._due == math.inf:
                self._thread = None
                self._at_exit.cancel()
                return False
            while (left := self._due - time.monotonic()) > 0 and not self._finishing:
                self._changed.wait(left)
            self._due = math.inf
            return True
