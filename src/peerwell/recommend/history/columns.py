"""A community's posts as arrays in order of time. They only grow, so the first n of them are
exactly what was known after n posts: training and serving read the same thing."""

import time
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peerwell.arrays import GrowingArray, Ints, Mask
from peerwell.recommend.history.events import Event
from peerwell.recommend.history.meanings import Meanings
from peerwell.recommend.history.subjects import Subjects
from peerwell.store.database import DAY

NOBODY = -1
_MASKS_KEPT = 32
# Rows of a larger batch live long enough to set off full garbage collections, each of which walks
# the whole history.
_BATCH = 500

_POST_COLUMNS = {
    "position": np.int64,  # how the store knows it
    "day": np.float64,
    "author": np.int32,  # or NOBODY
    "thread": np.int32,  # NOBODY marks a private tie
    "partner": np.int32,  # whom it replies or writes to, or NOBODY
    "channel": np.int32,
    "length": np.float32,
    "asks": np.bool_,
    "opens": np.bool_,  # the thread's first post
    "joins": np.bool_,  # the author's first post in a thread that someone else opened
    "meets": np.bool_,  # the first tie between author and partner
    "place": np.int32,  # how many posts the thread had before
    "pause": np.float32,  # days since the thread's previous post
    "counts": np.bool_,  # until it is set aside
}
# A row for each group of each post.
_FILING_COLUMNS = {"post": np.int64, "group": np.int32, "enters": np.bool_}


