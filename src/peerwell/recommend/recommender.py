"""Answers a request for suggestions: score, then pass the gate, then explain."""

import threading
from datetime import datetime
from itertools import islice

import numpy as np

from peerwell.errors import NotFoundError
from peerwell.recommend.history import DAY, NOBODY, History
from peerwell.recommend.live import LiveHistory
from peerwell.recommend.methods import Methods
from peerwell.recommend.moment import Moment
from peerwell.recommend.reasons import Reason
from peerwell.recommend.scoring import Question, Task
from peerwell.recommend.tasks import TASKS
from peerwell.records import Progress, Suggestion
from peerwell.store.database import Database
from peerwell.store.gate import Gate
from peerwell.store.preferences import load_settings
from peerwell.text.links import full_link


class Recommender:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._live = LiveHistory(database)
        self._methods = Methods(database)
        self._lock = threading.Lock()

    def fit(self, progress: Progress) -> None:
        self._methods.fit(progress)  # slow, so requests are served meanwhile
        with self._lock:
            self._live.current()

    def suggest(
        self, task: Task, subject: str, k: int, now: datetime | None, method: str | None
    ) -> list[Suggestion]:
        with self._lock:
            history = self._live.current()
            moment = _moment(history, now)
            if task != "answerers":
                return self._suggest(
                    task, moment, history.members.find(subject), subject, k, method
                )
            thread = history.threads.find(subject)
            if thread == NOBODY:
                raise NotFoundError(f"There is no thread with the id {subject!r}.")
            opening = int(history.opening_post.values[thread])
            if opening >= moment.seen:
                moment = Moment(history, opening + 1, float(history.posts.day[opening]))
            asker = history.posts.author[opening]
            viewer = None if asker == NOBODY else history.members.ids[asker]
            return self._suggest(task, moment, thread, viewer, k, method)

    def _suggest(
        self,
        task: Task,
        moment: Moment,
        subject: int,
        viewer: str | None,
        k: int,
        method: str | None,
    ) -> list[Suggestion]:
        spec, gate = TASKS[task], Gate(self._database, viewer)
        items, features = spec.describe(moment, subject, max(spec.candidates, 2 * k))
        scores = self._methods.score(method, Question(task, moment, subject, items, features))
        all_ids = getattr(moment.history, spec.offers).ids
        ids = [all_ids[item] for item in items]
        allow = {"threads": gate.threads, "groups": gate.groups, "members": gate.people}
        labels = allow[spec.offers](ids)
        ranked = (slot for slot in np.argsort(-scores, kind="stable") if ids[slot] in labels)
        forum_url = load_settings(self._database).forum_url
        return [
            Suggestion(
                ids[slot],
                float(scores[slot]),
                _wording(spec.explain(moment, subject, int(items[slot])), moment.history, gate),
                labels[ids[slot]].name,
                full_link(labels[ids[slot]].url, forum_url),
            )
            for slot in islice(ranked, k)
        ]


def _moment(history: History, now: datetime | None) -> Moment:
    if now is None:
        return Moment(history, len(history), float(history.posts.day[-1]) if len(history) else 0.0)
    day = now.timestamp() / DAY
    return Moment(history, history.seen_by(day), day)


def _wording(reason: Reason, history: History, gate: Gate) -> str:
    if reason.group == NOBODY:
        return reason.text
    labels = gate.groups([history.groups.ids[reason.group]]).values()
    return reason.text.format(group=next((label.name for label in labels), "a shared group"))
