"""Answers a request for suggestions: score, then pass the gate, then explain."""

import threading
from datetime import datetime
from functools import partial
from itertools import islice

import numpy as np

from peerwell.arrays import Mask
from peerwell.errors import NotFoundError
from peerwell.recommend.care import (
    critical_mass_lift,
    exposure_discount,
    insiders,
    sensitive_homes,
    without_sensitive,
)
from peerwell.recommend.feedback import seconds
from peerwell.recommend.history import NOBODY, History
from peerwell.recommend.linkage import linked_groups
from peerwell.recommend.live import LiveHistory
from peerwell.recommend.methods import Methods
from peerwell.recommend.moment import Moment
from peerwell.recommend.outlook import Outlook
from peerwell.recommend.questions import open_questions
from peerwell.recommend.reasons import Reason, why_thread
from peerwell.recommend.scoring import Question, Task
from peerwell.recommend.tasks import TASKS
from peerwell.records import Progress, Suggestion
from peerwell.store import access
from peerwell.store.database import DAY, Database
from peerwell.store.feedback import dismissed, recent_impressions
from peerwell.store.gate import Gate, Label, SuggestionGate
from peerwell.store.group_status import groups_with_status
from peerwell.text.links import full_link

_MOST_READ = 2000  # more candidates than this would slow a keen reader's list down


class Recommender:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._live = LiveHistory(database)
        self._methods = Methods(database)
        self._lock = threading.Lock()

    def fit(self, progress: Progress) -> None:
        """Slow, so it reads a history of its own, and requests are served meanwhile."""
        progress("Reading the history", 0, None)
        own = LiveHistory(self._database)
        self._methods.fit(own.current(), own.revision, progress)
        with self._lock:
            if not self._live.revision:
                self._live = own
            self._live.current()

    def suggest(
        self,
        task: Task,
        subject: str,
        k: int,
        now: datetime | None,
        method: str | None,
        staff: bool = False,
    ) -> list[Suggestion]:
        """Only `staff` are told who could answer a thread in a restricted group."""
        with self._lock:
            history, clock = self._live.current(), seconds(now)
            moment = _moment(history, now)
            viewer: str | None = subject
            if task == "answerers":
                number = _thread(history, subject)
                opening = int(history.opening_post.values[number])
                if opening >= moment.seen:
                    moment = Moment(history, opening + 1, float(history.posts.day[opening]))
                asker = history.posts.author[opening]
                viewer = None if asker == NOBODY else history.members.ids[asker]
            else:
                number = history.members.find(subject)
            gate = SuggestionGate(self._database, viewer, moment.day * DAY, clock)
            count = max(TASKS[task].candidates, 2 * k) + self._unwanted(task, viewer)
            closed = gate.closed
            if task == "answerers":  # the list is not for the opener, who may read more
                homes = access.restricted_homes(self._database, subject)
                if homes and not staff:
                    return []
                closed = access.closed_groups(self._database, None) - homes
                count = len(history.members) if homes else count
            question = _question(task, moment, number, count, gate.sensitive, closed)
            return self._answer(question, gate, k, clock, method)

    def _unwanted(self, task: Task, viewer: str | None) -> int:
        """How many places among the candidates may go to what the gate will refuse."""
        read = access.count_read(self._database, viewer) if task == "threads" else 0
        blocked = access.count_blocked(self._database, viewer)
        return len(dismissed(self._database, viewer, task)) + min(read, _MOST_READ) + blocked

    def questions(self, member: str, k: int, now: datetime | None) -> list[Suggestion]:
        with self._lock:
            history, clock = self._live.current(), seconds(now)
            moment, number = _moment(history, now), history.members.find(member)
            gate = SuggestionGate(self._database, member, moment.day * DAY, clock)
            moment = without_sensitive(moment, "threads", number, gate.sensitive, gate.closed)
            found = open_questions(self._database, moment, member, gate, clock)
            return [
                _suggestion(
                    history.threads.ids[thread],
                    score,
                    _wording(why_thread(moment, number, thread), history, gate),
                    label,
                    gate,
                )
                for thread, score, label in islice(found, k)
            ]

    def related_groups(self, thread: str, k: int) -> list[Suggestion]:
        with self._lock:
            history = self._live.current()
            moment, number = _moment(history, None), _thread(history, thread)
            gate = SuggestionGate(self._database, None, moment.day * DAY, seconds(None))
            moment = without_sensitive(moment, "answerers", number, gate.sensitive, gate.closed)
            linked = linked_groups(moment, number, k)
            scores = {history.groups.ids[group]: score for group, score in linked}
        labels = gate.nameable_groups(scores) if Gate(self._database).threads([thread]) else {}
        return [
            _suggestion(id_, score, "Close to what is discussed there", labels[id_], gate)
            for id_, score in scores.items()
            if id_ in labels
        ]

    def _answer(
        self, question: Question, gate: SuggestionGate, k: int, clock: float, method: str | None
    ) -> list[Suggestion]:
        task, moment, subject, items, _ = question
        spec, history = TASKS[task], moment.history
        all_ids = getattr(history, spec.offers).ids
        ids = [all_ids[item] for item in items]
        scores = self._methods.score(method, question)
        if task == "groups":
            scores = scores - exposure_discount(ids, recent_impressions(self._database, clock))
            near = groups_with_status(self._database, "near critical mass", moment.day * DAY)
            scores = scores + critical_mass_lift(question, near)
        if task == "answerers":
            labels = gate.answerers(history.threads.ids[subject], ids)
        else:
            labels = getattr(gate, task)(ids)
        ranked = (slot for slot in np.argsort(-scores, kind="stable") if ids[slot] in labels)
        explain = partial(spec.explain, moment, subject)
        return [
            _suggestion(
                ids[slot],
                scores[slot],
                _wording(explain(int(items[slot])), history, gate),
                labels[ids[slot]],
                gate,
            )
            for slot in islice(ranked, k)
        ]


