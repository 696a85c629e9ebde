"""Says why something is suggested. A reason cites public posts and nothing else."""

from typing import NamedTuple

import numpy as np

from peerwell.arrays import Ints
from peerwell.recommend.history import NOBODY
from peerwell.recommend.moment import Moment, Posts
from peerwell.recommend.outlook import Outlook

_ALIKE = 0.15  # the cosine at which two subjects share a telling word or two
_CITED_POSTS = 200


class Reason(NamedTuple):
    text: str  # with {group} where the group's name goes
    group: int = NOBODY


def why_thread(moment: Moment, member: int, thread: int) -> Reason:
    outlook, everything = Outlook(moment, member), moment.in_thread(thread)
    posts = moment.without_hidden(everything)
    if moment.history.subjects.likeness(outlook.interests(365), posts.thread[:1])[0] > _ALIKE:
        return Reason("Close to threads that you have posted in")
    if outlook.ties(120)[posts.author[:1]][0] > 0.25:
        return Reason("Started by someone you have talked with")
    if (group := _commonest(posts.groups, moment.groups_of(member, counting=True))) != NOBODY:
        return Reason("In {group}, where you have posted", group)
    if not everything.joins.any():
        return Reason("Waiting for a first reply")
    return Reason(f"{_count(len(posts), 'post')}, the latest {_ago(posts.age[-1])}")


def why_group(moment: Moment, member: int, group: int) -> Reason:
    recent = moment.latest(5000)
    posts = recent[recent.filed[0][recent.groups == group]]
    friends = np.unique(posts.author[Outlook(moment, member).ties(120)[posts.author] > 0.25])
    if len(friends) > 1:
        return Reason(f"{len(friends)} people you have talked with post here")
    if week := int((posts.age <= 7).sum()):
        return Reason(f"{_count(week, 'post')} in the last week")
    return Reason(f"Last active {_ago(posts.age[-1])}" if len(posts) else "A quiet group")


def why_person(moment: Moment, member: int, other: int) -> Reason:
    own, theirs = _citable(moment, member), _citable(moment, other)
    if shared := len(np.intersect1d(own.thread, theirs.thread)):
        return Reason(f"You have both posted in {_count(shared, 'thread')}")
    if (group := _commonest(theirs.groups, own.groups)) != NOBODY:
        return Reason("You have both posted in {group}", group)
    return _activity(theirs)


def why_answerer(moment: Moment, thread: int, member: int) -> Reason:
    opening, theirs = moment.in_thread(thread)[:1], _citable(moment, member)
    if not len(moment.without_hidden(opening)):
        return _activity(theirs)
    joins, subjects = theirs[theirs.joins], moment.history.subjects
    likeness = subjects.likeness(subjects.blend(opening.thread, np.ones(1)), joins.thread)
    if alike := int((likeness > _ALIKE).sum()):
        return Reason(f"Has replied in {_count(alike, 'similar thread')}")
    if opening.author[0] != NOBODY and opening.author[0] in theirs.partner:
        return Reason("Has replied to this member before")
    if (group := _commonest(joins.groups, opening.groups)) != NOBODY:
        return Reason("Has replied in {group}", group)
    return _activity(theirs)


def _citable(moment: Moment, member: int) -> Posts:
    return moment.written_by(member, _CITED_POSTS).public


def _activity(posts: Posts) -> Reason:
    if joined := int((posts.joins & (posts.age <= 30)).sum()):
        return Reason(f"Replied in {_count(joined, 'thread')} in the last month")
    return Reason(f"Last posted {_ago(posts.age[-1])}" if len(posts) else "A fellow member")


def _commonest(groups: Ints, among: Ints) -> int:
    shared = groups[np.isin(groups, among)]
    return int(np.bincount(shared).argmax()) if len(shared) else NOBODY


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _ago(days: float) -> str:
    if days < 1:
        return "in the last day"
    return f"{_count(int(days), 'day') if days < 60 else _count(int(days / 30.4), 'month')} ago"
