"""Clears the words of removed and edited texts from the workspace's files."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from peerwell.background import Runner
from peerwell.records import Progress, no_progress
from peerwell.safety.moderation import Safety
from peerwell.safety.screening.progress import count_arrivals
from peerwell.search.index_files import IndexFiles
from peerwell.store.database import DATABASE_NAME, Database
from peerwell.store.jobs import last_removal
from peerwell.store.merging import journal
from peerwell.store.model_files import clear_model_drafts
from peerwell.store.second_core import meanwhile

if TYPE_CHECKING:
    from peerwell.research.topic_models import Topics
    from peerwell.search import SearchEngine

SHORTEST_PAUSE, LONGEST_PAUSE = 5.0, 15 * 60.0  # seconds
_MANY_ARRIVALS = 10_000  # repay the start of a process that indexes them

log = logging.getLogger(__name__)


def pause_after(seconds: float) -> float:
    """How long to wait after a tidy that took so long: they get a twentieth of the time."""
    return min(max(SHORTEST_PAUSE, 20 * seconds), LONGEST_PAUSE)


class Tidier:
    def __init__(
        self,
        database: Database,
        safety: Safety,
        caches: Callable[[], tuple["SearchEngine", "Topics"]],
    ) -> None:
        self._database, self._safety, self._caches = database, safety, caches
        self._runner, self._last_seconds = Runner("Tidying", self._sweep), 0.0

    def is_owed(self) -> bool:
        return last_removal(self._database) > IndexFiles(self._database.folder).state().built

    def tidy(self, progress: Progress = no_progress) -> None:
        journal.expire(self._database)
        many = count_arrivals(self._database) >= _MANY_ARRIVALS
        if many and self.is_owed():
            self._forget_removed()  # once the other process has purged the index, nothing is owed
            self._database.flush_log()
        waiting = partial(progress, "Indexing", 0, None)
        with meanwhile("peerwell.search.lexical:update_index", self._database, many, waiting):
            self._safety.screening.keep_up(progress)
        self._forget_removed()
        search, _ = self._caches()
        search.lexical.update(progress)
        self._database.flush_log()

    def _forget_removed(self) -> None:
        from peerwell.glossary.uses import forget_removed
        from peerwell.recommend.history.cache import forget_removed_posts

        search, topics = self._caches()
        search.forget_erased()
        topics.drop_if_closed()
        clear_model_drafts(self._database.folder)
        forget_removed(self._database)
        forget_removed_posts(self._database)

    def soon(self) -> None:
        """It takes a whole new index, so the caller goes on. A server does it as a job."""
        if self.is_owed() and not self._is_served():
            self._caches()  # its turn may come at exit, when some libraries cannot be imported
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
