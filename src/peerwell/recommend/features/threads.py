"""Threads for a member."""

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.recommend.member_profile import MemberProfile
from peerwell.recommend.moment import Moment, Posts
from peerwell.recommend.totals import (
    HOUR,
    Features,
    Tally,
    Weights,
    log_count,
    log_days,
    most_recent,
)

_WINDOW = 5000
_CHANNELS = 3
_MAIN_GROUPS = 8  # a forum's oldest groups are its main ones, and each has its own pace


def describe_threads(moment: Moment, member: int, count: int) -> tuple[Ints, Features]:
    profile, recent = MemberProfile(moment, member), moment.latest(_WINDOW)
    known = moment.threads_of(member)
    threads = most_recent(recent.thread, known, count)
    if len(threads) < count and moment.seen > _WINDOW:  # the member has seen most of the window
        recent = moment.latest(20 * _WINDOW)
        threads = most_recent(recent.thread, known, count)
    return threads, _features(threads, profile, recent)


def _features(threads: Ints, profile: MemberProfile, recent: Posts) -> Features:
    tally = Tally(threads, recent, recent.thread)
    first = Posts(recent.moment, recent.moment.history.opening_post.values[threads])
    last = tally.newest()
    return {
        **_activity(tally, first, last),
        **_people(profile, recent, tally, first, last),
        **_affinity(profile, first),
        **_timing(profile, first, last),
        **profile.habits,
    }


def _activity(tally: Tally, first: Posts, last: Posts) -> Features:
    posts = tally.posts
    joined = tally.sum(posts.joins)
    return {
        "rank": np.log1p(np.arange(len(last))),
        "opening_rank": np.log1p((-first.number).argsort().argsort()),
        "idle": log_days(last.age),
        "age": log_days(first.age),
        "pause": log_days(last.pause),
        "posts": np.log1p(last.place),
        "joined": np.log1p(joined),
        "unanswered": joined == 0,
        "joined_3h": log_count(tally.sum(posts.fade(3 * HOUR) * posts.joins)),
        "joined_2d": log_count(tally.sum(posts.fade(2) * posts.joins)),
        "posts_1h": log_count(tally.sum(posts.fade(HOUR))),
        "posts_1d": log_count(tally.sum(posts.fade(1))),
        "opener_spoke_last": last.author == first.author,
        "last_joins": last.joins,
        "last_asks": last.asks,
        "first_asks": first.asks,
        "last_length": np.log1p(last.length),
        "first_length": np.log1p(first.length),
        **{f"channel_{c}": np.log1p(tally.sum(posts.channel == c)) for c in range(_CHANNELS)},
        **{f"last_channel_{c}": last.channel == c for c in range(_CHANNELS)},
    }


def _people(
    profile: MemberProfile, recent: Posts, tally: Tally, first: Posts, last: Posts
) -> Features:
    moment, posts = profile.moment, tally.posts
    members = len(moment.history.members)
    ties, fresh_ties, company = profile.ties(120), profile.ties(3), profile.company(recent, 30)
    activity = Weights(recent.author, recent.fade(30), members)
    arrivals = posts.opens | posts.joins
    share = company[posts.author] / (activity[posts.author] + 3)
    return {
        "opener_tie": np.log1p(ties[first.author]),
        "opener_fresh_tie": np.log1p(fresh_ties[first.author]),
        "opener_company": np.log1p(company[first.author]),
        "opener_activity": log_count(activity[first.author]),
        "opener_tenure": log_days(np.maximum(moment.tenure(first.author) - first.age, 0)),
        "last_tie": np.log1p(ties[last.author]),
        "last_activity": log_count(activity[last.author]),
        "ties_here": np.log1p(tally.sum(np.log1p(ties[posts.author]) * arrivals)),
        "company_here": tally.mean(share, arrivals),
        "regulars_here": np.log1p(tally.max(activity[posts.author] * posts.joins)),
    }


def _affinity(profile: MemberProfile, first: Posts) -> Features:
    likeness = profile.moment.history.subjects.likeness
    rows = first.filed[0]
    return {
        "likeness": np.sqrt(likeness(profile.interests(365), first.thread)),
        "fresh_likeness": np.sqrt(likeness(profile.interests(2), first.thread)),
        "group_share": np.sqrt(np.bincount(rows, profile.groups(365)[first.groups], len(first))),
        "fresh_group_share": np.sqrt(
            np.bincount(rows, profile.groups(7)[first.groups], len(first))
        ),
        **{
            f"group_{g}": np.bincount(rows, first.groups == g, len(first))
            for g in range(_MAIN_GROUPS)
        },
    }


def _timing(profile: MemberProfile, first: Posts, last: Posts) -> Features:
    """Whether the member has already passed a thread by, and how fresh they like them."""
    own, moment = profile.written, profile.moment
    joins = own[own.joins][-60:]
    opened = moment.history.posts.day[moment.history.opening_post.values[joins.thread]]
    visits = -own.age  # ascending, as searchsorted needs
    return {
        "opened_since_visit": first.age < profile.idle,
        "active_since_visit": last.age < profile.idle,
        "posts_since_opening": np.log1p(len(own) - visits.searchsorted(-first.age)),
        "posts_since_last": np.log1p(len(own) - visits.searchsorted(-last.age)),
        "usual_age": _usualness(log_days(first.age), log_days(joins.day - opened)),
        "usual_idle": _usualness(log_days(last.age), log_days(joins.pause)),
        "usual_place": _usualness(2 * np.log1p(last.place + 1), 2 * np.log1p(joins.place)),
    }


def _usualness(values: Floats, past: Floats) -> Floats:
    """How close each value is to those at which the member joined threads before."""
    gaps = past.astype(np.float32)[:, None] - values.astype(np.float32)
    # Without the bound, far values give subnormal numbers, which are very slow.
    nearness = np.exp(-0.5 * np.minimum(gaps * gaps, 60))
    density: Floats = np.log((nearness.sum(axis=0) + 0.4) / (len(past) + 2))
    return density
