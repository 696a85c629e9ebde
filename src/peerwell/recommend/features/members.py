"""How active each of some members is, and when: shared by people and answerers."""

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.recommend.history import NOBODY
from peerwell.recommend.moment import Posts
from peerwell.recommend.totals import HOUR, Features, Tally, Weights, log_count, log_days


def active_members(recent: Posts, amounts: Floats, without: Ints, count: int) -> Ints:
    """The members with the most of `amounts`, which has a value for each recent post."""
    totals = Weights(recent.author, amounts + 1e-20, len(recent.moment.history.members))
    ranked = totals.largest(count + len(without))
    return ranked[~np.isin(ranked, without)][:count]


def member_activity(members: Ints, recent: Posts, tally: Tally) -> Features:
    posts = tally.posts
    month = posts.fade(30)
    replies = posts.partner != NOBODY
    heard = Tally(members, recent, recent.partner)
    return {
        "idle": log_days(tally.idle()),
        "join_idle": log_days(tally.idle(posts.joins)),
        "opening_idle": log_days(tally.idle(posts.opens)),
        "tenure": log_days(recent.moment.tenure(members)),
        "posts_1h": log_count(tally.sum(posts.fade(HOUR))),
        **{f"posts_{d}d": log_count(tally.sum(posts.fade(d))) for d in (1, 4, 30)},
        **{
            f"joins_{d}d": log_count(tally.sum(posts.fade(d) * posts.joins))
            for d in (1, 4, 30, 180)
        },
        **{f"meets_{d}d": log_count(tally.sum(posts.fade(d) * posts.meets)) for d in (1, 7, 30)},
        # By count of posts, which means the same in a busy season and in a quiet one.
        "rank": np.log1p(np.arange(len(members))),
        **{
            f"share_of_{count}": log_count(tally.sum(np.exp2((tally.rows - len(recent)) / count)))
            for count in (100, 1000)
        },
        "opened_30d": log_count(tally.sum(month * posts.opens)),
        "reply_share": tally.mean(replies, month, prior=0.5),
        "first_reply_share": tally.mean(posts.place == 1, month * posts.joins, prior=0.3),
        **{f"heard_{d}d": log_count(heard.sum(heard.posts.fade(d))) for d in (1, 14)},
        **{
            f"sought_{d}d": log_count(heard.sum(heard.posts.fade(d) * heard.posts.meets))
            for d in (2, 30)
        },
        **_rhythm(tally, month),
    }


def _rhythm(tally: Tally, weight: Floats) -> Features:
    """Whether each member tends to be about at this hour and on this day, and how regularly."""
    age = tally.posts.age
    phase = age - np.floor(age)  # 0: at this time of day; 0.9: about two hours after it
    days = np.zeros((len(tally.sum()), 64), bool)
    days[tally.slots, np.minimum(age, 63).astype(np.intp)] = True
    return {
        "this_hour": np.log(tally.mean((phase > 0.9) | (phase < 0.02), weight, prior=0.12)),
        "coming_hours": np.log(tally.mean(phase > 0.67, weight, prior=0.33)),
        "this_weekday": np.log(tally.mean(age - 7 * np.floor(age / 7) > 6, weight, prior=0.14)),
        "days_in_7": np.log1p(days[:, :7].sum(axis=1)),
        "days_in_63": np.log1p(days[:, :63].sum(axis=1)),
    }


def subject_likeness(vector: Floats, posts: Posts) -> Floats:
    """For each post that opens or joins a thread, that thread's cosine with `vector`."""
    history = posts.moment.history
    rows = np.flatnonzero(posts.opens | posts.joins)
    present = np.zeros(len(history.threads), bool)
    present[posts.thread[rows]] = True
    threads = np.flatnonzero(present)
    by_thread = np.zeros(len(present), np.float32)
    by_thread[threads] = history.subjects.likeness(vector, threads)
    likeness = np.zeros(len(posts), np.float32)
    likeness[rows] = by_thread[posts.thread[rows]]
    return likeness


def group_overlap(shares: Weights, posts: Posts) -> Floats:
    """For each post, the total of `shares` over its groups."""
    return np.bincount(posts.filed[0], shares[posts.groups], len(posts)).astype(np.float32)
