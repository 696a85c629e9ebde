"""Works out which texts a search may look at."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from peerwell.errors import InputError, NotFoundError
from peerwell.records import FORUM, LIBRARY
from peerwell.store.database import Database
from peerwell.store.documents import collection_names
from peerwell.store.gate import Gate
from peerwell.store.texts import groups_called, keys_within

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

    collections: list[str] | None
    keys: list[int] | None = None


def scope_of(database: Database, gate: Gate, filters: Filters) -> Scope:
    collections = _collections(database, filters.collection)
    groups = _groups(database, gate, filters.group) if filters.group else None
    start = _seconds(filters.since, time.min) if filters.since else None
    end = _seconds(filters.until, time.max) if filters.until else None
    if start is not None and end is not None and start > end:
        raise InputError("The first date is after the last. Swap them.")
    if groups is None and start is None and end is None:
        return Scope(collections)
    return Scope(collections, keys_within(database, groups, start, end))


def _collections(database: Database, collection: str | None) -> list[str] | None:
    if collection is None:
        return None
    names = collection_names(database)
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
