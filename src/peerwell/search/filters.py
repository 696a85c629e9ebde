"""Works out which texts a search may look at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import cached_property
from operator import itemgetter

from peerwell.errors import InputError, NotFoundError
from peerwell.library import Library
from peerwell.records import FORUM, LIBRARY
from peerwell.search.texts import Within, groups_called, keys_within, those_within
from peerwell.store.database import Database
from peerwell.store.gate import Gate

Day = date | str
Ranking = Callable[[int, Sequence[int] | None], dict[int, float]]
"""Scores by key for at least so many of the best texts, among some keys or all."""

_FEW_KEYS = 50_000
_MOST_CHECKED = 30_000


@dataclass(frozen=True)
class Filters:
    collection: str | None = None
    group: str | None = None  # an id or a name
    since: Day | None = None
    until: Day | None = None


@dataclass(frozen=True)
class Scope:
    """None stands for all."""

    database: Database
    collections: list[str] | None
    within: Within | None = None

    @cached_property
    def keys(self) -> list[int] | None:
        if self.within is None or self._few_keys is not None:
            return self._few_keys
        return keys_within(self.database, self.within)

    @cached_property
    def _few_keys(self) -> list[int] | None:
        if self.within is None:
            return None
        keys = keys_within(self.database, self.within, _FEW_KEYS + 1)
        return keys if len(keys) <= _FEW_KEYS else None

    def leading(self, rank: Ranking, count: int) -> dict[int, float]:
        """The best `count` of a ranking that are in the groups and the span, with their scores.

        Where these hold many texts, it is quicker to rank all and check the best than to list them.
        """
        depth = 2 * count
        while self.within and self._few_keys is None and depth <= _MOST_CHECKED:
            scores = rank(depth, None)
            kept = set(those_within(self.database, self.within, scores))
            if len(kept) >= count or len(scores) < depth:
                best = [item for item in scores.items() if item[0] in kept]
                return dict(sorted(best, key=itemgetter(1))[-count:])
            depth = max(2 * depth, 3 * depth * count // (2 * len(kept) + 2))
        return rank(count, self.keys)


def scope_of(database: Database, gate: Gate, filters: Filters) -> Scope:
    collections = _collections(database, filters.collection)
    groups = _groups(database, gate, filters.group) if filters.group else None
    start = _seconds(filters.since, time.min) if filters.since else None
    end = _seconds(filters.until, time.max) if filters.until else None
    if start is not None and end is not None and start > end:
        raise InputError("The first date is after the last. Swap them.")
    if groups is None and start is None and end is None:
        return Scope(database, collections)
    return Scope(database, collections, Within(groups, start, end))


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
