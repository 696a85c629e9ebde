"""Posts as the store gave them, in arrays: all that a History is worked out from."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from peerwell.arrays import Ints
from peerwell.recommend.history.events import Event
from peerwell.recommend.history.subjects import counted_terms

NOBODY = -1

ROW_COLUMNS = {
    "position": np.int64,  # how the store knows it
    "created_at": np.float64,
    "leads": np.bool_,  # the store takes it for its thread's opening post
    "parent": np.int64,  # the position of the post that it replies to, or 0
    "author": np.int32,  # or NOBODY
    "thread": np.int32,  # NOBODY marks a private tie
    "partner": np.int32,  # whom it replies or writes to, or NOBODY
    "channel": np.int32,
    "length": np.float32,
    "asks": np.bool_,
    "group_count": np.int32,
    "term_count": np.int32,
}


class Numbering:
    """The one place where the source's ids become row numbers.

    A shallow copy shares the ids, and does not see those that the original adds later.
    """

    def __init__(self, ids: Iterable[str] = ()) -> None:
        self.ids = list(ids)
        self._size = len(self.ids)
        self._numbers = dict(zip(self.ids, range(self._size), strict=True))
        self._numbers[""] = NOBODY

    def __len__(self) -> int:
        return self._size

    def find(self, id_: str) -> int:
        number = self._numbers.get(id_, NOBODY)
        return number if number < self._size else NOBODY

    def own_ids(self) -> list[str]:
        return self.ids[: self._size]

    def add(self, ids: Sequence[str]) -> Ints:
        numbers = self._numbers
        for id_ in ids:
            if id_ not in numbers:
                numbers[id_] = len(self.ids)
                self.ids.append(id_)
        self._size = len(self.ids)
        return np.fromiter(map(numbers.__getitem__, ids), np.int32, len(ids))

    def in_order_of(self, numbers: Ints) -> tuple["Numbering", Ints]:
        """Only the ids that `numbers` use, as they first appear, and the new number of each."""
        first = np.full(self._size + 1, len(numbers))
        np.minimum.at(first, numbers, np.arange(len(numbers)))
        used = np.flatnonzero(first[:-1] < len(numbers))
        used = used[np.argsort(first[used])]
        renumbered = np.full(self._size + 1, NOBODY, np.int32)
        renumbered[used] = np.arange(len(used))
        return Numbering(map(self.ids.__getitem__, used.tolist())), renumbered[numbers]


class Names(NamedTuple):
    members: Numbering
    threads: Numbering
    groups: Numbering
    channels: Numbering


class Rows(NamedTuple):
    columns: dict[str, NDArray[Any]]
    groups: Ints  # each post's `group_count` of them, in turn
    terms: Ints  # likewise

    @classmethod
    def of(cls, events: Sequence[Event], names: Names) -> "Rows":
        """Their new ids are added to `names`."""
        given: dict[str, Any] = dict(zip(Event._fields, zip(*events, strict=True), strict=True))
        ends: list[str] = []
        for author, partner in zip(given["author"], given["partner"], strict=True):
            ends += author, "" if author in ("", partner) else partner
        members = names.members.add(ends)
        groups = [ids.split("|") if ids else () for ids in given["group_ids"]]
        terms = [counted_terms(subject) if subject else () for subject in given["subject"]]
        given |= {
            "author": members[::2],
            "partner": members[1::2],
            "thread": names.threads.add(given["thread_id"]),
            "channel": names.channels.add(given["channel"]),
            "group_count": list(map(len, groups)),
            "term_count": list(map(len, terms)),
        }
        return cls(
            {name: np.array(given[name], dtype) for name, dtype in ROW_COLUMNS.items()},
            names.groups.add([group for some in groups for group in some]),
            np.array([term for some in terms for term in some], np.int32),
        )

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        return cls(
            {name: np.concatenate([it.columns[name] for it in parts]) for name in ROW_COLUMNS},
            np.concatenate([it.groups for it in parts]),
            np.concatenate([it.terms for it in parts]),
        )

    def take(self, rows: Ints) -> "Rows":
        return Rows(
            {name: values[rows] for name, values in self.columns.items()},
            self.groups[cells_of(self.columns["group_count"], rows)],
            self.terms[cells_of(self.columns["term_count"], rows)],
        )

    def renumbered(self, names: Names) -> tuple["Rows", Names]:
        """As if these were the only posts ever read."""
        columns = dict(self.columns)
        ends = np.column_stack([columns["author"], columns["partner"]]).ravel()
        members, ends_now = names.members.in_order_of(ends)
        columns["author"], columns["partner"] = ends_now[::2], ends_now[1::2]
        threads, columns["thread"] = names.threads.in_order_of(columns["thread"])
        channels, columns["channel"] = names.channels.in_order_of(columns["channel"])
        groups, filed = names.groups.in_order_of(self.groups)
        return Rows(columns, filed, self.terms), Names(members, threads, groups, channels)


def ranges(starts: Ints, counts: Ints) -> Ints:
    """So many numbers from each start, end to end."""
    return np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts)


def cells_of(counts: Ints, rows: Ints) -> Ints:
    """Where some rows' values lie, when each row has its count of them in turn."""
    return ranges((np.cumsum(counts) - counts)[rows], counts[rows])
