"""Members who could answer a thread."""

from typing import NamedTuple

import numpy as np

from peerwell.arrays import Floats, Ints, Mask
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
    Features,
    Tally,
    Weights,
    log_count,
    log_days,
    marked,
    most_recent,
)

_WINDOW = 6000
_EXPERTISE_WINDOW = 40_000  # what someone knows about outlasts how often they visit
SAME_SUBJECT = 0.3  # in likeness or closeness: most of a title's telling words, or a rewording
_EXPERTS = 20  # considered besides the most active
# No export says when an answer was accepted, so a replay must not know of it at once.
_ACCEPTED_AFTER = 3


class _Past(NamedTuple):
    """Earlier posts, and how near each thread is to the one in hand."""

    posts: Posts
    likeness: Floats  # by thread: in words
    closeness: Floats  # by thread: in meaning


def describe_answerers(moment: Moment, thread: int, count: int) -> tuple[Ints, Features]:
    here, recent = moment.in_thread(thread), moment.latest(_WINDOW).public
    asker, past = MemberProfile(moment, int(here.author[0])), _past(moment, thread)
    amounts = (recent.fade(3) + recent.fade(30)) * np.where(recent.opens, 0.3, 1.0)
    amounts *= 1 + 3 * (asker.ties(30)[recent.author] > 0)
    members = active_members(recent, amounts, here.author, count)
    same = np.maximum(past.likeness, past.closeness) >= SAME_SUBJECT
    experts = past.posts.author[same.take(past.posts.thread) & past.posts.joins]
    experts = experts[marked(recent.author, len(moment.history.members))[experts]]
    members = np.append(members, most_recent(experts, np.append(members, here.author), _EXPERTS))
    return members, _features(members, here, asker, recent, past)


def _features(
    members: Ints, here: Posts, asker: MemberProfile, recent: Posts, past: _Past
) -> Features:
    tally = Tally(members, recent, recent.author)
    groups = Weights(here[:1].groups, 1.0, len(here.moment.history.groups))
    return {
        **member_activity(members, recent, tally),
        **_expertise(members, past, group_overlap(groups, past.posts)),
        **_with_asker(members, asker, recent, tally),
        "length": np.log1p(here.length[0]),
        "asks": here.asks[0],
        **asker.habits,
    }


def knows_subject(features: Features) -> Mask:
    """Which candidates have replied in a thread on this very subject."""
    known: Mask = np.maximum(features["best_likeness"], features["best_closeness"]) >= SAME_SUBJECT
    return known


def _past(moment: Moment, thread: int) -> _Past:
    history, posts = moment.history, moment.latest(_EXPERTISE_WINDOW)
    [likeness] = subject_likeness(posts, history.subjects.blend(np.array([thread]), np.ones(1)))
    opened = history.opening_post.values.searchsorted(moment.seen)
    closeness = np.zeros_like(likeness)
    closeness[:opened] = history.meanings.closeness(thread, likeness[:opened])
    return _Past(posts, likeness, closeness)


def _expertise(members: Ints, past: _Past, overlap: Floats) -> Features:
    """`overlap` is the number of groups that each past post shares with the thread."""
    firsts = (past.posts.opens | past.posts.joins).nonzero()[0]
    tally = Tally(members, past.posts[firsts], past.posts.author.take(firsts))
    posts, overlap = tally.posts, overlap.take(firsts.take(tally.rows))
    joins = posts.joins.astype(np.float32)
    likeness, closeness = past.likeness.take(posts.thread), past.closeness.take(posts.thread)
    year, opened = posts.fade(365) * joins, posts.fade(365) * posts.opens
    accepted = year * _was_accepted(posts)
    return {
        "all_joins": np.log1p(tally.sum(joins)),
        "like_joins": log_count(tally.sum(likeness * year)),
        "very_like_joins": log_count(10 * tally.sum(likeness**2 * year)),
        "like_joins_7d": log_count(10 * tally.sum(likeness**2 * posts.fade(7) * joins)),
        "likeness": np.sqrt(tally.mean(likeness, year)),
        "best_likeness": tally.max(likeness * joins),
        "very_close_joins": log_count(10 * tally.sum(closeness**2 * year)),
        "closeness": np.sqrt(tally.mean(closeness, year)),
        "best_closeness": tally.max(closeness * joins),
        "accepted": np.log1p(tally.sum(accepted)),
        "close_accepted": np.log1p(10 * tally.sum(accepted * closeness)),
        "group_joins": log_count(tally.sum(overlap * year)),
        "group_joins_14d": log_count(tally.sum(overlap * posts.fade(14) * joins)),
        "group_share": np.sqrt(tally.mean(overlap, year)),
        # Peers answer from their own experience, so what they have asked about counts too.
        "close_openings": log_count(10 * tally.sum(closeness**2 * opened)),
        "group_openings": log_count(tally.sum(overlap * opened)),
        "group_idle": log_days(tally.idle(overlap > 0)),
    }


def _was_accepted(joins: Posts) -> Mask:
    """Whether any post by the same member in the same thread is its accepted answer."""
    moment, numbers = joins.moment, joins.moment.history.accepted
    accepted = moment.without_hidden(Posts(moment, numbers[numbers < moment.seen])).public
    accepted = accepted[accepted.age >= _ACCEPTED_AFTER]
    answerer = np.full(len(moment.history.threads), NOBODY, np.int32)
    answerer[accepted.thread] = accepted.author
    won: Mask = answerer.take(joins.thread) == joins.author
    return won


def _with_asker(members: Ints, asker: MemberProfile, recent: Posts, tally: Tally) -> Features:
    """Past dealings with the asker, and whether each member answers people as new as they are."""
    moment, posts = asker.moment, tally.posts
    history = moment.history
    openings = Posts(moment, history.opening_post.values.take(posts.thread))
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
