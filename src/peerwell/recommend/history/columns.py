"""A community's posts as arrays in order of time. They only grow, so the first n of them are
exactly what was known after n posts: training and serving read the same thing."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peerwell.arrays import GrowingArray, Ints, Mask, SavedModel, places_in_runs
from peerwell.recommend.history.events import Event
from peerwell.recommend.history.meanings import Meanings
from peerwell.recommend.history.rows import (
    NOBODY,
    ROW_COLUMNS,
    Names,
    Numbering,
    Rows,
    cells_of,
    ranges,
)
from peerwell.recommend.history.subjects import Subjects
from peerwell.store.database import DAY

_MASKS_KEPT = 32
# Rows of a larger batch live long enough to set off full garbage collections.
_BATCH = 500
_LOOSE_ENTRIES = 4096  # a PostLists sorts only its newest entries, until there are so many
_LOW = 0xFFFFFFFF

_POST_COLUMNS = ROW_COLUMNS | {
    "day": np.float64,
    "opens": np.bool_,  # the thread's first post
    "joins": np.bool_,  # the author's first post in a thread that someone else opened
    "meets": np.bool_,  # the first tie between author and partner
    "place": np.int32,  # how many posts the thread had before
    "pause": np.float32,  # days since the thread's previous post
    "counts": np.bool_,  # until it is set aside
}
# A row for each group of each post.
_FILING_COLUMNS = {"post": np.int64, "group": np.int32, "enters": np.bool_}
_OTHER_COLUMNS = {"opening_post": np.int64, "arrival": np.float64, "terms": np.int32}

Arrays = Mapping[str, NDArray[Any]]


class Columns:
    """Named arrays of equal length, read as attributes. It never changes."""

    def __init__(self, arrays: dict[str, GrowingArray]) -> None:
        self._growing = arrays
        self.by_name = {name: array.values for name, array in arrays.items()}
        vars(self).update(self.by_name)

    def __getattr__(self, name: str) -> NDArray[Any]:
        raise AttributeError(name)

    def extended(self, more: Arrays) -> "Columns":
        return Columns({name: _longer(array, more[name]) for name, array in self._growing.items()})

    def replacing(self, name: str, values: NDArray[Any]) -> "Columns":
        return Columns(self._growing | {name: GrowingArray.of(values)})


class PostLists:
    """For each member or thread, the numbers of its posts. It never changes.

    An entry is an owner and a number in one integer, so sorting them gathers each list.
    """

    def __init__(self) -> None:
        self._settled = self._loose = np.zeros(0, np.int64)

    def extended(self, owners: Ints, first: int) -> "PostLists":
        """With the posts from number `first` on, each of which has an owner or NOBODY."""
        rows = np.flatnonzero(owners != NOBODY)
        longer = PostLists()
        loose = np.sort(np.append(self._loose, _pairs(owners[rows], first + rows)))
        if not len(self._settled):
            longer._settled = loose
        elif len(loose) > _LOOSE_ENTRIES:
            longer._settled = np.sort(np.append(self._settled, loose), kind="stable")
        else:
            longer._settled, longer._loose = self._settled, loose
        return longer

    def before(self, owner: int, seen: int, last: int | None = None) -> Ints:
        """Its posts among the first `seen`, or only the `last` few of those."""
        low = int(owner) << 32
        high, settled, loose = low + int(seen), self._settled, self._loose
        found = settled[settled.searchsorted(low) : settled.searchsorted(high)]
        if len(loose):
            found = np.concatenate(
                [found, loose[loose.searchsorted(low) : loose.searchsorted(high)]]
            )
        return (found if last is None else found[max(0, len(found) - last) :]) & _LOW

    @cached_property
    def lists(self) -> dict[int, Ints]:
        """All of them at once, by owner."""
        entries = np.sort(np.append(self._settled, self._loose), kind="stable")
        owners, starts = np.unique(entries >> 32, return_index=True)
        return dict(zip(owners.tolist(), np.split(entries & _LOW, starts)[1:], strict=True))

    def of_any(self, owners: Ints) -> Ints:
        """All the posts of some owners. Each one's are in order."""
        if not len(self._settled):
            return self._settled
        lows, found = np.unique(owners).astype(np.int64) << 32, []
        for entries in self._settled, self._loose:
            starts = entries.searchsorted(lows)
            found.append(entries[ranges(starts, entries.searchsorted(lows + _LOW) - starts)])
        return np.concatenate(found) & _LOW