class Numbering:
    """The one place where the source's ids become row numbers."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self._numbers: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.ids)

    def find(self, id_: str) -> int:
        return self._numbers.get(id_, NOBODY)

    def add(self, id_: str) -> int:
        number = self._numbers.get(id_, NOBODY)
        if number == NOBODY and id_:
            number = self._numbers[id_] = len(self.ids)
            self.ids.append(id_)
        return number


class Columns:
    """Named arrays of equal length, read as attributes."""

    def __init__(self, dtypes: dict[str, Any]) -> None:
        self._arrays = {name: GrowingArray(dtype) for name, dtype in dtypes.items()}

    def __getattr__(self, name: str) -> NDArray[Any]:
        return self._arrays[name].values

    def extend(self, rows: list[tuple[Any, ...]]) -> None:
        for column, values in zip(self._arrays.values(), zip(*rows, strict=True), strict=False):
            column.extend(values)


class PostLists:
    """For each member or thread, the numbers of its posts."""

    def __init__(self) -> None:
        self.lists: defaultdict[int, array[int]] = defaultdict(lambda: array("i"))

    def before(self, owner: int, seen: int, last: int | None = None) -> Ints:
        """Its posts among the first `seen`, or only the `last` few of those."""
        posts = self.lists.get(owner, array("i"))
        end = bisect_left(posts, seen)
        return np.array(posts[0 if last is None else max(0, end - last) : end], np.int64)


class History:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.members, self.threads = Numbering(), Numbering()
        self.groups, self.channels = Numbering(), Numbering()
        self.posts, self.filings = Columns(_POST_COLUMNS), Columns(_FILING_COLUMNS)
        self.written, self.received, self.in_thread = PostLists(), PostLists(), PostLists()
        self.entered = PostLists()  # for each member, the filings that were their first in a group
        self.subjects, self.meanings = Subjects(), Meanings()
        self.accepted: Ints = np.zeros(0, np.int64)  # the posts that are accepted answers
        self.accepted_digest: tuple[float, ...] = ()  # tells when the store's differ
        self.opening_post = GrowingArray(np.int64)  # by thread
        self.arrival = GrowingArray(np.float64)  # by member: the day that they first appeared
        self.has_gaps = False  # some posts are set aside
        self._last_day = -np.inf
        self._thread_days: list[float] = []
        self._posted: set[int] = set()
        self._tied: set[int] = set()
        self._filed: set[int] = set()
        self._mask_for = lru_cache(_MASKS_KEPT)(lambda groups: GrowingArray(np.bool_))
        self.extend(events)

    def __len__(self) -> int:
        return len(self.posts.day)

    def seen_by(self, day: float) -> int:
        """How many posts there were by a time."""
        return int(np.searchsorted(self.posts.day, day, side="right"))

    def set_aside(self, positions: Sequence[int]) -> None:
        """Stop some posts from counting, and the replies that may be to them."""
        posts = self.posts
        rows = np.flatnonzero(np.isin(posts.position, positions))
        replies = np.flatnonzero(np.isin(posts.thread, posts.thread[rows], kind="table"))
        replies = replies[(posts.thread[replies] != NOBODY) & (posts.partner[replies] != NOBODY)]
        written = posts.thread[rows].astype(np.int64) << 32 | posts.author[rows]
        answered = posts.thread[replies].astype(np.int64) << 32 | posts.partner[replies]
        posts.counts[rows] = posts.counts[replies[np.isin(answered, written)]] = False
        self.has_gaps = True
        self._mask_for.cache_clear()

    def outside(self, groups: frozenset[int]) -> Mask:
        """For each post: neither it nor its thread is set aside or in one of some groups.

        A thread's replies may still name the group that it was moved from. The answer is kept,
        so that the next request looks only at the posts that have arrived since.
        """
        mask = self._mask_for(groups)
        start = len(mask.values)
        mask.extend(self.posts.counts[start:])
        new = slice(np.searchsorted(self.filings.post, start), None)
        shown: Mask = mask.values
        shown[self.filings.post[new][np.isin(self.filings.group[new], list(groups))]] = False
        threads = self.posts.thread[start:]
        public = threads != NOBODY
        shown[start:][public] &= shown[self.opening_post.values[threads[public]]]
        return shown

    def extend(self, events: Iterable[Event]) -> None:
        """Append events. One that is earlier than the last is dated with the last."""
        remaining = iter(events)
        while batch := list(islice(remaining, _BATCH)):
            self._append(batch)

    def _append(self, events: list[Event]) -> None:
        posts, openings, subjects = [], [], []
        filings: list[tuple[int, int, bool]] = []
        arrivals: list[float] = []
        today, known = time.time() / DAY, len(self.members)
        for number, event in enumerate(events, len(self)):
            # A post dated in the future counts as written now.
            day = self._last_day = max(self._last_day, min(event.created_at / DAY, today))
            author, thread = self.members.add(event.author), self.threads.add(event.thread_id)
            partner = NOBODY
            if event.author not in ("", event.partner):
                partner = self.members.add(event.partner)
            arrivals += [day] * (len(self.members) - known - len(arrivals))
            opens = thread == len(self._thread_days)
            if opens:
                openings.append(number)
                subjects.append(event.subject)
                self._thread_days.append(day)
            self._file(number, author, event.group_ids, filings)
            first_here = _is_new(self._posted, author, thread)
            meets = _is_new(self._tied, min(author, partner), max(author, partner))
            posts.append((
                event.position, day, author, thread, partner, self.channels.add(event.channel),
                event.length, event.asks, opens, first_here and not opens, meets,
                *self._place_in_thread(number, thread, day), True,
            ))  # fmt: skip
            for lists, member in ((self.written, author), (self.received, partner)):
                if member != NOBODY:
                    lists.lists[member].append(number)
        self.subjects.extend(subjects)
        self.opening_post.extend(openings)
        self.arrival.extend(arrivals)
        self.filings.extend(filings)
        self.posts.extend(posts)

    def _file(
        self, post: int, author: int, group_ids: str, filings: list[tuple[int, int, bool]]
    ) -> None:
        for group in map(self.groups.add, group_ids.split("|") if group_ids else ()):
            enters = _is_new(self._filed, author, group)
            if enters:
                self.entered.lists[author].append(len(self.filings.post) + len(filings))
            filings.append((post, group, enters))

    def _place_in_thread(self, post: int, thread: int, day: float) -> tuple[int, float]:
        if thread == NOBODY:
            return 0, 0.0
        earlier = self.in_thread.lists[thread]
        earlier.append(post)
        pause, self._thread_days[thread] = day - self._thread_days[thread], day
        return len(earlier) - 1, pause


def _is_new(pairs: set[int], first: int, second: int) -> bool:
    """Record a pair, and say whether this is its first time."""
    pair = first << 32 | second
    if NOBODY in (first, second) or pair in pairs:
        return False
    pairs.add(pair)
    return True
