"""Members who could answer a thread."""

import numpy as np

from peerwell.arrays import Ints
from peerwell.recommend.features.members import (
    active_members,
    group_overlap,
    member_activity,
    subject_likeness,
)
from peerwell.recommend.member_profile import MemberProfile
from peerwell.recommend.moment import Moment, Posts
from peerwell.recommend.totals import Features, Tally, Weights, log_count, log_days

_WINDOW = 6000
_EXPERTISE_WINDOW = 40_000  # what someone knows about outlasts how often they visit


def describe_answerers(moment: Moment, thread: int, count: int) -> tuple[Ints, Features]:
    here, recent = moment.in_thread(thread), moment.latest(_WINDOW).public
    asker = MemberProfile(moment, int(here.author[0]))
    amounts = (recent.fade(3) + recent.fade(30)) * np.where(recent.opens, 0.3, 1.0)
    amounts *= 1 + 3 * (asker.ties(30)[recent.author] > 0)
    members = active_members(recent, amounts, here.author, count)
    tally = Tally(members, recent, recent.author)
    return members, {
        **member_activity(members, recent, tally),
        **_expertise(members, here[:1]),
        **_with_asker(members, asker, recent, tally),
        "length": np.log1p(here.length[0]),
        "asks": here.asks[0],
        **asker.habits,
    }


def _expertise(members: Ints, opening: Posts) -> Features:
    history, window = opening.moment.history, opening.moment.latest(_EXPERTISE_WINDOW)
    window = window[np.flatnonzero(window.joins)]
    tally = Tally(members, window, window.author)
    joins = tally.posts
    likeness = subject_likeness(history.subjects.blend(opening.thread, np.ones(1)), joins)
    overlap = group_overlap(Weights(opening.groups, 1.0, len(history.groups)), joins)
    year = joins.fade(365)
    return {
        "all_joins": np.log1p(tally.sum()),
        "like_joins": log_count(tally.sum(likeness * year)),
        "very_like_joins": log_count(10 * tally.sum(likeness**2 * year)),
        "like_joins_7d": log_count(10 * tally.sum(likeness**2 * joins.fade(7))),
        "likeness": np.sqrt(tally.mean(likeness, year)),
        "best_likeness": tally.max(likeness),
        "group_joins": log_count(tally.sum(overlap * year)),
        "group_joins_14d": log_count(tally.sum(overlap * joins.fade(14))),
        "group_share": np.sqrt(tally.mean(overlap, year)),
    }


def _with_asker(members: Ints, asker: MemberProfile, recent: Posts, tally: Tally) -> Features:
    """Past dealings with the asker, and whether each member answers people as new as they are."""
    moment, posts = asker.moment, tally.posts
    history = moment.history
    openings = Posts(moment, history.opening_post.values[posts.thread])
    their_tenure = log_days(np.maximum(moment.tenure(openings.author) - openings.age, 0))
    alike = np.abs(their_tenure - asker.habits["own_tenure"]) < 2.5
    helped = asker.received.public
    weight = posts.fade(60) * posts.joins
    return {
        "tie": np.log1p(asker.ties(180)[members]),
        "fresh_tie": np.log1p(asker.ties(4)[members]),
        "helped_asker": np.log1p(
            Weights(helped.author, helped.fade(30), len(history.members))[members]
        ),
        "company": np.log1p(asker.company(recent, 60)[members]),
        "answers_such_askers": tally.mean(alike, weight, prior=0.4),
        "answers_openers": tally.mean(posts.partner == openings.author, weight, prior=0.5),
        "reply_delay": tally.mean(log_days(posts.day - openings.day), weight, prior=-1.0),
    }
