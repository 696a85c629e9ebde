"""Scores live questions with fitted factors, folding in whatever is new since the fit."""

from dataclasses import replace

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.errors import InputError
from peerwell.recommend.history import NOBODY, History
from peerwell.recommend.moment import Moment, Posts
from peerwell.recommend.scoring import Question
from peerwell.research.factors.config import FactorConfig
from peerwell.research.factors.model import experts, fit_factors, mix
from peerwell.research.factors.relations import (
    MEMBER_GROUP,
    MEMBER_THREAD,
    Activity,
    Counts,
    Relation,
    degrees,
)

_RELATION_OF = {"groups": MEMBER_GROUP, "threads": MEMBER_THREAD, "answerers": MEMBER_THREAD}
_FOLDED_POSTS = 500  # the latest, of each member or thread


class FactorScorer:
    """Gives 0 to a group that is new since the fit, and to all if the data lacks the relation."""

    def __init__(self, method: str, history: History, seen: int) -> None:
        config, seen = FactorConfig(method), min(seen, len(history))
        activity = Activity.of(Moment(history, seen, 0.0).latest(seen))
        self._sizes = activity.sizes()
        self._counts = activity.relations(self._sizes)
        self._models = [fit_factors(self._counts, expert) for expert in experts(config)]
        self._conditionals = [
            {
                kind: [model.problem.conditional(state, kind) for state in model.states]
                for kind in MEMBER_THREAD
                if kind in model.problem.sizes
            }
            for model in self._models
        ]
        posted = activity.count(MEMBER_THREAD, self._sizes)
        # The extra cell answers for NOBODY, and for everything that is new.
        self._degrees = {
            kind: np.append(degrees(posted, side), 0) for side, kind in enumerate(MEMBER_THREAD)
        }

    def __call__(self, question: Question) -> Floats:
        if question.task not in _RELATION_OF:
            raise InputError(f"Factor models rank {', '.join(_RELATION_OF)}, not {question.task}.")
        relation, moment = _RELATION_OF[question.task], question.moment
        if relation not in self._counts or not len(question.items):
            return np.zeros(len(question.items))
        subject, for_thread = np.array([question.subject]), question.task == "answerers"
        members, others = (question.items, subject) if for_thread else (subject, question.items)
        left, known = self._profiles(moment, "member", relation, members, not for_thread)
        if relation == MEMBER_GROUP:
            right = self._group_profiles(others)
        else:
            right, _ = self._profiles(moment, "thread", relation, others, for_thread)
        tables: list[Floats] = [rows @ columns.T for rows, columns in zip(left, right, strict=True)]
        return mix(tables, "member", known).ravel()

    def _group_profiles(self, groups: Ints) -> list[Floats]:
        fitted = (groups != NOBODY) & (groups < self._sizes["group"])
        return [
            model.profiles("group", MEMBER_GROUP, groups * fitted) * fitted[:, None]
            for model in self._models
        ]

    def _profiles(
        self, moment: Moment, kind: str, relation: Relation, ids: Ints, afresh: bool
    ) -> tuple[list[Floats], Ints]:
        """Each expert's profiles, and how many threads or members each of `ids` has."""
        known = self._degrees[kind][np.minimum(ids, self._sizes[kind])]
        # Fitted rows hold what was written in hidden groups, so they are then worked out again.
        folded = (known == 0) | (afresh or moment.hides_posts)
        profiles = [model.profiles(kind, relation, ids * ~folded) for model in self._models]
        if folded.any():
            counts, known[folded] = self._live_counts(moment, kind, ids[folded])
            for rows, model, given in zip(profiles, self._models, self._conditionals, strict=True):
                links = model.problem.encode(counts)
                rows[folded] = model.join([one.solve(links) for one in given[kind]], kind, relation)
        return profiles, known

    def _live_counts(self, moment: Moment, kind: str, ids: Ints) -> tuple[Counts, Ints]:
        """A row for each of `ids` over the partners in the fit, and its number of links."""
        lists = moment.history.written if kind == "member" else moment.history.in_thread
        numbers = [lists.before(int(id_), moment.seen, _FOLDED_POSTS) for id_ in ids]
        posts = Posts(moment, np.concatenate(numbers))
        owners = np.repeat(np.arange(len(ids)), [len(some) for some in numbers])
        activity = Activity.of(posts)
        activity = replace(
            activity, of_post=activity.of_post | {kind: owners[posts.thread != NOBODY]}
        )
        if kind == "member" and moment.hides_posts:
            activity = activity.keep_posts(moment.shown[posts.public.number])
        sizes = self._sizes | {kind: len(ids)}
        counts = {
            name: activity.count((kind, name[1 - name.index(kind)]), sizes)
            for name in self._counts
            if kind in name
        }
        other = MEMBER_THREAD[1 - MEMBER_THREAD.index(kind)]
        return counts, degrees(activity.count((kind, other), sizes), 0)
