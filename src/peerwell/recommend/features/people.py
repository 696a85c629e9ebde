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
from peerwell.recommend.member_profile import Outlook
from peerwell.recommend.moment import Moment, Posts
from peerwell.recommend.totals import HOUR, Features, Tally, Weights, log_count, log_days

_WINDOW = 6000


def describe_people(moment: Moment, member: int, count: int) -> tuple[Ints, Features]:
    outlook, recent = Outlook(moment, member), moment.latest(_WINDOW)
    nearby = outlook.threads(3)[recent.thread]
    amounts = recent.fade(1) + 0.3 * recent.fade(14) + 10 * nearby
    members = active_members(recent, amounts, outlook.known_people, count)
    tally = Tally(members, recent, recent.author)
    return members, {
        **member_activity(members, recent, tally),
        **_shared_threads(members, outlook, recent, tally),
        **_mutual_friends(members, outlook, recent.public),
        **_shared_interests(outlook, tally),
        **_last_post(outlook),
        **outlook.habits,
    }


def _shared_threads(members: Ints, outlook: Outlook, recent: Posts, tally: Tally) -> Features:
    posts, own = tally.posts, outlook.written.public
    current = np.isin(posts.thread, own.thread[-1:])
    live = Weights(own.thread, own.fade(2), len(outlook.moment.history.threads))[posts.thread] > 0.2
    return {
        "company": np.log1p(outlook.company(recent, 60)[members]),
        "fresh_company": np.log1p(outlook.company(recent, 2)[members]),
        "in_current_thread": np.log1p(tally.sum(current)),
        "opened_current_thread": tally.sum(current & posts.opens),
        "live_thread_idle": log_days(tally.idle(live)),
        "opened_1d": log_count(tally.sum(posts.fade(1) * posts.opens)),
        "opened_3h": log_count(tally.sum(posts.fade(3 * HOUR) * posts.opens)),
        "asked_1d": log_count(tally.sum(posts.fade(1) * posts.asks)),
    }


def _mutual_friends(members: Ints, outlook: Outlook, public: Posts) -> Features:
    """Friends of friends, through public replies alone."""
    size = len(outlook.moment.history.members)
    replies = public[public.partner != NOBODY]
    ends = np.concatenate([replies.author, replies.partner])
    others = np.concatenate([replies.partner, replies.author])
    degree = Weights(ends, 1.0, size)
    through = np.minimum(outlook.ties(90)[others], 1.0)
    mutual = Weights(ends, through, size)[members]
    return {
        "mutual": np.log1p(mutual),
        "mutual_share": mutual / (degree[members] + 2),
        "rare_mutual": log_count(Weights(ends, through / (degree[others] + 1), size)[members]),
    }


def _shared_interests(outlook: Outlook, tally: Tally) -> Features:
    posts = tally.posts
    firsts = (posts.opens | posts.joins) * posts.fade(90)
    own = outlook.written.public[-1:]
    subjects = outlook.moment.history.subjects
    likeness = subject_likeness(outlook.interests(180), posts)
    current = subject_likeness(subjects.blend(own.thread, np.ones(len(own))), posts)
    # The member's own hours come from all that they wrote, which only they are shown.
    hours = np.bincount((outlook.written.day % 1 * 12).astype(np.intp), minlength=12) + 0.5
    same_hours = (12 * hours / hours.sum())[(posts.day % 1 * 12).astype(np.intp)]
    return {
        "likeness": np.sqrt(tally.mean(likeness, firsts)),
        "fresh_likeness": np.sqrt(tally.max(likeness * posts.fade(1) * posts.opens)),
        "current_likeness": log_count(tally.sum(current * firsts)),
        "group_share": np.sqrt(tally.mean(group_overlap(outlook.groups(90), posts), firsts)),
        "same_hours": np.log(tally.mean(same_hours, posts.fade(30), prior=1.0)),
    }


def _last_post(outlook: Outlook) -> Features:
    """Someone who has just asked meets helpers; someone who has just answered meets askers."""
    own = outlook.written
    last, weight = own[-1:], own.fade(30)
    return {
        "own_last_opens": last.opens.sum(),
        "own_last_joins": last.joins.sum(),
        "own_last_channel_1": (last.channel == 1).sum(),
        "own_meets": log_count(weight @ own.meets),
        "own_sought": log_count(outlook.received.fade(30) @ outlook.received.meets),
    }