def _question(
    task: Task, moment: Moment, subject: int, count: int, sensitive: set[str], closed: set[str]
) -> Question:
    discreet = without_sensitive(moment, task, subject, sensitive, closed)
    describe = partial(TASKS[task].describe, discreet, subject)
    if task == "answerers" and (homes := sensitive_homes(moment, subject, sensitive)):
        # Its own members may be far from the community's busiest, so every active one is tried.
        question = Question(task, discreet, subject, *describe(len(moment.history.members)))
        return _narrowed(question, insiders(moment, question.items, homes))
    question = Question(task, discreet, subject, *describe(count))
    if task == "people" and discreet.hidden_groups:  # someone met in a hidden group is not new
        return _narrowed(question, ~np.isin(question.items, Outlook(moment, subject).known_people))
    return question


def _narrowed(question: Question, kept: Mask) -> Question:
    features = {
        name: value[kept] if np.ndim(value) else value for name, value in question.features.items()
    }
    return question._replace(items=question.items[kept], features=features)


def _moment(history: History, now: datetime | None) -> Moment:
    if now is None:
        return Moment(history, len(history), float(history.posts.day[-1]) if len(history) else 0.0)
    day = seconds(now) / DAY
    return Moment(history, history.seen_by(day), day)


def _thread(history: History, thread: str) -> int:
    if (number := history.threads.find(thread)) == NOBODY:
        raise NotFoundError(f"There is no thread with the id {thread!r}.")
    return number


def _suggestion(
    id_: str, score: float, reason: str, label: Label, gate: SuggestionGate
) -> Suggestion:
    url = full_link(label.url, gate.settings.forum_url)
    return Suggestion(id_, float(score), reason, label.name, url)


def _wording(reason: Reason, history: History, gate: SuggestionGate) -> str:
    if reason.group == NOBODY:
        return reason.text
    labels = gate.nameable_groups([history.groups.ids[reason.group]]).values()
    return reason.text.format(group=next((label.name for label in labels), "a shared group"))
