"""People for a member."""

import numpy as np

from peerwell.arrays import Ints
from peerwell.recommend.features.members import (
    active_members,
    group_overlap,
    member_activity,
    subject_likeness,
)
from peerwell.recommend.history import NOBODY
from peerwell.recommend.member_profile import MemberProfile
from peerwell.recommend.moment import Moment, Posts
from peerwell.recommend.totals import (
    HOUR,
    Features,
    Tally,
    Weights,
    log_count,
    log_days,
)

_WINDOW = 6000


def describe_people(moment: Moment, member: int, count: int) -> tuple[Ints, Features]:
    profile, recent = MemberProfile(moment, member), moment.latest(_WINDOW)
    nearby = profile.threads(3)[recent.thread]
    amounts = recent.fade(1) + 0.3 * recent.fade(14) + 10 * nearby
    members = active_members(recent, amounts, profile.known_people, count)
    return members, _features(members, profile, recent)


def _features(members: Ints, profile: MemberProfile, recent: Posts) -> Features:
    tally = Tally(members, recent, recent.author)
    return {
        **member_activity(members, recent, tally),
        **_shared_threads(members, profile, recent, tally),
        **_mutual_friends(members, profile, recent.public),
        **_shared_interests(profile, recent, tally),
        **_last_post(profile),
        **profile.habits,
    }


def _shared_threads(members: Ints, profile: MemberProfile, recent: Posts, tally: Tally) -> Features:
    posts, own = tally.posts, profile.written.public
    current = posts.thread == own.thread[-1] if len(own) else np.zeros(len(posts), np.bool_)
    live = Weights(own.thread, own.fade(2), len(profile.moment.history.threads))[posts.thread] > 0.2
    return {
        "company": np.log1p(profile.company(recent, 60)[members]),
        "fresh_company": np.log1p(profile.company(recent, 2)[members]),
        "in_current_thread": np.log1p(tally.sum(current)),
        "opened_current_thread": tally.sum(current & posts.opens),
        "live_thread_idle": log_days(tally.idle(live)),
        "opened_1d": log_count(tally.sum(posts.fade(1) * posts.opens)),
        "opened_3h": log_count(tally.sum(posts.fade(3 * HOUR) * posts.opens)),
        "asked_1d": log_count(tally.sum(posts.fade(1) * posts.asks)),
    }


def _mutual_friends(members: Ints, profile: MemberProfile, public: Posts) -> Features:
    """Friends of friends, through public replies alone."""
    size = len(profile.moment.history.members)
    replies = (public.partner != NOBODY).nonzero()[0]
    authors, partners = public.author.take(replies), public.partner.take(replies)
    ends = np.concatenate([authors, partners], dtype=np.intp)
    others = np.concatenate([partners, authors], dtype=np.intp)
    degree = Weights(ends, 1.0, size)
    through = np.minimum(profile.ties(90)[others], 1.0)
    mutual = Weights(ends, through, size)[members]
    return {
        "mutual": np.log1p(mutual),
        "mutual_share": mutual / (degree[members] + 2),
        "rare_mutual": log_count(Weights(ends, through / (degree[others] + 1), size)[members]),
    }


def _shared_interests(profile: MemberProfile, recent: Posts, tally: Tally) -> Features:
    posts = tally.posts
    firsts = (posts.opens | posts.joins) * posts.fade(90)
    own = profile.written.public[-1:]
    subjects = profile.moment.history.subjects
    latest = subjects.blend(own.thread, np.ones(len(own)))
    by_thread = subject_likeness(posts, profile.interests(180), latest)
    likeness, current = by_thread.take(posts.thread, axis=1)
    overlap = group_overlap(profile.groups(90), recent).take(tally.rows)
    # The member's own hours come from all that they wrote, which only they are shown.
    hours = np.bincount(_two_hours(profile.written), minlength=12) + 0.5
    same_hours = (12 * hours / hours.sum()).astype(np.float32).take(_two_hours(posts))
    return {
        "likeness": np.sqrt(tally.mean(likeness, firsts)),
        "fresh_likeness": np.sqrt(tally.max(likeness * posts.fade(1) * posts.opens)),
        "current_likeness": log_count(tally.sum(current * firsts)),
        "group_share": np.sqrt(tally.mean(overlap, firsts)),
        "same_hours": np.log(tally.mean(same_hours, posts.fade(30), prior=1.0)),
    }


def _two_hours(posts: Posts) -> Ints:
    """Which twelfth of the day each was written in."""
    twelfths: Ints = ((posts.day - np.floor(posts.day)) * 12).astype(np.intp)
    return twelfths


def _last_post(profile: MemberProfile) -> Features:
    """Someone who has just asked meets helpers; someone who has just answered meets askers."""
    own = profile.written
    last, weight = own[-1:], own.fade(30)
    return {
        "own_last_opens": last.opens.sum(),
        "own_last_joins": last.joins.sum(),
        "own_last_channel_1": (last.channel == 1).sum(),
        "own_meets": log_count(weight @ own.meets),
        "own_sought": log_count(profile.received.fade(30) @ profile.received.meets),
    }
