"""The time, groups and collection of every text, in memory, so that a filter is a mask by key."""

import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from peerwell.arrays import GrowingArray, Ints, Mask
from peerwell.store.database import Database
from peerwell.store.revisions import current_revision, retired_since

_KEYS_PER_READ = 100_000
_TIMES = """SELECT json_group_array(key), json_group_array(CAST(at AS INTEGER)) FROM (
    SELECT key, created_at AS at FROM posts INDEXED BY post_times_by_key WHERE key BETWEEN ?1 AND ?2
    UNION ALL SELECT key, published_at FROM documents
    WHERE key BETWEEN ?1 AND ?2 AND published_at IS NOT NULL)"""
_UNDATED = np.iinfo(np.int64).min


class _Listing(NamedTuple):
    table: str
    key: str
    name: str


_GROUP = _Listing("post_groups", "post_key", "group_id")
_COLLECTION = _Listing("documents", "key", "collection")


class Catalogue:
    """Each part is read when a filter first needs it, and then catches up with the store.

    A mask has a place for each key up to `latest`. Removed texts may be in it: the gate knows.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._times = GrowingArray(np.int64)  # whole seconds, by key
        self._lists: dict[tuple[_Listing, str], tuple[int, Ints]] = {}  # as of a revision

    def forget_removed(self) -> None:
        removed = np.array(retired_since(self._database, 0), np.int64)
        with self._lock:
            times, self._lists = self._times.values, {}
            times[removed[removed < len(times)]] = _UNDATED

    def in_span(self, start: float | None, end: float | None, latest: int) -> Mask:
        with self._lock:
            while (first := len(self._times.values)) <= latest:
                last = min(first + _KEYS_PER_READ, latest)
                keys, seconds = map(
                    _array, self._database.execute(_TIMES, [first, last]).fetchone()
                )
                block = np.full(last + 1 - first, _UNDATED)
                block[keys - first] = seconds
                self._times.extend(block)
            times = self._times.values[: latest + 1]
        late_enough = times > _UNDATED if start is None else times >= math.floor(start)
        return late_enough if end is None else late_enough & (times <= math.floor(end))

    def in_groups(self, groups: Sequence[str], latest: int) -> Mask:
        return self._mask(_GROUP, groups, latest)

    def in_collections(self, names: Sequence[str], latest: int) -> Mask:
        """Of the library."""
        return self._mask(_COLLECTION, names, latest)

    def _mask(self, listing: _Listing, names: Sequence[str], latest: int) -> Mask:
        mask = np.zeros(latest + 1, bool)
        for name in names:
            keys = self._keys(listing, name)
            mask[keys[: np.searchsorted(keys, latest, "right")]] = True
        return mask

    def _keys(self, listing: _Listing, name: str) -> Ints:
        """In order. Threads that race here each store a list that is true of its revision."""
        database, (table, key, column) = self._database, listing
        sql = f"SELECT json_group_array({key}) FROM {table} WHERE"
        with database.reading():
            latest = current_revision(database).latest
            known, keys = self._lists.get((listing, name), (-1, np.empty(0, np.int64)))
            if known == latest:
                return keys
            if not 0 <= known < latest or (listing is _GROUP and self._regrouped_since(known)):
                keys = np.sort(_array(database.value(f"{sql} {column} = ?", [name])))
            else:
                new = database.value(f"{sql} {key} > ? AND +{column} = ?", [known, name])
                keys = np.append(keys, np.sort(_array(new)))
        self._lists[listing, name] = latest, keys
        return keys

    def _regrouped_since(self, revision: int) -> bool:
        """Replies take their groups from the opening post, which may have gone or come late."""
        return current_revision(self._database).reshaped > revision or bool(
            self._database.value(
                """SELECT 1 FROM posts new CROSS JOIN threads t ON t.id = new.thread_id
                   WHERE new.key > ?1 AND t.opening_key = new.key
                   AND EXISTS (SELECT 1 FROM posts WHERE thread_id = t.id AND +key <= ?1)""",
                [revision],
            )
        )


def _array(written: str) -> Ints:
    """One JSON list spares a row object for every number."""
    return np.array(msgspec.json.decode(written, type=list[int]), np.int64)
