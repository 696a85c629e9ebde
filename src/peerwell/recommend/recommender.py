"""Answers a request for suggestions: score, then pass the gate, then explain."""

from datetime import datetime
from itertools import islice

import numpy as np

from peerwell.recommend.adjustments import critical_mass_lift, exposure_discount, own_groups
from peerwell.recommend.answerers import find_thread, open_thread
from peerwell.recommend.feedback import seconds
from peerwell.recommend.helping.proposals import Proposals
from peerwell.recommend.helping.workload import Workload
from peerwell.recommend.history import NOBODY, History
from peerwell.recommend.history.cache import save_history
from peerwell.recommend.history.tracking import TrackedHistory
from peerwell.recommend.linkage import linked_groups
from peerwell.recommend.lists import admitted, explained, item_ids, suggestion
from peerwell.recommend.live import LiveHistory
from peerwell.recommend.methods import Methods, Published
from peerwell.recommend.moment import Moment, moment_at
from peerwell.recommend.queries import groups_with_status, recent_impressions
from peerwell.recommend.questions import open_questions
from peerwell.recommend.scoring import Question, Task
from peerwell.recommend.tasks import TASKS, ask
from peerwell.records import Progress, Suggestion
from peerwell.store import access
from peerwell.store.access import dismissed
from peerwell.store.activity import has_member
from peerwell.store.database import DAY, Database
from peerwell.store.gate import Gate, SuggestionGate

_MOST_READ = 2000  # more candidates than this would slow a keen reader's list down


class Recommender:
    def __init__(self, database: Database, published: Published) -> None:
        self._database = database
        self._live = LiveHistory(database)
        self._methods = Methods(database, published)
        self.proposals = Proposals(database, self._live, self._methods)

    def close(self) -> None:
        self._live.close()

    def fit(self, progress: Progress) -> None:
        """Slow, so it reads a history of its own, and requests go on."""
        progress("Reading the history", 0, None)
        own = TrackedHistory.read(self._database)
        save_history(self._database, own)
        self._methods.fit(own.history, own.revision, progress)
        self._live.offer(own)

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
        history = self._live.current()
        moment, clock = moment_at(history, now), seconds(now)
        if task == "answerers":
            return self._answerers(moment, subject, k, clock, method, staff)
        gate = SuggestionGate(self._database, subject, moment.day * DAY, clock)
        member = self._member(history, subject)
        within = own_groups(moment, member, gate.sensitive) if task == "threads" else set()
        moment = moment.hiding((gate.sensitive - within) | gate.closed)
        question = ask(task, moment, member, self._candidates(task, subject, k))
        if task == "people" and moment.hides_posts:  # someone met out of sight is not new
            question = question.narrowed(~np.isin(question.items, moment.partners_of(member)))
        return self._answer(question, gate, k, clock, method)

    def _answerers(
        self, moment: Moment, id_: str, k: int, clock: float, method: str | None, staff: bool
    ) -> list[Suggestion]:
        thread = open_thread(self._database, moment, id_, clock)
        if thread.restricted and not staff:
            return []
        question = thread.question(self._candidates("answerers", thread.opening.author, k))
        return self._answer(question, thread.gate, k, clock, method)

    def _member(self, history: History, id_: str) -> int:
        """The history may still number a member who is gone."""
        return history.members.find(id_) if has_member(self._database, id_) else NOBODY

    def _candidates(self, task: Task, viewer: str | None, k: int) -> int:
        """How many to score, with places to spare for what the gate will refuse."""
        read = access.count_read(self._database, viewer) if task == "threads" else 0
        blocked = access.count_blocked(self._database, viewer)
        unwanted = len(dismissed(self._database, viewer, task)) + min(read, _MOST_READ) + blocked
        return max(TASKS[task].candidates, 2 * k) + unwanted

    def questions(self, member: str, k: int, now: datetime | None) -> list[Suggestion]:
        history = self._live.current()
        moment, clock = moment_at(history, now), seconds(now)
        number = self._member(history, member)
        gate = SuggestionGate(self._database, member, moment.day * DAY, clock)
        within = own_groups(moment, number, gate.sensitive)
        moment = moment.hiding((gate.sensitive - within) | gate.closed)
        found = open_questions(self._database, moment, member, gate, clock)
        return explained("threads", moment, number, list(islice(found, k)), gate)

    def related_groups(self, thread: str, k: int) -> list[Suggestion]:
        history = self._live.current()
        moment = moment_at(history, None)
        number, opening = find_thread(self._database, history, thread)
        gate = SuggestionGate(self._database, None, moment.day * DAY, seconds(None))
        moment = moment.hiding((gate.sensitive - opening.groups) | gate.closed)
        linked = linked_groups(moment, number, k)
        scores = {history.groups.ids[group]: score for group, score in linked}
        labels = gate.nameable_groups(scores) if Gate(self._database).threads([thread]) else {}
        return [
            suggestion(id_, score, "Close to what is discussed there", labels[id_], gate)
            for id_, score in scores.items()
            if id_ in labels
        ]

    def _answer(
        self, question: Question, gate: SuggestionGate, k: int, clock: float, method: str | None
    ) -> list[Suggestion]:
        task, moment, subject, items, _ = question
        scores = self._methods.score(method, question)
        if task == "groups":
            impressions = recent_impressions(self._database, clock)
            scores = scores - exposure_discount(item_ids(task, moment, items), impressions)
            near = groups_with_status(self._database, "near critical mass", moment.day * DAY)
            scores = scores + critical_mass_lift(question, near)
        elif task == "answerers":
            cap, ids = gate.settings.requests_per_helper, item_ids(task, moment, items)
            workload = Workload(self._database, cap, moment.day * DAY, clock)
            free = np.array([workload.room(id_) > 0 for id_ in ids], np.bool_)
            scores = (scores - [workload.discount(id_) for id_ in ids])[free]
            question = question.narrowed(free)
        chosen = list(islice(admitted(question, scores, gate, 2 * k), k))
        return explained(task, moment, subject, chosen, gate)
