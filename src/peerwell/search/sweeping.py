"""Clears the words of removed and edited texts from the index, after the caller has gone on.

That takes a whole new index. A server does it as one of its jobs, so this is for other programs.
"""

import atexit
import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout

from peerwell.store.database import DATABASE_NAME

SHORTEST_PAUSE, LONGEST_PAUSE = 5.0, 15 * 60.0  # seconds

log = logging.getLogger(__name__)


def pause_after(seconds: float) -> float:
    """How long to wait after a sweep that took so long: sweeps get a twentieth of the time."""
    return min(max(SHORTEST_PAUSE, 20 * seconds), LONGEST_PAUSE)


class Sweeper:
    """What is owed is read from the workspace, so the next program takes it up after a kill."""

    def __init__(
        self, folder: Path, is_owed: Callable[[], bool], sweep: Callable[[], None]
    ) -> None:
        self._folder, self._is_owed, self._sweep = folder, is_owed, sweep
        self._timer: threading.Timer | None = None
        self._timer_lock, self._sweeping = threading.Lock(), threading.Lock()
        self._last_seconds = 0.0

    def soon(self) -> None:
        with self._timer_lock:
            if self._timer is None and self._is_owed() and not self._is_served():
                self._timer = threading.Timer(pause_after(self._last_seconds), self.finish)
                self._timer.daemon = True
                self._timer.start()
                atexit.register(self.finish)

    def finish(self) -> None:
        """Do now what is waiting, or wait for what is under way."""
        with self._sweeping:
            with self._timer_lock:
                timer, self._timer = self._timer, None
            if timer is None:
                return
            timer.cancel()
            started = time.monotonic()
            try:
                exists = (self._folder / DATABASE_NAME).exists()
                if exists and self._is_owed() and not self._is_served():
                    self._sweep()
            except Exception:  # it stays owed, and must not fail whoever is closing
                log.exception("Removed words are still in the search index.")
            self._last_seconds = time.monotonic() - started
            with self._timer_lock:
                if self._timer is None:
                    atexit.unregister(self.finish)

    def _is_served(self) -> bool:
        try:
            with FileLock(self._folder / "worker.lock", mode=0o600, blocking=False):
                return False
        except (Timeout, OSError):  # nor can a folder that is read-only be swept
            return True
