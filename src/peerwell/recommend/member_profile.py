"""One member's habits, ties and interests at a moment."""

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.lazy import memo
from peerwell.recommend.moment import Moment, Posts
from peerwell.recommend.totals import LONG_AGO, Features, Weights, log_count, log_days

_REMEMBERED_POSTS = 400


class MemberProfile:
    """An unknown member, numbered NOBODY, has an empty one."""

    def __init__(self, moment: Moment, member: int) -> None:
        self.moment, self.member = moment, member
        self.written = moment.written_by(member, _REMEMBERED_POSTS)
        self.received = moment.received_by(member, _REMEMBERED_POSTS)
        self.idle = float(self.written.age[-1]) if len(self.written) else LONG_AGO
        self._history = moment.history

    @memo
    def known_people(self) -> Ints:
        """The member, and everyone with whom they have a tie that is not hidden."""
        wrote_to = self.moment.written_by(self.member).partner
        return np.concatenate(
            [[self.member], wrote_to, self.moment.received_by(self.member).author]
        )

    def ties(self, half_life: float) -> Weights:
        """How much the member has lately exchanged with each other member, in public."""
        others, posts = self._exchanges
        return Weights(others, posts.fade(half_life), len(self._history.members))

    def threads(self, half_life: float) -> Weights:
        """The threads that the member has lately opened or joined."""
        return Weights(
            self._firsts.thread, self._firsts.fade(half_life), len(self._history.threads)
        )

    def groups(self, half_life: float) -> Weights:
        """The share of the member's recent threads that each group has."""
        fade = self._firsts.fade(half_life)
        shares = fade[self._firsts.filed[0]] / (fade.sum() + 1)
        return Weights(self._firsts.groups, shares, len(self._history.groups))

    def interests(self, half_life: float) -> Floats:
        return self._history.subjects.blend(
            self._firsts.thread, self._firsts.fade(half_life) + 1e-3
        )

    def company(self, recent: Posts, half_life: float) -> Weights:
        """How many threads the member has lately shared with each other member."""
        shared = self.threads(half_life)[recent.thread]
        rows = ((shared > 0) & (recent.opens | recent.joins)).nonzero()[0]
        return Weights(recent.author[rows], shared[rows], len(self._history.members))

    @memo
    def habits(self) -> Features:
        """The same for every candidate: these say how far to trust the other features."""
        own = self.written
        weight = own.fade(90)
        tenure = self.moment.tenure(np.array([self.member]))[0]
        return {
            "own_idle": log_days(self.idle),
            "own_tenure": log_days(tenure),
            "own_posts": np.log1p(len(own)),
            "own_posts_7d": log_count(own.fade(7).sum()),
            "own_opening_share": (weight @ own.opens + 0.3) / (weight.sum() + 1),
            "own_joining_share": (weight @ own.joins + 0.3) / (weight.sum() + 1),
            "own_opened_1d": log_count(own.fade(1) @ own.opens),
            "own_received_1d": log_count(self.received.fade(1).sum()),
        }

    @memo
    def _exchanges(self) -> tuple[Ints, Posts]:
        sent, got = self.written.public, self.received.public
        posts = Posts(self.moment, np.concatenate([sent.number, got.number]))
        return np.concatenate([sent.partner, got.author]), posts

    @memo
    def _firsts(self) -> Posts:
        return self.written[self.written.opens | self.written.joins]
