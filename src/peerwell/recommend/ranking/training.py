"""Learns each task's ranker by replaying a community's history."""

from dataclasses import dataclass

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.recommend.history import History
from peerwell.recommend.ranking.listwise import Lists, Ranker, RankerConfig, fit_ranker
from peerwell.recommend.ranking.replay import Case, find_cases, pose
from peerwell.recommend.scoring import Question, Task
from peerwell.recommend.tasks import TASKS
from peerwell.records import Progress
from peerwell.stats.metrics import ndcg

_POSTS_REPLAYED = 60_000
_MOST_CASES = 2000
_FEWEST_CASES = 100
_VALIDATION_SHARE = 0.15
# A list keeps its answers and its likeliest candidates, and a sample that stands for the rest.
_LIKELIEST, _SAMPLED = 32, 16
# Behaviour drifts, and the fixed weights do not drift with it.
_FIXED_SHARE = 0.25


@dataclass(frozen=True)
class Trained:
    ranker: Ranker
    names: tuple[str, ...]  # of its features, in order
    cases: int
    learned_ndcg: float  # on the latest cases, before they were trained on
    recent_ndcg: float

    @property
    def wins(self) -> bool:
        return self.learned_ndcg > self.recent_ndcg

    def score(self, question: Question) -> Floats:
        return _blend(self.ranker, feature_matrix(question), _fixed(question.task, self.names))


def feature_matrix(question: Question) -> Floats:
    matrix = np.empty((len(question.items), len(question.features)), np.float32)
    for column, values in enumerate(question.features.values()):
        matrix[:, column] = values
    return matrix


def train(history: History, task: Task, seen: int, progress: Progress) -> Trained | None:
    """Learn from the first `seen` posts. None if they hold too few cases."""
    cases = _evenly_sampled(find_cases(history, task, max(0, seen - _POSTS_REPLAYED), seen))
    if len(cases) < _FEWEST_CASES:
        return None
    names = tuple(pose(history, task, cases[0]).features)
    fixed, random = _fixed(task, names), np.random.default_rng(0)
    lists = Lists.empty(len(cases), _LIKELIEST + _SAMPLED, len(names))
    cut = round(len(cases) * (1 - _VALIDATION_SHARE))
    held_out = []
    for row, case in enumerate(cases):
        progress(f"Learning to suggest {task}", row, len(cases))
        question = pose(history, task, case)
        matrix, chosen = feature_matrix(question), np.isin(question.items, list(case.truth))
        # Later cases count for more, and one with many answers counts as nDCG would have it.
        weight = (
            1.4 * 4 ** (row / len(cases) - 1) / (1 / np.log2(np.arange(len(case.truth)) + 2)).sum()
        )
        _fill(lists[row : row + 1], matrix, chosen * weight, fixed, random)
        if row >= cut:
            held_out.append((question.items, matrix, case))
    if not lists.chosen[:cut].any():
        return None
    trial = fit_ranker(lists[:cut], fixed, RankerConfig())
    learned, recent = np.mean(
        [
            [
                _ndcg(items, scores, case)
                for scores in (_blend(trial, matrix, fixed), matrix @ fixed)
            ]
            for items, matrix, case in held_out
        ],
        axis=0,
    )
    ranker = fit_ranker(lists, fixed, RankerConfig())
    return Trained(ranker, names, len(cases), float(learned), float(recent))


def top_ten(items: Ints, scores: Floats) -> list[int]:
    return [int(item) for item in items[np.argsort(-scores, kind="stable")[:10]]]


def _ndcg(items: Ints, scores: Floats, case: Case) -> float:
    return ndcg(top_ten(items, scores), dict.fromkeys(case.truth, 1))


def _evenly_sampled(cases: list[Case]) -> list[Case]:
    """An even sample of the latest cases: neighbours are too alike to be worth their cost."""
    cases = cases[-3 * _MOST_CASES :]
    return [
        cases[i] for i in np.linspace(0, len(cases) - 1, min(len(cases), _MOST_CASES), dtype=int)
    ]


def _fixed(task: Task, names: tuple[str, ...]) -> Floats:
    return np.array([TASKS[task].recent_weights.get(name, 0.0) for name in names], np.float32)


def _blend(ranker: Ranker, matrix: Floats, fixed: Floats) -> Floats:
    return (1 - _FIXED_SHARE) * ranker.score(matrix) + _FIXED_SHARE * (matrix @ fixed)


def _fill(
    one: Lists, matrix: Floats, chosen: Floats, fixed: Floats, random: np.random.Generator
) -> None:
    order = np.lexsort((-(matrix @ fixed), chosen == 0))
    others = order[_LIKELIEST:]
    sample = random.permutation(others)[:_SAMPLED]
    kept = np.concatenate([order[:_LIKELIEST], sample])
    one.features[0, : len(kept)], one.chosen[0, : len(kept)] = matrix[kept], chosen[kept]
    one.offsets[0, : len(kept)] = 0.0
    if len(sample):
        one.offsets[0, _LIKELIEST : len(kept)] = np.log(len(others) / len(sample))
