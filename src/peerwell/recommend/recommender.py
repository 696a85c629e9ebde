"""Answers a request for suggestions: score, then pass the gate, then explain."""

import threading
from datetime import datetime
from itertools import islice

import numpy as np

from peerwell.errors import NotFoundError
from peerwell.recommend.history import DAY, NOBODY, History
from peerwell.recommend.live import LiveHistory
from peerwell.recommend.moment import Moment
from peerwell.recommend.reasons import Reason
from peerwell.recommend.scoring import Task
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
        self._lock = threading.Lock()

    def fit(self, progress: Progress) -> None:
        progress("Reading the history", 0, None)
        with self._lock:
            self._live.current()

    def suggest(self, task: Task, subject: str, k: int, now: datetime | None) -> list[Suggestion]:
        with self._lock:
            history = self._live.current()
            moment = _moment(history, now)
            if task != "answerers":
                return self._suggest(task, moment, history.members.find(subject), subject, k)
            thread = history.threads.find(subject)
            if thread == NOBODY:
                raise NotFoundError(f"There is no thread with the id {subject!r}.")
            opening = int(history.opening_post.values[thread])
            if opening >= moment.seen:
                moment = Moment(history, opening + 1, float(history.posts.day[opening]))
            asker = history.posts.author[opening]
            viewer = None if asker == NOBODY else history.members.ids[asker]
            return self._suggest(task, moment, thread, viewer, k)

    def _suggest(
        self, task: Task, moment: Moment, subject: int, viewer: str | None, k: int
    ) -> list[Suggestion]:
        spec, gate = TASKS[task], Gate(self._database, viewer)
        items, features = spec.describe(moment, subject, max(spec.candidates, 2 * k))
        scores = sum(weight * features[name] for name, weight in spec.recent_weights.items())
        all_ids = getattr(moment.history, spec.offers).ids
        ids = [all_ids[item] for item in items]
        allow = {"threads": gate.threads, "groups": gate.groups, "members": gate.people}
        labels = allow[spec.offers](ids)
        ranked = (
            slot for slot in np.argsort(-np.asarray(scores), kind="stable") if ids[slot] in labels
        )
        forum_url = load_settings(self._database).forum_url
        return [
            Suggestion(
                ids[slot],
                float(np.asarray(scores)[slot]),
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
