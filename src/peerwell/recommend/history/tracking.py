"""A History, and how far into the store it has got.

A History only grows. So a post that is deleted, moved or backdated first gets a tombstone, which
takes milliseconds. Settling then reads only the threads concerned, and sorts the columns again.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from peerwell.recommend.history import events
from peerwell.recommend.history.columns import History
from peerwell.recommend.history.late_facts import has_late_facts, read_late_facts
from peerwell.recommend.history.rows import NOBODY
from peerwell.store.database import DAY, Database
from peerwell.store.revisions import current_revision, retired_since

SHORT_HISTORY = 20_000  # posts, which are read or settled too quickly to plan for

_TOLERATED_LATENESS = 3600.0  # seconds: live posts arrive a little out of order


@dataclass(frozen=True)
class TrackedHistory:
    """Any thread may read or settle it. Only one may catch it up, and only once."""

    history: History = field(default_factory=History)
    revision: int = 0
    positions: dict[int, int] = field(default_factory=dict)  # by key, where the two differ
    exact_at: int = 0  # the last revision at which it was just what a fresh reading gave
    stale: bool = False  # it has tombstones, or posts far out of order

    @classmethod
    def read(cls, database: Database) -> "TrackedHistory":
        with database.reading():
            return cls._exact(database, History(events.events_after(database, 0)))

    @classmethod
    def _exact(cls, database: Database, history: History) -> "TrackedHistory":
        read_late_facts(database, history)
        revision = current_revision(database).latest
        return cls(history, revision, events.rewritten_after(database, 0), revision)

    @property
    def is_short(self) -> bool:
        return len(self.history) <= SHORT_HISTORY

    def is_behind(self, database: Database) -> bool:
        arrived = current_revision(database).latest > self.revision
        return arrived or has_late_facts(database, self.history)

    def caught_up(self, database: Database) -> "TrackedHistory":
        with database.reading():
            later, revision = (
                replace(self, history=self.history.snapshot()),
                current_revision(database),
            )
            if revision.latest > self.revision:
                reshaped = revision.reshaped > self.revision
                if not (reshaped or self._backdated(database, _TOLERATED_LATENESS)):
                    later.history.extend(events.events_after(database, self.revision))
                elif self.is_short:
                    return self.settled(database)
                else:
                    self._patch(database, later.history, reshaped)
                    later = replace(later, stale=True)
                if rewritten := events.rewritten_after(database, self.revision):
                    later = replace(later, positions=self.positions | rewritten)
                later = replace(later, revision=revision.latest)
            read_late_facts(database, later.history)
            return later

    def settled(self, database: Database) -> "TrackedHistory":
        """What `read` would give now."""
        posts, names = self.history.posts, self.history.threads.ids
        with database.reading():
            gone = self._retired(database, self.exact_at)
            touched = np.unique(posts.thread[np.isin(posts.position, gone)])
            threads = [names[thread] for thread in touched[touched != NOBODY].tolist()]
            # A reply may lie in another thread than its parent.
            replies = posts.position[np.isin(posts.parent, gone)].tolist()
            key_of = {position: key for key, position in sorted(self.positions.items())}
            keys = [key_of.get(position, position) for position in replies]
            changed = events.events_around(database, self.exact_at, threads, keys)
            return self._exact(database, self.history.amended(gone, changed))

    def _patch(self, database: Database, history: History, reshaped: bool) -> None:
        """Take in the new posts, and set aside all that the History would now misstate."""
        since = self.revision
        changed = self._retired(database, since) if reshaped else []
        reopened = events.reopened_after(database, since)
        old = self._backdated(database, DAY)  # which would pass for today's
        # A moved post is added again, so that its new thread and group know of it.
        history.extend(events.events_after(database, since, rewritten=reshaped))
        history.set_aside([*changed, *reopened, *old])

    def _retired(self, database: Database, since: int) -> list[int]:
        return [self.positions.get(key, key) for key in retired_since(database, since)]

    def _backdated(self, database: Database, seconds: float) -> list[int]:
        """The new posts that are older than the History's last by more than some time."""
        if not len(self.history):
            return []
        before = float(self.history.posts.day[-1]) * DAY - seconds
        return events.backdated_after(database, self.revision, before)
