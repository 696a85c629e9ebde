"""`community.rights`: erasure, exports, backups and the audit log."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from filelock import Timeout

from peerwell.errors import PeerwellError, WorkspaceError
from peerwell.rights import erasing
from peerwell.store import erasures
from peerwell.store.database import Database

log = logging.getLogger(__name__)


class Rights:
    def __init__(self, database: Database, tidy: Callable[[], None]) -> None:
        self._database, self._tidy = database, tidy

    def erase(self, member: str, in_advance: bool = False) -> erasing.Erasure:
        return erasing.erase(self._database, str(member), in_advance, self._tidy)

    def resume(self) -> None:
        """Finish an erasure that was cut short, unless another process is at it."""
        if not erasures.chores(self._database):
            return
        try:
            lock = erasing.erasure_lock(self._database.folder)
            with suppress(Timeout), lock.acquire(blocking=False):
                erasing.finish(self._database, self._tidy)
        except PeerwellError as error:
            log.warning("An erasure is not finished. %s", error)

    @contextmanager
    def learning(self) -> Iterator[None]:
        """Round a fit that reads posts: an erasure made meanwhile drops its result too."""
        before = erasures.last_erasure(self._database)
        yield
        if erasures.last_erasure(self._database) != before:
            from peerwell.rights.models import drop_models

            drop_models(self._database)
            raise WorkspaceError("A member was erased while this ran. Start it again.")
