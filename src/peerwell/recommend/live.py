"""Keeps a History level with the store, and keeps no request waiting for long.

A History only grows, so it must be read again after a post is deleted, moved or backdated. A short
one is read on the spot. A long one serves on, with those posts set aside, while a thread reads it.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from peerwell.recommend.history import History
from peerwell.recommend.history import events as history_events
from peerwell.recommend.history.late_facts import read_late_facts
from peerwell.store.database import DAY, Database
from peerwell.store.revisions import current_revision, retired_since

SHORT_HISTORY = 20_000  # posts, which take under a second to read

_TOLERATED_LATENESS = 3600.0  # seconds: live posts arrive a little out of order
# Python runs one thread at a time, so the reader stops every few milliseconds to let requests run.
_PAGE_POSTS = 50
_PAUSE_SECONDS = 0.002


def read_history(database: Database) -> History:
    with database.reading():
        history = History(history_events.events_after(database, 0))
        read_late_facts(database, history)
    return history


@dataclass
class TrackedHistory:
    """A History, and how far into the store it has got."""

    history: History = field(default_factory=History)
    revision: int = 0
    positions: dict[int, int] = field(default_factory=dict)  # by key, where the two differ
    stale: bool = False  # a fresh reading would differ

    def catch_up(self, database: Database) -> None:
        with database.reading():
            if (revision := current_revision(database)).latest != self.revision:
                self._read_posts(database, reshaped=revision.reshaped > self.revision)
                self.revision = revision.latest
            read_late_facts(database, self.history)

    def _read_posts(self, database: Database, reshaped: bool) -> None:
        if not (reshaped or self._backdated(database, _TOLERATED_LATENESS)):
            self.history.extend(history_events.events_after(database, self.revision))
        elif len(self.history) <= SHORT_HISTORY:
            self.history, self.stale = History(history_events.events_after(database, 0)), False
        else:
            self._patch(database, reshaped)
        self.positions |= history_events.rewritten_after(database, self.revision)

    def _patch(self, database: Database, reshaped: bool) -> None:
        """Take in the new posts, and set aside all that the History would now misstate."""
        since = self.revision
        retired = retired_since(database, since) if reshaped else []
        changed = [self.positions.get(key, key) for key in retired]
        reopened = history_events.reopened_after(database, since)
        old = self._backdated(database, DAY)  # which would pass for today's
        # A moved post is added again, so that its new thread and group know of it.
        self.history.extend(history_events.events_after(database, since, rewritten=reshaped))
        self.history.set_aside([*changed, *reopened, *old])
        self.stale = True

    def _backdated(self, database: Database, seconds: float) -> list[int]:
        """The new posts that are older than the History's last by more than some time."""
        if not len(self.history):
            return []
        before = float(self.history.posts.day[-1]) * DAY - seconds
        return history_events.backdated_after(database, self.revision, before)


class LiveHistory:
    """Threads may share it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._tracked = TrackedHistory()
        self._lock = threading.Lock()
        self._reader: threading.Thread | None = None
        self._closed = threading.Event()

    @contextmanager
    def current(self) -> Iterator[History]:
        """For one thread at a time, since a History changes as it is used."""
        with self._lock:
            self._catch_up()
            busy = self._closed.is_set() or (self._reader and self._reader.is_alive())
            if self._tracked.stale and not busy:
                self._reader = threading.Thread(
                    target=self._refresh, name="peerwell-history", daemon=True
                )
                self._reader.start()
            yield self._tracked.history

    def offer(self, tracked: TrackedHistory) -> None:
        """Serve a history that was read elsewhere, unless the one in hand is as good."""
        with self._lock:
            if self._tracked.stale or not self._tracked.revision:
                self._tracked = tracked
            self._catch_up()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
        if self._reader:
            self._reader.join()

    def _catch_up(self) -> None:
        try:
            self._tracked.catch_up(self._database)
        except BaseException:  # it may hold half of the new posts
            self._tracked = TrackedHistory()
            raise

    def _refresh(self) -> None:
        while True:
            with self._lock:
                if not self._tracked.stale:
                    return
                # What changes from here on is found by catching up, whichever page it is on.
                fresh = TrackedHistory(
                    History(), self._tracked.revision, dict(self._tracked.positions)
                )
            for page in history_events.event_pages(self._database, fresh.revision, _PAGE_POSTS):
                fresh.history.extend(page)
                if self._closed.wait(_PAUSE_SECONDS):
                    return
            fresh.catch_up(self._database)
            self.offer(fresh)
