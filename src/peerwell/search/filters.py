"""Works out which texts a search may look at."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import reduce

import numpy as np

from peerwell.arrays import Ints, Mask
from peerwell.errors import InputError, NotFoundError
from peerwell.library import Library
from peerwell.records import FORUM, LIBRARY
from peerwell.search.catalogue import Catalogue
from peerwell.search.texts import groups_called
from peerwell.store.database import Database
from peerwell.store.gate import Gate
from peerwell.store.revisions import current_revision

Day = date | str


@dataclass(frozen=True)
class Filters:
    collection: str | None = None
    group: str | None = None  # an id or a name
    since: Day | None = None
    until: Day | None = None


@dataclass(frozen=True)
class Scope:
    """None stands for all."""

    collections: list[str] | None = None
    allowed: Mask | None = None  # by key
    is_narrowed: bool = False  # by more than `collections`

    def holds(self, keys: Ints | list[int]) -> Mask:
        """A text that is newer than the scope is outside it."""
        if self.allowed is None:
            return np.ones(len(keys), bool)
        return np.append(self.allowed, False).take(np.asarray(keys, np.int64), mode="clip")


def scope_of(database: Database, catalogue: Catalogue, gate: Gate, filters: Filters) -> Scope:
    """No document is in a group, or undated in a span."""
    collections = _collections(database, filters.collection)
    start = _seconds(filters.since, time.min) if filters.since else None
    end = _seconds(filters.until, time.max) if filters.until else None
    if start is not None and end is not None and start > end:
        raise InputError("The first date is after the last. Swap them.")
    latest, masks = current_revision(database).latest, []
    if filters.group:
        masks.append(catalogue.in_groups(_groups(database, gate, filters.group), latest))
    if start is not None or end is not None:
        masks.append(catalogue.in_span(start, end, latest))
    is_narrowed = bool(masks)
    if collections == [FORUM]:
        masks.append(~catalogue.in_collections(Library(database).names(), latest))
    elif collections is not None:
        masks.append(catalogue.in_collections(collections, latest))
    return Scope(collections, reduce(np.logical_and, masks) if masks else None, is_narrowed)


def _collections(database: Database, collection: str | None) -> list[str] | None:
    if collection is None:
        return None
    names = Library(database).names()
    if collection == LIBRARY:
        return names
    if collection == FORUM and not names:
        return None  # the same result, without the cost of a filter
    if collection not in (FORUM, *names):
        known = ", ".join([FORUM, LIBRARY, *names])
        raise NotFoundError(f"There is no collection {collection!r}. Choose from: {known}.")
    return [collection]


def _groups(database: Database, gate: Gate, group: str) -> list[str]:
    if not (found := gate.groups(groups_called(database, group))):
        raise NotFoundError(f"There is no group {group!r}. Give a group's id or name.")
    return [group] if group in found else list(found)


def _seconds(day: Day, clock: time) -> float:
    """A day, or a time without a zone, is in UTC."""
    if isinstance(day, str):
        try:
            day = date.fromisoformat(day)
        except ValueError:
            raise InputError(f"{day!r} is not a date. Write it as 2024-03-31.") from None
    moment = day if isinstance(day, datetime) else datetime.combine(day, clock)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