class History:
    """One writer may change it, and any number of readers may use its earlier `snapshot`s.

    A change only appends past the end of an array that they share, or puts a new one in its place.
    """

    posts: Columns
    in_thread: PostLists

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self._name(Names(Numbering(), Numbering(), Numbering(), Numbering()))
        dtypes = _POST_COLUMNS | _FILING_COLUMNS | _OTHER_COLUMNS
        self._hold({name: np.zeros(0, dtype) for name, dtype in dtypes.items()})
        self.subjects, self.meanings = Subjects(), Meanings()
        self.accepted: Ints = np.zeros(0, np.int64)  # the posts that are accepted answers
        self.accepted_digest: tuple[float, ...] = ()  # tells when the store's differ
        self.lineage = Lineage()
        self.extend(events)

    def __len__(self) -> int:
        return len(self.posts.day)

    def snapshot(self) -> "History":
        """As it is now, at no cost. Only one of the two may be changed afterwards."""
        other = copy(self)
        other._name(Names(*map(copy, self._names)))
        return other

    def saved(self) -> SavedModel:
        """All but the late facts."""
        others = {name: getattr(self, name).values for name in _OTHER_COLUMNS}
        return SavedModel(
            {"names": [numbering.own_ids() for numbering in self._names]},
            self.posts.by_name | self.filings.by_name | others | self.subjects.arrays(),
        )

    @classmethod
    def from_saved(cls, saved: SavedModel) -> "History":
        history = cls()
        history._name(Names(*map(Numbering, saved.manifest["names"])))
        history._hold(saved.arrays)
        history.subjects = Subjects(saved.arrays)
        return history

    def seen_by(self, day: float) -> int:
        """How many posts there were by a time."""
        return int(np.searchsorted(self.posts.day, day, side="right"))

    def set_aside(self, positions: Sequence[int]) -> None:
        """Tombstones: stop some posts from counting, and the replies that may be to them."""
        posts = self.posts
        rows = np.flatnonzero(np.isin(posts.position, positions))
        replies = self.in_thread.of_any(posts.thread[rows])
        replies = replies[posts.partner[replies] != NOBODY]
        answered = _pairs(posts.thread[replies], posts.partner[replies])
        to_them = np.isin(answered, _pairs(posts.thread[rows], posts.author[rows]))
        counts = posts.counts.copy()
        counts[rows] = counts[replies[to_them]] = False
        self.posts = posts.replacing("counts", counts)
        self._forget_masks()

    def outside(self, groups: frozenset[int]) -> Mask:
        """For each post: neither it nor its thread is set aside or in one of some groups.

        A thread's replies may still name the group that it was moved from. The answer is kept,
        so that the next request looks only at the posts that have arrived since.
        """
        kept = self._mask_for(groups)
        known = kept[0]
        if (start := len(known)) >= len(self):
            return known[: len(self)]
        shown = np.append(known, self.posts.counts[start:])
        new = slice(np.searchsorted(self.filings.post, start), None)
        shown[self.filings.post[new][np.isin(self.filings.group[new], list(groups))]] = False
        threads = self.posts.thread[start:]
        public = threads != NOBODY
        shown[start:][public] &= shown[self.opening_post.values[threads[public]]]
        kept[0] = shown  # readers may race to this, and each answer is right
        return shown

    def extend(self, events: Iterable[Event]) -> None:
        """Append events. One that is earlier than the last is dated with the last."""
        if parts := list(_as_rows(events, self._names)):
            rows, parts = Rows.joined(parts), []
            self._append(rows)

    def amended(self, gone: Sequence[int], events: Iterable[Event]) -> "History":
        """What a fresh reading would give, if some positions have gone and `events` are all the
        posts that are new or differ. It has no tombstones, and no trace of what they stood for."""
        names = Names(*(Numbering(numbering.own_ids()) for numbering in self._names))
        own = {name: self.posts.by_name[name] for name in ROW_COLUMNS}
        rows = Rows.joined(
            [Rows(own, self.filings.group, self.terms.values), *_as_rows(events, names)]
        )
        position, leads = rows.columns["position"], rows.columns["leads"]
        dropped = np.isin(position, np.append(np.array(gone, np.int64), position[len(self) :]))
        dropped[len(self) :] = False
        order = np.lexsort((position, ~leads, rows.columns["created_at"]))
        rows, names = rows.take(order[~dropped[order]]).renumbered(names)
        fresh = History()
        fresh._name(names)
        if len(rows.columns["position"]):
            fresh._append(rows)
        return fresh

    def _name(self, names: Names) -> None:
        self._names = names
        self.members, self.threads, self.groups, self.channels = names

    def _hold(self, arrays: Arrays) -> None:
        self.posts, self.filings = (
            Columns({name: GrowingArray.of(arrays[name]) for name in names})
            for names in (_POST_COLUMNS, _FILING_COLUMNS)
        )
        self.opening_post = GrowingArray.of(arrays["opening_post"])  # by thread
        self.arrival = GrowingArray.of(arrays["arrival"])  # by member: the day they first appeared
        self.terms = GrowingArray.of(arrays["terms"])  # kept so that they can be weighed again
        self.written = self.received = self.in_thread = PostLists()
        self.entered = PostLists()  # for each member, the filings that were their first in a group
        self._list(0, 0)
        self._forget_masks()

    def _forget_masks(self) -> None:
        self.has_gaps = not self.posts.counts.all()  # some posts are set aside
        self._mask_for = lru_cache(_MASKS_KEPT)(lambda groups: [np.zeros(0, np.bool_)])

    def _list(self, post: int, filing: int) -> None:
        posts, filings = self.posts, self.filings
        self.written = self.written.extended(posts.author[post:], post)
        self.received = self.received.extended(posts.partner[post:], post)
        self.in_thread = self.in_thread.extended(posts.thread[post:], post)
        entrants = np.where(filings.enters[filing:], posts.author[filings.post[filing:]], NOBODY)
        self.entered = self.entered.extended(entrants, filing)

    def _append(self, rows: Rows) -> None:
        new, start, filed = dict(rows.columns), len(self), len(self.filings.post)
        # A post dated in the future counts as written now.
        days = np.minimum(new["created_at"], time.time()) / DAY
        new["day"] = np.maximum.accumulate(np.append(self.posts.day[-1:], days))[-len(days) :]
        new |= self._in_threads(new) | {
            "meets": self._meets(new),
            "counts": np.ones_like(days, bool),
        }
        openings = np.flatnonzero(new["opens"])
        terms = rows.terms[cells_of(new["term_count"], openings)]
        self.subjects = self.subjects.extended(terms, new["term_count"][openings])
        self.terms = _longer(self.terms, rows.terms)
        self.opening_post = _longer(self.opening_post, start + openings)
        # Members are numbered as they appear.
        newest = np.maximum.accumulate(np.maximum(new["author"], new["partner"]))
        arrivals = newest.searchsorted(np.arange(len(self.arrival.values), len(self.members)))
        self.arrival = _longer(self.arrival, new["day"][arrivals])
        post = np.repeat(np.arange(len(days)), new["group_count"])
        enters = self._enters(new["author"][post], rows.groups)
        filings = {"post": start + post, "group": rows.groups, "enters": enters}
        self.posts, self.filings = self.posts.extended(new), self.filings.extended(filings)
        self._list(start, filed)

    def _in_threads(self, new: Arrays) -> dict[str, NDArray[Any]]:
        earlier = self.in_thread.of_any(new["thread"])
        thread, author, day = (
            np.append(self.posts.by_name[name][earlier], new[name])
            for name in ("thread", "author", "day")
        )
        order = np.sort(_pairs(thread, np.arange(len(thread)))) & _LOW
        place, pause = np.zeros(len(order), np.int32), np.zeros(len(order), np.float32)
        place[order] = places_in_runs(thread[order]) * (thread[order] != NOBODY)
        pause[order[1:]] = np.diff(day[order])
        pause[place == 0] = 0.0
        opens = (place == 0) & (thread != NOBODY)
        joins = _firsts(thread, author) & ~opens
        found = {"place": place, "pause": pause, "opens": opens, "joins": joins}
        return {name: values[len(earlier) :] for name, values in found.items()}

    def _meets(self, new: Arrays) -> Mask:
        writers = new["author"][new["partner"] != NOBODY]
        earlier = np.append(self.written.of_any(writers), self.received.of_any(writers))
        earlier = earlier[self.posts.meets[earlier]]
        ends = [np.append(self.posts.by_name[n][earlier], new[n]) for n in ("author", "partner")]
        return _firsts(np.minimum(*ends), np.maximum(*ends))[len(earlier) :]

    def _enters(self, authors: Ints, groups: Ints) -> Mask:
        earlier = self.entered.of_any(authors)
        authors = np.append(self.posts.author[self.filings.post[earlier]], authors)
        return _firsts(authors, np.append(self.filings.group[earlier], groups))[len(earlier) :]


class Lineage:
    """Stands for a History and its snapshots, in all of which a row number means the same."""


def _as_rows(events: Iterable[Event], names: Names) -> Iterator[Rows]:
    remaining = iter(events)
    while batch := list(islice(remaining, _BATCH)):
        yield Rows.of(batch, names)


def _longer(array: GrowingArray, more: NDArray[Any]) -> GrowingArray:
    if not len(array.values):
        return GrowingArray.of(np.ascontiguousarray(more, array.values.dtype))
    longer = copy(array)
    longer.extend(more)
    return longer


def _pairs(first: Ints, second: Ints) -> Ints:
    return first.astype(np.int64) << 32 | second


def _firsts(first: Ints, second: Ints) -> Mask:
    """Where each pair appears for the first time. One with NOBODY in it never does."""
    firsts = np.zeros(len(first), np.bool_)
    firsts[np.unique(_pairs(first, second), return_index=True)[1]] = True
    firsts &= (first != NOBODY) & (second != NOBODY)
    return firsts
