"""Clears the words of removed and edited texts from the workspace's files."""

import logging
import time

from filelock import FileLock, Timeout

from peerwell.background import Runner
from peerwell.glossary.uses import forget_removed
from peerwell.records import Progress, no_progress
from peerwell.research.topic_models import Topics
from peerwell.safety.moderation import Safety
from peerwell.search import SearchEngine
from peerwell.store.database import DATABASE_NAME, Database
from peerwell.store.merging import journal
from peerwell.store.model_files import clear_model_drafts

SHORTEST_PAUSE, LONGEST_PAUSE = 5.0, 15 * 60.0  # seconds

log = logging.getLogger(__name__)


def pause_after(seconds: float) -> float:
    """How long to wait after a tidy that took so long: they get a twentieth of the time."""
    return min(max(SHORTEST_PAUSE, 20 * seconds), LONGEST_PAUSE)


class Tidier:
    def __init__(
        self, database: Database, safety: Safety, search: SearchEngine, topics: Topics
    ) -> None:
        self._database, self._safety, self._search, self._topics = database, safety, search, topics
        self._runner, self._last_seconds = Runner("Tidying", self._sweep), 0.0

    def is_owed(self) -> bool:
        return self._search.lexical.holds_removed_words()

    def tidy(self, progress: Progress = no_progress) -> None:
        journal.expire(self._database)
        self._safety.screening.keep_up(progress)
        self._search.forget_erased()
        self._topics.drop_if_closed()
        clear_model_drafts(self._database.folder)
        forget_removed(self._database)
        self._search.lexical.update(progress)
        self._database.flush_log()

    def soon(self) -> None:
        """It takes a whole new index, so the caller goes on. A server does it as a job."""
        if self.is_owed() and not self._is_served():
            self._runner.wake(pause_after(self._last_seconds))

    def close(self) -> None:
        self._runner.finish()

    def _sweep(self) -> None:
        started = time.monotonic()
        try:
            exists = (self._database.folder / DATABASE_NAME).exists()
            if exists and self.is_owed() and not self._is_served():
                self.tidy()
        except Exception:  # it stays owed, and is too costly to try every minute
            log.exception("Removed words are still in the search index.")
        self._last_seconds = time.monotonic() - started

    def _is_served(self) -> bool:
        try:
            with FileLock(self._database.folder / "worker.lock", mode=0o600, blocking=False):
                return False
        except (Timeout, OSError):  # nor can a folder that is read-only be swept
            return True
