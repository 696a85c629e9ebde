"""Keeps the events near the store. Reading them takes seconds on a large forum, and one more post
there changes next to nothing, so a few new posts or flags may wait."""

import threading
import time
from datetime import datetime
from typing import NamedTuple

from peerwell.store.activity import newest_post_time
from peerwell.store.database import Database
from peerwell.store.flags import withheld_keys
from peerwell.store.revisions import current_revision, only_posts_since
from peerwell.vitality.events import Events, load_events

_LONGEST_LAG = 600  # seconds
_UNCOUNTED_SHARE = 0.001


class _Loaded(NamedTuple):
    events: Events
    revision: int
    present: datetime
    withheld: frozenset[int]
    made_at: float


class LiveEvents:
    """Threads may share it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._kept: _Loaded | None = None

    def current(self) -> Events:
        """The same object for as long as it will do."""
        database = self._database
        with self._lock:
            revision, present = current_revision(database).latest, newest_post_time(database)
            withheld = withheld_keys(database)
            if not (self._kept and self._will_do(self._kept, revision, present, withheld)):
                events = load_events(database)
                self._kept = _Loaded(events, revision, present, withheld, time.monotonic())
            return self._kept.events

    def _will_do(
        self, kept: _Loaded, revision: int, present: datetime, withheld: frozenset[int]
    ) -> bool:
        if revision == kept.revision and withheld == kept.withheld:
            return present == kept.present  # a post dated in the future may have come due
        uncounted = revision - kept.revision + len(withheld ^ kept.withheld)
        return (
            time.monotonic() - kept.made_at < _LONGEST_LAG
            and 0 < uncounted <= _UNCOUNTED_SHARE * len(kept.events.posts)
            and only_posts_since(self._database, kept.revision)
        )
