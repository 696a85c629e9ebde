"""Turns scored candidates into the list that is shown: past the gate, and with reasons."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.recommend.history import NOBODY, History
from peerwell.recommend.moment import Moment
from peerwell.recommend.reasons import Reason
from peerwell.recommend.scoring import Question, Task
from peerwell.recommend.tasks import TASKS
from peerwell.records import Suggestion
from peerwell.store.gate import Label, SuggestionGate
from peerwell.text.links import full_link


class Choice(NamedTuple):
    """A candidate that has passed the gate."""

    item: int
    score: float
    label: Label


def admitted(
    question: Question, scores: Floats, gate: SuggestionGate, first: int
) -> Iterator[Choice]:
    """Best first. Past the `first` few, the gate hears only of about as many as are read."""
    task, moment, subject, items, _ = question
    for slots in np.split(np.argsort(-scores, kind="stable"), [first, 2 * first, 4 * first]):
        ids = item_ids(task, moment, items[slots])
        if task == "answerers":
            labels = gate.answerers(moment.history.threads.ids[subject], ids)
        else:
            labels = getattr(gate, task)(ids)
        for slot, id_ in zip(slots, ids, strict=True):
            if id_ in labels:
                yield Choice(int(items[slot]), float(scores[slot]), labels[id_])


def explained(
    task: Task, moment: Moment, subject: int, chosen: list[Choice], gate: SuggestionGate
) -> list[Suggestion]:
    if not chosen:
        return []
    items = np.array([choice.item for choice in chosen], np.int64)
    moment = moment.withholding(gate.withheld_positions())
    reasons = _worded(list(TASKS[task].explain(moment, subject, items)), moment.history, gate)
    return [
        suggestion(id_, score, reason, label, gate)
        for id_, (_, score, label), reason in zip(
            item_ids(task, moment, items), chosen, reasons, strict=True
        )
    ]


def _worded(reasons: list[Reason], history: History, gate: SuggestionGate) -> list[str]:
    cited = {history.groups.ids[group]: group for _, group in reasons if group != NOBODY}
    names = {cited[id_]: label.name for id_, label in gate.nameable_groups(cited).items()}
    return [text.format(group=names.get(group, "a shared group")) for text, group in reasons]


def item_ids(task: Task, moment: Moment, items: Ints) -> list[str]:
    ids = getattr(moment.history, TASKS[task].offers).ids
    return [ids[item] for item in items.tolist()]


def suggestion(
    id_: str, score: float, reason: str, label: Label, gate: SuggestionGate
) -> Suggestion:
    url = full_link(label.url, gate.settings.forum_url)
    return Suggestion(id_, float(score), reason, label.name, url)
