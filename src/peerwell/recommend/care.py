"""Adjusts what is scored for the community's sake. What may be shown is for the gate to say."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from peerwell.arrays import Floats, Ints, Mask
from peerwell.recommend.history import NOBODY
from peerwell.recommend.moment import Moment, Posts
from peerwell.recommend.scoring import Question, Task

_SPREAD = 10.0  # a group that had a tenth of the impressions has its odds halved
_UNSEEN_IMPRESSIONS = 20  # added to the total, so that the first few impressions count for little
_LIFT = 1.25  # times the odds
_FIT = 1.25  # times the usual likeness between a member and a group's members


def exposure_discount(groups: Sequence[str], impressions: Mapping[str, int]) -> Floats:
    """What to take from each group's log odds. Zero for a group with no recent impressions."""
    counts = np.array([impressions.get(group, 0) for group in groups], np.float64)
    discount: Floats = np.log1p(
        _SPREAD * counts / (sum(impressions.values()) + _UNSEEN_IMPRESSIONS)
    )
    return discount


def critical_mass_lift(question: Question, near_critical_mass: Collection[str]) -> Floats:
    """What to add to each group's log odds.

    A member fits a group whose members share unusually many of their other groups. Nothing is
    known of a member who has not posted, so they fit none.
    """
    ids = question.moment.history.groups.ids
    near = np.array([ids[group] in near_critical_mass for group in question.items], np.bool_)
    return np.where(near & (question.features["fellows"] > np.log(_FIT)), np.log(_LIFT), 0.0)


class _DiscreetMoment(Moment):
    """Hides the groups from each member's own record too, where ties and interests come from."""

    def written_by(self, member: int, last: int | None = None) -> Posts:
        return self.without_hidden(super().written_by(member, last))

    def received_by(self, member: int, last: int | None = None) -> Posts:
        return self.without_hidden(super().received_by(member, last))


def without_sensitive(
    moment: Moment, task: Task, subject: int, sensitive: Collection[str], closed: Collection[str]
) -> Moment:
    """The moment without the sensitive groups, except one that the request is made within.

    The `closed` groups are left out whatever the request.
    """
    hidden = {moment.history.groups.find(group) for group in sensitive} - {NOBODY}
    if hidden and task == "answerers":
        hidden -= sensitive_homes(moment, subject, sensitive)
    elif hidden and task == "threads":
        hidden -= set(moment.groups_of(subject).tolist())
    hidden |= {moment.history.groups.find(group) for group in closed} - {NOBODY}
    if not hidden:
        return moment
    return _DiscreetMoment(moment.history, moment.seen, moment.day, frozenset(hidden))


def sensitive_homes(moment: Moment, thread: int, sensitive: Collection[str]) -> set[int]:
    """The sensitive groups that a thread was opened in."""
    groups = moment.in_thread(thread)[:1].groups.tolist()
    return {group for group in groups if moment.history.groups.ids[group] in sensitive}


def insiders(moment: Moment, members: Ints, groups: set[int]) -> Mask:
    """Which of some members have posted in every one of the groups."""
    return np.array([groups <= set(moment.groups_of(one).tolist()) for one in members], np.bool_)
