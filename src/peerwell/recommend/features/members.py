"""How active each of some members is, and when: shared by people and answerers."""

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.recommend.history import NOBODY
from peerwell.recommend.moment import Posts
from peerwell.recommend.totals import HOUR, Features, Tally, Weights, log_count, log_days, marked


def active_members(recent: Posts, amounts: Floats, without: Ints, count: int) -> Ints:
    """The members with the most of `amounts`, which has a value for each recent post."""
    totals = Weights(recent.author, amounts + 1e-20, len(recent.moment.history.members))
    return totals.largest(count, without)


def member_activity(members: Ints, recent: Posts, tally: Tally) -> Features:
    posts = tally.posts
    month = posts.fade(30)
    replies = posts.partner != NOBODY
    heard = Tally(members, recent, recent.partner)
    back = (tally.rows - len(recent)).astype(np.float32)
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
            f"share_of_{count}": log_count(tally.sum(np.exp2(back / count)))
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
    day = np.floor(age)
    phase = age - day  # 0: at this time of day; 0.9: about two hours after it
    first = np.ones(len(day), np.bool_)  # of a member's posts on one day
    first[1:] = (day[1:] != day[:-1]) | (tally.slots[1:] != tally.slots[:-1])
    return {
        "this_hour": np.log(tally.mean((phase > 0.9) | (phase < 0.02), weight, prior=0.12)),
        "coming_hours": np.log(tally.mean(phase > 0.67, weight, prior=0.33)),
        "this_weekday": np.log(tally.mean(age - 7 * np.floor(age / 7) > 6, weight, prior=0.14)),
        "days_in_7": np.log1p(tally.sum(first & (day < 7))),
        "days_in_63": np.log1p(tally.sum(first & (day < 63))),
    }


def subject_likeness(posts: Posts, *vectors: Floats) -> Floats:
    """Vectors by threads: the cosines of the threads that `posts` open or join, and otherwise 0."""
    history = posts.moment.history
    firsts = posts.thread.take((posts.opens | posts.joins).nonzero()[0])
    threads = marked(firsts, len(history.threads)).nonzero()[0]
    likeness = np.zeros((len(vectors), len(history.threads) + 1), np.float32)
    for cosines, vector in zip(likeness, vectors, strict=True):
        cosines[threads] = history.subjects.likeness(vector, threads)
    return likeness


def group_overlap(shares: Weights, posts: Posts) -> Floats:
    """For each post, the total of `shares` over its groups."""
    overlap = np.zeros(len(posts), np.float32)
    np.add.at(overlap, posts.filed[0], shares[posts.groups])
    return overlap
