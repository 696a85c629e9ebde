"""Groups for a member."""

import numpy as np

from peerwell.arrays import Ints, Mask
from peerwell.recommend.member_profile import MemberProfile
from peerwell.recommend.moment import Moment, Posts
from peerwell.recommend.totals import (
    HOUR,
    Features,
    Tally,
    Weights,
    log_count,
    log_days,
    marked,
    most_recent,
)

_WINDOW = 8000
_MEMBERSHIP_WINDOW = 40_000
_OPENINGS_COMPARED = 1500  # the latest


def describe_groups(moment: Moment, member: int, count: int) -> tuple[Ints, Features]:
    profile, recent = MemberProfile(moment, member), moment.latest(_WINDOW)
    known = moment.groups_of(member)
    groups = most_recent(recent.groups, known, count)
    if len(groups) < min(count, len(moment.history.groups) - len(known)):
        groups = _with_quiet_groups(moment, groups, known, count)
    return groups, _features(groups, profile, recent, known)


def _features(groups: Ints, profile: MemberProfile, recent: Posts, known: Ints) -> Features:
    rows, numbers = recent.filed
    filed = recent[rows]
    tally = Tally(groups, filed, recent.groups)
    return {
        **_activity(tally, recent.moment.history.filings.enters[numbers[tally.rows]]),
        **_affinity(profile, recent, filed, tally, known),
        **_fellow_members(recent.moment, groups, profile.member),
        "own_groups": np.log1p(len(known)),
        **profile.habits,
    }


def _with_quiet_groups(moment: Moment, groups: Ints, known: Ints, count: int) -> Ints:
    filings = moment.history.filings
    seen = np.searchsorted(filings.post, moment.seen)
    # Groups are numbered as they appear, so the largest number so far says how many there are.
    existing = filings.group[:seen].max(initial=-1) + 1
    taken = marked(np.concatenate([groups, known]), len(moment.history.groups))
    quiet = (~taken[:existing]).nonzero()[0][::-1]
    return np.concatenate([groups, quiet])[:count]


def _fellow_members(moment: Moment, groups: Ints, member: int) -> Features:
    """Where the members who entered the same groups as this one also went, and how soon after."""
    history, filings = moment.history, moment.history.filings
    seen = int(np.searchsorted(filings.post, moment.seen))
    start = max(0, seen - _MEMBERSHIP_WINDOW)
    numbers = start + np.flatnonzero(filings.enters[start:seen])
    entries, entered = Posts(moment, filings.post[numbers]), filings.group[numbers]
    own = history.entered.before(member, seen)
    own_age = Posts(moment, filings.post[own]).age
    sizes = Weights(entered, 1.0, len(history.groups))
    tally = Tally(groups, entries, entered)
    breadth = Weights(entries.author, 1.0, len(history.members))[tally.posts.author]
    features = {"size": np.log1p(sizes[groups]), "founded": log_days(tally.max(tally.posts.age))}
    for name, weight in (("fellows", 1.0), ("fresh_fellows", np.exp2(-own_age / 7))):
        shared = Weights(filings.group[own], weight, len(history.groups))[entered]
        overlap = Weights(entries.author, shared / np.sqrt(sizes[entered]), len(history.members))
        likeness = overlap[tally.posts.author] ** 2 / (breadth + 3)
        likeness /= likeness.sum() / max(len(likeness), 1) + 1e-9
        features[name] = np.log((tally.sum(likeness) + 1) / (tally.counts + 1))
        features[f"{name}_7d"] = log_count(tally.sum(likeness * tally.posts.fade(7)))
    return features


def _activity(tally: Tally, enters: Mask) -> Features:
    posts = tally.posts
    joining = enters & ~posts.opens
    return {
        "rank": np.log1p(np.arange(tally.size)),
        "idle": log_days(tally.idle()),
        "entry_idle": log_days(tally.idle(enters)),
        "opening_idle": log_days(tally.idle(posts.opens)),
        "span": log_days(tally.max(posts.age)),
        "posts_1h": log_count(tally.sum(posts.fade(HOUR))),
        **{f"posts_{d}d": log_count(tally.sum(posts.fade(d))) for d in (1, 7, 60)},
        **{f"entries_{d}d": log_count(tally.sum(posts.fade(d) * enters)) for d in (1, 7, 60, 720)},
        "opened_1d": log_count(tally.sum(posts.fade(1) * posts.opens)),
        "opened_60d": log_count(tally.sum(posts.fade(60) * posts.opens)),
        "entries_by_reply": tally.mean(joining, enters, prior=0.5),
    }


def _affinity(
    profile: MemberProfile, recent: Posts, filed: Posts, tally: Tally, known: Ints
) -> Features:
    """`filed` has a row for each group of each recent post."""
    history, posts = profile.moment.history, tally.posts
    members, groups = len(history.members), recent.groups
    lately = recent.fade(60).take(recent.filed[0])
    activity = Weights(filed.author, lately, members)
    # Peers are members who post in this member's groups; a small group says more than a large one.
    sizes = Weights(groups, lately, len(history.groups))
    # Only the posts in those groups count from here on.
    rows = marked(known, len(history.groups)).take(groups).nonzero()[0]
    shared, where = filed[rows], groups.take(rows)
    overlap = Weights(shared.author, lately.take(rows) / np.sqrt(sizes[where] + 1), members)
    theirs = activity[posts.author]
    peers = overlap[posts.author] / np.sqrt(theirs + 1)
    just_now = Weights(shared.author, profile.groups(1)[where] * shared.fade(1), members)
    ties = np.log1p(profile.ties(60)[posts.author])
    openings = posts.opens.nonzero()[0]
    if len(openings) > _OPENINGS_COMPARED:
        openings = openings[tally.rows[openings].argsort()[-_OPENINGS_COMPARED:]]
    likeness = np.zeros(len(posts), np.float32)
    likeness[openings] = history.subjects.likeness(profile.interests(90), posts.thread[openings])
    same_stage = np.abs(np.log1p(theirs) - np.log1p(activity[profile.member])) < 0.7
    return {
        "peers_3d": log_count(tally.sum(peers * posts.fade(3))),
        "peer_share": np.sqrt(tally.mean(peers, posts.fade(60))),
        "fresh_peers": np.log1p(tally.sum(np.sqrt(just_now[posts.author]) * posts.fade(1))),
        "ties_3d": log_count(tally.sum(ties * posts.fade(3))),
        "tie_share": tally.mean(ties, posts.fade(60)),
        "same_stage_share": tally.mean(same_stage, posts.fade(120), prior=0.3),
        "likeness": np.sqrt(tally.mean(likeness, posts.opens)),
        "fresh_likeness": np.sqrt(tally.max(likeness * posts.fade(3))),
        "posts_since_visit": np.log1p(tally.sum(posts.age < profile.idle)),
    }
