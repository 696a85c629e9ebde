"""Replays the latest stretch of a community's history, beside the lists that its forum shows."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from peerwell.errors import InputError
from peerwell.recommend.history import History
from peerwell.recommend.live import read_history
from peerwell.recommend.methods import METHODS, Published, default_scores, fixed_scores
from peerwell.recommend.ranking.replay import Case, find_cases, pose
from peerwell.recommend.ranking.training import top_ten, train
from peerwell.recommend.scoring import Scorer, Task
from peerwell.recommend.tasks import TASKS
from peerwell.records import Progress
from peerwell.stats.metrics import Estimate, mean_estimate, ndcg
from peerwell.store.database import Database

FORUM_LISTS = ("latest", "most-active")
_LONGEST_TEST = 15_000  # posts
_MOST_QUESTIONS, _FEWEST_QUESTIONS = 600, 30


@dataclass(frozen=True)
class MethodResult:
    method: str
    ndcg: Estimate
    hit_rate: Estimate  # how often the top ten held an answer
    gain: Estimate  # in nDCG, question by question, over the better of the forum's lists
    spread: float  # the share of top-three slots that go beyond the five most suggested
    coverage: int  # different items in the top ten


@dataclass(frozen=True)
class TaskResult:
    task: Task
    questions: int
    rows: list[MethodResult]
    note: str


def evaluate_recommenders(
    database: Database, published: Published, methods: Sequence[str], progress: Progress
) -> list[TaskResult]:
    """Fit on all but the last fifth of the posts, then ask questions along that fifth."""
    known = {task: METHODS + (published.names(task) if methods else ()) for task in TASKS}
    if unknown := set(methods) - (names := set().union(*known.values())):
        raise InputError(
            f"There is no method {min(unknown)!r}. Choose from: {', '.join(sorted(names))}."
        )
    progress("Reading the history", 0, None)
    history = read_history(database)
    split = len(history) - min(len(history) // 5, _LONGEST_TEST)
    fit = cache(partial(published.fit, history=history, seen=split))
    asked = {task: [name for name in methods if name in known[task]] for task in TASKS}
    return [_evaluate(history, task, split, asked[task], fit, progress) for task in TASKS]


def _evaluate(
    history: History,
    task: Task,
    split: int,
    methods: Sequence[str],
    fit_published: Callable[[str], Scorer],
    progress: Progress,
) -> TaskResult:
    cases = find_cases(history, task, split, len(history))
    if len(cases) < _FEWEST_QUESTIONS:
        note = f"The last fifth of the posts has {len(cases)} cases. It takes {_FEWEST_QUESTIONS}."
        return TaskResult(task, len(cases), [], note)
    cases = random.Random(0).sample(cases, min(len(cases), _MOST_QUESTIONS))
    trained = train(history, task, split, progress)
    scorers: dict[str, Scorer] = {"peerwell": partial(default_scores, trained)}
    for name in (*FORUM_LISTS, *methods):
        if name in ("recent", *FORUM_LISTS):
            scorers[name] = partial(fixed_scores, name)
        elif name != "learned":
            progress(f"Fitting {name}", 0, None)
            scorers[name] = fit_published(name)
        elif trained:
            scorers[name] = partial(default_scores, trained, insist=True)
    lists: dict[str, list[list[int]]] = {name: [] for name in scorers}
    for done, case in enumerate(cases):
        progress(f"Replaying {task}", done, len(cases))
        question = pose(history, task, case)
        for name, scorer in scorers.items():
            lists[name].append(
                top_ten(question.items, scorer(question)) if len(question.items) else []
            )
    note = (
        ""
        if trained and trained.wins
        else "No learned ranker won here, so Peerwell used its fixed weights."
    )
    return TaskResult(task, len(cases), _summarise(lists, cases), note)


def _summarise(lists: dict[str, list[list[int]]], cases: list[Case]) -> list[MethodResult]:
    gains = [dict.fromkeys(case.truth, 1.0) for case in cases]
    scores = {name: np.array(list(map(ndcg, ranked, gains))) for name, ranked in lists.items()}
    forum = max((scores[name] for name in FORUM_LISTS), key=np.mean)
    return [
        MethodResult(
            name,
            mean_estimate(scores[name]),
            mean_estimate(scores[name] > 0),
            mean_estimate(scores[name] - forum),
            _spread(ranked),
            len({item for items in ranked for item in items}),
        )
        for name, ranked in lists.items()
    ]


def _spread(lists: list[list[int]]) -> float:
    slots = Counter(item for items in lists for item in items[:3])
    return 1 - sum(count for _, count in slots.most_common(5)) / slots.total() if slots else 0.0
