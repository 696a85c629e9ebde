"""Unanswered threads that a member could answer: finding answerers, from the other side."""

from collections.abc import Iterator

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.browse import Browse
from peerwell.recommend.features.members import group_overlap
from peerwell.recommend.history import NOBODY
from peerwell.recommend.lists import Choice
from peerwell.recommend.member_profile import MemberProfile
from peerwell.recommend.moment import Moment, Posts
from peerwell.store.database import DAY, Database
from peerwell.store.gate import Gate, SuggestionGate

_HALF_LIFE = 365  # what someone knows about lasts
_LIKENESS, _GROUP_SHARE, _AGE = 4.0, 1.0, -0.2


def open_questions(
    database: Database, moment: Moment, member: str, gate: SuggestionGate, clock: float
) -> Iterator[Choice]:
    """Best first. Each may be put before the member, who in turn may be asked to answer it.

    `gate` is the member's own. The asker's gate is consulted only as far as the caller reads.
    """
    history, present = moment.history, moment.day * DAY
    if not Gate(database, staff=True).people([member]):  # nobody at all may ask them
        return
    since = present - gate.settings.waiting_days * DAY
    waiting = Browse(database).unanswered_threads(since, staff=True)
    labels = gate.threads(thread.thread_id for thread in waiting)
    profile = MemberProfile(moment, history.members.find(member))
    threads = np.array([history.threads.find(id_) for id_ in labels], np.int64)
    threads = np.setdiff1d(threads[threads != NOBODY], moment.threads_of(profile.member))
    openings = _openings(moment, threads)
    if not len(openings):
        return
    scores = _scores(profile, openings)
    for slot in np.argsort(-scores, kind="stable"):
        thread, author = int(openings.thread[slot]), openings.author[slot]
        id_, asker = history.threads.ids[thread], None
        if author != NOBODY:
            asker = history.members.ids[author]
        if SuggestionGate(database, asker, present, clock).answerers(id_, [member]):
            yield Choice(thread, float(scores[slot]), labels[id_])


def _openings(moment: Moment, threads: Ints) -> Posts:
    numbers = np.sort(moment.history.opening_post.values[threads])
    return moment.without_hidden(Posts(moment, numbers[numbers < moment.seen]))


def _scores(profile: MemberProfile, openings: Posts) -> Floats:
    subjects = profile.moment.history.subjects
    likeness = subjects.likeness(profile.interests(_HALF_LIFE), openings.thread)
    share = group_overlap(profile.groups(_HALF_LIFE), openings)
    scores: Floats = _LIKENESS * likeness + _GROUP_SHARE * share + _AGE * np.log1p(openings.age)
    return scores
