"""What was going on at one moment: the posts that had arrived, and views of some of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peerwell.arrays import Floats, Ints, Mask
from peerwell.lazy import memo
from peerwell.recommend.feedback import seconds
from peerwell.recommend.history import NOBODY, History, PostLists
from peerwell.store.database import DAY


@dataclass(frozen=True)
class Moment:
    history: History
    seen: int  # only this many posts have arrived
    day: float
    hidden_groups: frozenset[int] = frozenset()  # left out of every window and member's record
    withheld: Ints | None = None  # in order, the positions of posts that are left out likewise

    @property
    def hides_posts(self) -> bool:
        return bool(self.hidden_groups) or self.history.has_gaps

    @memo
    def shown(self) -> Mask:
        return self.history.outside(self.hidden_groups)

    def hiding(self, group_ids: Iterable[str]) -> "Moment":
        groups = frozenset(map(self.history.groups.find, group_ids)) - {NOBODY}
        return replace(self, hidden_groups=groups)

    def withholding(self, positions: Sequence[int]) -> "Moment":
        return replace(self, withheld=np.sort(positions)) if positions else self

    def without_hidden(self, posts: "Posts") -> "Posts":
        if self.withheld is not None:
            nearest = self.withheld.take(self.withheld.searchsorted(posts.position), mode="clip")
            if (out := nearest == posts.position).any():
                posts = posts[~out]
        return posts[self.shown[posts.number]] if self.hides_posts else posts

    def latest(self, count: int) -> "Posts":
        return self.without_hidden(Posts(self, slice(max(0, self.seen - count), self.seen)))

    def written_by(self, member: int, last: int | None = None) -> "Posts":
        return self.without_hidden(self._listed(self.history.written, member, last))

    def received_by(self, member: int, last: int | None = None) -> "Posts":
        return self.without_hidden(self._listed(self.history.received, member, last))

    def in_thread(self, thread: int) -> "Posts":
        """Hidden or not."""
        return self._listed(self.history.in_thread, thread)

    def threads_of(self, member: int) -> Ints:
        """Where a member has posted, hidden or not."""
        return self._listed(self.history.written, member).thread

    def groups_of(self, member: int, counting: bool = False) -> Ints:
        """Where a member has posted, hidden or not. `counting` passes over what is set aside."""
        filings = self.history.filings
        entries = self.history.entered.before(member, int(np.searchsorted(filings.post, self.seen)))
        if counting and self.history.has_gaps:
            entries = entries[self.history.outside(frozenset())[filings.post[entries]]]
        groups: Ints = filings.group[entries]
        return groups

    def partners_of(self, member: int) -> Ints:
        """Everyone with whom a member has a tie: public, private or hidden."""
        wrote_to = self._listed(self.history.written, member).partner
        return np.concatenate([wrote_to, self._listed(self.history.received, member).author])

    def tenure(self, members: Ints) -> Floats:
        """Days since each first appeared, and none for NOBODY."""
        days, known = np.zeros(len(members)), members != NOBODY
        days[known] = np.maximum(self.day - self.history.arrival.values[members[known]], 0.0)
        return days

    def _listed(self, lists: PostLists, owner: int, last: int | None = None) -> "Posts":
        return Posts(self, lists.before(owner, self.seen, last))


def moment_at(history: History, now: datetime | None) -> Moment:
    """With no time, that of the newest post. A time with no zone is UTC."""
    if now is None:
        return Moment(history, len(history), float(history.posts.day[-1]) if len(history) else 0.0)
    day = seconds(now) / DAY
    return Moment(history, history.seen_by(day), day)


class Posts:
    """Some posts, oldest first, with History's columns as attributes."""

    def __init__(self, moment: Moment, index: slice | Ints) -> None:
        self.moment = moment
        self._index = index
        self._fades: dict[float, Floats] = {}

    def __getattr__(self, column: str) -> NDArray[Any]:
        whole, index = getattr(self.moment.history.posts, column), self._index
        values: NDArray[Any] = whole[index] if isinstance(index, slice) else whole.take(index)
        setattr(self, column, values)
        return values

    def __len__(self) -> int:
        return len(self.day if isinstance(self._index, slice) else self._index)

    def __getitem__(self, rows: Mask | Ints | slice) -> "Posts":
        return Posts(self.moment, self.number[rows])

    @memo
    def number(self) -> Ints:
        index = self._index
        return np.arange(index.start, index.stop) if isinstance(index, slice) else index

    @memo
    def age(self) -> Floats:
        days: Floats = (self.moment.day - self.day).astype(np.float32)
        return np.maximum(days, 0.0, out=days)

    @property
    def public(self) -> "Posts":
        public = self.thread != NOBODY
        return self if np.count_nonzero(public) == len(public) else self[public]

    def fade(self, half_life: float) -> Floats:
        """1 for a post written now, halving every `half_life` days."""
        if half_life not in self._fades:
            powers = self.age * (-1 / half_life)
            np.maximum(powers, -60.0, out=powers)  # smaller numbers would soon be slow to multiply
            self._fades[half_life] = np.exp2(powers, out=powers)
        return self._fades[half_life]

    @memo
    def filed(self) -> tuple[Ints, Ints]:
        """A pair for each group of each post: the post's row here, and the filing's number."""
        post_of = self.moment.history.filings.post
        if isinstance(self._index, slice):
            filings = np.arange(*post_of.searchsorted([self._index.start, self._index.stop]))
            return post_of[filings] - self._index.start, filings
        starts = post_of.searchsorted(self.number)
        counts = post_of.searchsorted(self.number, side="right") - starts
        rows = np.arange(len(self)).repeat(counts)
        return rows, np.arange(len(rows)) + (starts - counts.cumsum() + counts)[rows]

    @memo
    def groups(self) -> Ints:
        """The group of each pair in `filed`."""
        groups: Ints = self.moment.history.filings.group[self.filed[1]]
        return groups
