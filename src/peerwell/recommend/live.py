"""Publishes snapshots of the History, level with the store, which requests read with no lock."""

import threading
import time

from peerwell.background import Runner
from peerwell.recommend.history import History
from peerwell.recommend.history.cache import open_history
from peerwell.recommend.history.tracking import TrackedHistory
from peerwell.store.database import Database

_REST = 10  # times as long as settling took, so that a run of deletions gets a tenth of a core


def read_history(database: Database) -> History:
    return TrackedHistory.read(database).history


class LiveHistory:
    """Threads may share it. The first to find it behind the store is the writer for that change."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._tracked: TrackedHistory | None = None
        self._writing = threading.Lock()
        self._checked = threading.local()
        self._settler = Runner("peerwell-history", self._settle, finish_at_exit=False)
        self._rested_at, self._closed = 0.0, False

    def current(self) -> History:
        """It has every post that was stored before the call, and will never change."""
        version, tracked = self._database.version(), self._tracked
        if tracked and getattr(self._checked, "version", None) == version:
            return tracked.history
        if tracked is None or tracked.is_behind(self._database):
            with self._writing:
                tracked = self._publish(self._tracked)
        self._checked.version = version
        return tracked.history

    def offer(self, fresh: TrackedHistory) -> None:
        """Serve a history that was read elsewhere, unless the one in hand is as good."""
        with self._writing:
            if self._tracked is None or self._tracked.stale:
                self._publish(fresh)

    def close(self) -> None:
        self._closed = True
        self._settler.finish()

    def _publish(self, tracked: TrackedHistory | None) -> TrackedHistory:
        try:
            if tracked is None:
                tracked = open_history(self._database)
            elif tracked.is_behind(self._database):
                tracked = tracked.caught_up(self._database)
        except BaseException:  # its ids may hold half of the new posts'
            self._tracked = None
            raise
        self._tracked = tracked
        if tracked.stale and not self._closed:
            self._settler.wake(max(0.0, self._rested_at - time.monotonic()))
        return tracked

    def _settle(self) -> float | None:
        tracked, started = self._tracked, time.monotonic()
        if self._closed or not (tracked and tracked.stale):
            return None
        if started < self._rested_at:
            return self._rested_at - started
        fresh = tracked.settled(self._database)
        self._rested_at = time.monotonic() + _REST * (time.monotonic() - started)
        self.offer(fresh)
        return None
