"""Adjusts what is scored for the community's sake. What may be shown is for the gate to say."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from peerwell.arrays import Floats, Ints, Mask
from peerwell.recommend.moment import Moment
from peerwell.recommend.scoring import Question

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


def own_groups(moment: Moment, member: int, among: Collection[str]) -> set[str]:
    """Which of some groups a member has posted in."""
    ids = moment.history.groups.ids
    return {ids[group] for group in moment.groups_of(member).tolist() if ids[group] in among}


def insiders(moment: Moment, members: Ints, group_ids: Collection[str]) -> Mask:
    """Which of some members have posted in every one of the groups."""
    groups = set(map(moment.history.groups.find, group_ids))
    theirs = (moment.groups_of(member, counting=True).tolist() for member in members)
    return np.array(list(map(groups.issubset, theirs)), np.bool_)
