"""Proposes helpers for the whole waiting list at once: score, share out, pass the gate, explain.

Only the scores are kept between calls. Who waits, who has room and who may be asked are read
each time.
"""

import threading
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cache
from typing import NamedTuple

import numpy as np

from peerwell.browse import Browse
from peerwell.errors import NotFoundError
from peerwell.recommend.answerers import OpenThread, open_thread
from peerwell.recommend.features.answerers import knows_subject
from peerwell.recommend.feedback import seconds
from peerwell.recommend.helping.assignment import Match, assign
from peerwell.recommend.helping.workload import Workload
from peerwell.recommend.history.events import Opening, opening_of
from peerwell.recommend.lists import Choice, explained, item_ids
from peerwell.recommend.live import LiveHistory
from peerwell.recommend.methods import Methods
from peerwell.recommend.moment import Moment, moment_at
from peerwell.recommend.queries import asked_per_thread
from peerwell.recommend.tasks import TASKS
from peerwell.recommend.totals import log_days
from peerwell.records import Suggestion
from peerwell.store import access
from peerwell.store.database import DAY, Database
from peerwell.store.erasure.erasures import last_erasure
from peerwell.store.gate import Gate, SuggestionGate
from peerwell.store.revisions import current_revision

_HELPERS = 3
_GONE_AFTER = 90  # days without a post
_RESCORED = 20  # threads, the stalest, when there are new posts


class _Scored(NamedTuple):
    """A thread's candidates: each member, whether they know the subject, and their score."""

    version: tuple[float, ...]
    opening: Opening
    members: list[tuple[str, bool, float]]


class Proposals:
    def __init__(self, database: Database, live: LiveHistory, methods: Methods) -> None:
        self._database, self._live, self._methods = database, live, methods
        self._lock = threading.Lock()
        self._scored: dict[str, _Scored] = {}
        self._basis: object = None  # when this changes, no score may be kept
        self._version: tuple[float, ...] = ()
        self._reshaped = 0

    def propose(
        self, threads: Iterable[str] | None, now: datetime | None, staff: bool
    ) -> dict[str, list[Suggestion]]:
        """The helpers are shared among all that staff see waiting, whichever are asked for."""
        database, clock = self._database, seconds(now)
        present = moment_at(self._live.current(), now).day * DAY
        gate = SuggestionGate(database, None, present, clock)
        waiting = self._waiting(gate, present)
        named = [threads] if isinstance(threads, str) else waiting if threads is None else threads
        wanted = [id_ for id_ in map(str, named) if id_ in waiting]
        shown = Gate(database, staff=staff).threads(wanted)
        if not shown:
            return {}
        scored = self._scores(Gate(database).answerable(waiting), gate, now)
        workload = Workload(database, gate.settings.requests_per_helper, present, clock)
        everyone = {member for each in scored.values() for member, _, _ in each.members}
        room = {id_: workload.room(id_) for id_ in Gate(database, staff=True).people(everyone)}
        discounts = {member: workload.discount(member) for member in room if room[member]}
        matches = (
            Match(thread, member, knows, waiting[thread], score - discounts[member])
            for thread, each in scored.items()
            for member, knows, score in each.members
            if member in discounts
        )

        @cache
        def gate_of(thread: str) -> SuggestionGate:
            opener, _ = scored[thread].opening
            return SuggestionGate(database, opener, present, clock)

        def askable(match: Match) -> bool:
            """One at a time, since few of a thread's candidates are ever reached."""
            return bool(gate_of(match.thread).answerers(match.thread, [match.member]))

        chosen = assign(matches, room, asked_per_thread(database, scored), _HELPERS, askable)
        return {id_: self._explained(chosen.get(id_, []), now) for id_ in wanted if id_ in shown}

    def _waiting(self, gate: SuggestionGate, present: float) -> dict[str, bool]:
        """Longest wait first: whether each thread is a newcomer's."""
        since = round(present, 3) - gate.settings.waiting_days * DAY
        rows = Browse(self._database).unanswered_threads(since, staff=True)
        return {
            row.thread_id: row.is_from_newcomer(gate.settings.newcomer_days)
            for row in sorted(rows, key=lambda row: (row.created_at, row.thread_id))
        }

    def _scores(
        self, threads: Collection[str], gate: SuggestionGate, now: datetime | None
    ) -> dict[str, _Scored]:
        database, revision = self._database, current_revision(self._database)
        hidden = gate.sensitive | access.closed_groups(database, None)
        basis = gate.sensitive, hidden, last_erasure(database), self._methods.version(), now
        history = self._live.current()
        version = revision.latest, history.meanings.serial, *history.accepted_digest
        with self._lock:
            kept = self._scored if basis == self._basis else {}
            scored = {id_: kept[id_] for id_ in threads if id_ in kept}
            if revision.reshaped != self._reshaped:  # a move or deletion can change who belongs
                scored = {
                    id_: each
                    for id_, each in scored.items()
                    if each.opening == opening_of(database, id_)
                    and not each.opening.groups & hidden
                }
            due = [id_ for id_ in threads if id_ not in scored]
            if version != self._version:
                due += sorted(scored, key=lambda id_: (scored[id_].version, id_))[:_RESCORED]
            for id_ in due:
                if thread := self._open(moment_at(history, now), id_, now):
                    scored[id_] = _Scored(version, thread.opening, self._candidates(thread))
            self._scored, self._basis, self._version = scored, basis, version
            self._reshaped = revision.reshaped
        return scored

    def _candidates(self, thread: OpenThread) -> list[tuple[str, bool, float]]:
        question = thread.question(TASKS["answerers"].candidates)
        question = question.narrowed(question.features["idle"] <= log_days(_GONE_AFTER))
        scores = self._methods.score(None, question)
        return list(
            zip(
                item_ids("answerers", thread.moment, question.items),
                knows_subject(question.features).tolist(),
                (scores - np.logaddexp.reduce(scores)).tolist(),
                strict=True,
            )
        )

    def _explained(self, matches: list[Match], now: datetime | None) -> list[Suggestion]:
        if not matches:
            return []
        id_ = matches[0].thread
        history = self._live.current()
        if not (thread := self._open(moment_at(history, now), id_, now)):
            return []
        labels = thread.gate.answerers(id_, [match.member for match in matches])
        chosen = [
            Choice(history.members.find(match.member), match.score, labels[match.member])
            for match in matches
            if match.member in labels
        ]
        return explained("answerers", thread.moment, thread.number, chosen, thread.gate)

    def _open(self, moment: Moment, id_: str, now: datetime | None) -> OpenThread | None:
        try:
            return open_thread(self._database, moment, id_, seconds(now))
        except NotFoundError:  # it was deleted just now
            return None
