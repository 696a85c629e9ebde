"""Says why something is suggested. A reason cites only posts that members may see.

Each `why_` function gives a reason for each item of a list.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from peerwell.arrays import Ints, Mask
from peerwell.recommend.features.answerers import SAME_SUBJECT
from peerwell.recommend.history import NOBODY
from peerwell.recommend.member_profile import MemberProfile
from peerwell.recommend.moment import Moment, Posts
from peerwell.recommend.totals import marked
from peerwell.text.plurals import counted

_ALIKE = 0.15  # the cosine at which two subjects share a telling word or two
_TALKED_WITH = 0.25  # a tie as strong as one reply, eight months ago
_CITED_POSTS = 200
_GROUP_WINDOW = 5000


class Reason(NamedTuple):
    text: str  # with {group} where the group's name goes
    group: int = NOBODY


def why_threads(moment: Moment, member: int, threads: Ints) -> Iterator[Reason]:
    profile, own_groups = MemberProfile(moment, member), moment.groups_of(member, counting=True)
    likeness = moment.history.subjects.likeness(profile.interests(365), threads)
    ties = profile.ties(120)
    for thread, alike in zip(threads.tolist(), likeness > _ALIKE, strict=True):
        everything = moment.in_thread(thread)
        posts = moment.without_hidden(everything)
        if alike:
            yield Reason("Close to threads that you have posted in")
        elif (ties[posts.author[:1]] > _TALKED_WITH).any():
            yield Reason("Started by someone you have talked with")
        elif (group := _commonest(posts.groups, own_groups)) != NOBODY:
            yield Reason("In {group}, where you have posted", group)
        elif not len(posts) or not (everything.joins.any() or NOBODY in everything.author[1:]):
            yield Reason("Waiting for a first reply")
        else:
            yield Reason(f"{counted(len(posts), 'post')}, the latest {_ago(posts.age[-1])}")


def why_groups(moment: Moment, member: int, groups: Ints) -> Iterator[Reason]:
    recent, ties = moment.latest(_GROUP_WINDOW), MemberProfile(moment, member).ties(120)
    for group in groups:
        posts = recent[recent.filed[0][recent.groups == group]]
        friends = np.unique(posts.author[ties[posts.author] > _TALKED_WITH])
        if len(friends) > 1:
            yield Reason(f"{len(friends)} people you have talked with post here")
        elif week := int((posts.age <= 7).sum()):
            yield Reason(f"{counted(week, 'post')} in the last week")
        else:
            yield Reason(f"Last active {_ago(posts.age[-1])}" if len(posts) else "A quiet group")


def why_people(moment: Moment, member: int, others: Ints) -> Iterator[Reason]:
    own = _citable(moment, member)
    own_threads = set(own.thread.tolist())
    for other in others.tolist():
        theirs = _citable(moment, other)
        if shared := len(own_threads.intersection(theirs.thread.tolist())):
            yield Reason(f"You have both posted in {counted(shared, 'thread')}")
        elif (group := _commonest(theirs.groups, own.groups)) != NOBODY:
            yield Reason("You have both posted in {group}", group)
        else:
            yield _activity(theirs)


def why_answerers(moment: Moment, thread: int, members: Ints) -> Iterator[Reason]:
    opening = moment.without_hidden(moment.in_thread(thread)[:1])
    askers = opening.author[opening.author != NOBODY]  # one, or none who may be cited
    written = map(moment.written_by, members.tolist())
    joined = [posts.thread[posts.joins] for posts in written]
    similar = _similar(opening, np.concatenate(joined))
    for member, threads in zip(members.tolist(), joined, strict=True):
        if alike := int(similar.take(threads).sum()):
            yield Reason(f"Has replied in {counted(alike, 'similar thread')}")
            continue
        theirs = _citable(moment, member)
        if any(asker in theirs.partner for asker in askers):
            yield Reason("Has replied to this member before")
        elif (group := _commonest(theirs[theirs.joins].groups, opening.groups)) != NOBODY:
            yield Reason("Has replied in {group}", group)
        else:
            yield _activity(theirs)


def _similar(opening: Posts, among: Ints) -> Mask:
    """By thread, whether it is one of these and like that of an opening post, if there is one."""
    history = opening.moment.history
    similar = marked(among, len(history.threads))
    if not len(opening):
        return np.zeros_like(similar)
    threads, subjects = similar.nonzero()[0], history.subjects
    worded = subjects.likeness(subjects.blend(opening.thread, np.ones(1)), threads)
    unknown = np.zeros(len(history.threads), np.float32)
    meant = history.meanings.closeness(int(opening.thread[0]), unknown).take(threads)
    similar[threads] = (worded > _ALIKE) | (meant >= SAME_SUBJECT)
    return similar


def _citable(moment: Moment, member: int) -> Posts:
    return moment.written_by(member, _CITED_POSTS).public


def _activity(posts: Posts) -> Reason:
    if joined := int((posts.joins & (posts.age <= 30)).sum()):
        return Reason(f"Replied in {counted(joined, 'thread')} in the last month")
    return Reason(f"Last posted {_ago(posts.age[-1])}" if len(posts) else "A fellow member")


def _commonest(groups: Ints, among: Ints) -> int:
    shared = groups[np.isin(groups, among)]
    return int(np.bincount(shared).argmax()) if len(shared) else NOBODY


def _ago(days: float) -> str:
    if days < 1:
        return "in the last day"
    return f"{counted(int(days), 'day') if days < 60 else counted(int(days / 30.4), 'month')} ago"
