"""Keeps a History level with the store."""

from peerwell.recommend.history import History
from peerwell.store.activity import earliest_after, events_after
from peerwell.store.database import DAY, Database
from peerwell.store.revisions import current_revision

_TOLERATED_LATENESS_DAYS = 1 / 24  # live posts arrive a little out of order


class LiveHistory:
    """Not safe for two threads at once."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._history = History()
        self.revision = 0

    def current(self) -> History:
        with self._database.reading():
            revision = current_revision(self._database)
            if revision.latest == self.revision:
                return self._history
            # If reading fails half way, the next call starts afresh.
            history, since = self._history, self.revision
            self._history, self.revision = History(), 0
            if revision.reshaped > since or self._backdated(history, since):
                history, since = History(), 0
            history.extend(events_after(self._database, since))
        self._history, self.revision = history, revision.latest
        return history

    def _backdated(self, history: History, since: int) -> bool:
        earliest = earliest_after(self._database, since) if len(history) else None
        if earliest is None:
            return False
        return bool(earliest / DAY < history.posts.day[-1] - _TOLERATED_LATENESS_DAYS)
