"""The ways of suggesting groups. Rankers and safeguards are the product's own."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np
import polars as pl

from peerwell.arrays import Floats, Ints
from peerwell.recommend.adjustments import critical_mass_lift, exposure_discount
from peerwell.recommend.history import History
from peerwell.recommend.history.events import Event
from peerwell.recommend.lists import item_ids
from peerwell.recommend.methods import default_scores
from peerwell.recommend.moment import Moment
from peerwell.recommend.ranking.training import Trained, train
from peerwell.recommend.scoring import Question
from peerwell.recommend.tasks import TASKS, ask
from peerwell.records import Progress
from peerwell.research.diversity.forum import Forum, Post
from peerwell.research.scorers import PublishedScorers
from peerwell.settings import Settings
from peerwell.store.database import DAY
from peerwell.vitality.events import build_events
from peerwell.vitality.status import assess_groups

NONE, RANKER, DEFAULT = "none", "ranker", "default"
SAFEGUARDS = {
    RANKER: (),
    "ranker+discount": ("discount",),
    "ranker+lift": ("lift",),
    DEFAULT: ("discount", "lift"),
}
POLICIES = (NONE, "popular", "random", "cpmf", *SAFEGUARDS)

_WEEK = 7  # days
_IMPRESSIONS_COUNTED = 1000  # as in a workspace


def train_ranker(posts: Sequence[Post], progress: Progress) -> Trained | None:
    history = History()
    _catch_up(history, posts)
    return train(history, "groups", len(history), progress)


class Suggester:
    """One policy in one simulated forum."""

    def __init__(
        self,
        policy: str,
        forum: Forum,
        ranker: Trained | None,
        settings: Settings,
        random: np.random.Generator,
    ) -> None:
        self._policy, self._forum, self._ranker = policy, forum, ranker
        self._settings, self._random = settings, random
        self._history, self._published = History(), PublishedScorers()
        self._impressions: dict[tuple[int, str], float] = {}  # the day of each, oldest first
        self._near: set[str] = set()
        self._assessed = -np.inf

    def suggest(self, member: int, day: float, length: int) -> Ints:
        groups = self._forum.open_to(member)
        if self._policy == NONE:
            return groups[:0]
        if self._policy == "random":
            return self._random.permutation(groups)[:length]
        if self._policy in SAFEGUARDS:
            return self._ranked(member, day, length)
        groups = _best_first(groups, self._forum.busyness(groups))
        if self._policy == "cpmf":  # it scores all groups alike for a stranger
            question = Question("groups", *self._situation(member, day), groups, {})
            groups = _best_first(groups, self._published.score("cpmf", question))
        return groups[:length]

    def _situation(self, member: int, day: float) -> tuple[Moment, int]:
        """A History numbers its groups in order of founding too."""
        _catch_up(self._history, self._forum.posts)
        moment = Moment(self._history, len(self._history), day)
        return moment, self._history.members.find(str(member))

    def _ranked(self, member: int, day: float, length: int) -> Ints:
        question = ask("groups", *self._situation(member, day), TASKS["groups"].candidates)
        scores = default_scores(self._ranker, question)
        if "discount" in SAFEGUARDS[self._policy]:
            ids = item_ids("groups", question.moment, question.items)
            scores = scores - exposure_discount(ids, self._recent_impressions(day))
        if "lift" in SAFEGUARDS[self._policy]:
            scores = scores + critical_mass_lift(question, self._near_critical_mass(day))
        shown = _best_first(question.items, scores)[:length]
        for group in map(str, shown.tolist()):
            self._impressions.pop((member, group), None)
            self._impressions[member, group] = day
        return shown

    def _recent_impressions(self, day: float) -> Counter[str]:
        latest = islice(reversed(self._impressions.items()), _IMPRESSIONS_COUNTED)
        return Counter(group for (_, group), shown in latest if shown > day - _WEEK)

    def _near_critical_mass(self, day: float) -> set[str]:
        if day - self._assessed >= _WEEK:
            posts = pl.DataFrame(self._forum.posts, Post._fields, orient="row").select(
                pl.col("group", "member").cast(pl.String), at=pl.col("day") * DAY, opens=True
            )
            assessed = assess_groups(build_events(posts), self._settings)
            self._near = {it.group for it in assessed if it.status == "near critical mass"}
            self._assessed = day
        return self._near


def _best_first(groups: Ints, scores: Floats) -> Ints:
    return groups[np.argsort(-scores, kind="stable")]


def _catch_up(history: History, posts: Sequence[Post]) -> None:
    """A simulated post has no words and answers nobody, so each is a thread of its own."""
    start = len(history)
    history.extend(
        Event(number, day * DAY, str(member), str(number), "", str(group), "", 0, False, "")
        for number, (day, member, group) in enumerate(posts[start:], start)
    )
