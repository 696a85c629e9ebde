"""When the slow model must be fitted again. This week's new posts alone are no reason."""

import threading

import polars as pl

from peerwell.store.database import WEEK, Database
from peerwell.vitality import queries
from peerwell.vitality.events import Events

_A_MONDAY = 4 * 86_400  # the first of the Unix epoch, in UTC
_POST = ["group", "member", "thread", "at"]


class ModelEvents:
    """The events to fit on, which stay the same object for as long as their fit will do."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._kept: tuple[tuple[float, ...], Events] | None = None

    def given(self, current: Events) -> Events:
        with self._lock:
            marks = self._marks(current)
            if not self._kept or self._kept[0] != marks or _lost_posts(self._kept[1], current):
                self._kept = marks, current
            return self._kept[1]

    def _marks(self, events: Events) -> tuple[float, ...]:
        """The week, how many posts came before it, and a digest of each table of joins."""
        monday = (events.end - _A_MONDAY) // WEEK * WEEK + _A_MONDAY
        earlier = int((events.posts["at"] < monday).sum())
        tables = queries.sign_ups(self._database), queries.memberships(self._database)
        return monday, earlier, *map(_digest, tables)


def _digest(table: pl.DataFrame) -> int:
    return int(table.hash_rows().to_numpy().sum())


def _lost_posts(before: Events, now: Events) -> bool:
    if before is now:
        return False
    return not before.posts.join(now.posts, on=_POST, how="anti", nulls_equal=True).is_empty()
