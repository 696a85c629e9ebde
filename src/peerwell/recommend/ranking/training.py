"""Learns each task's ranker by replaying a community's history."""

import math
from dataclasses import dataclass
from statistics import fmean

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
_LATEST_CASES = 6000
_DRAWN_CASES = 800  # of those: neighbours are too alike to be worth their cost
# A case of threads has one answer among very like candidates, so a long history gives more.
_DRAWN_SHARE = {"threads": 1 / 3}
_FEWEST_CASES = 100
_VALIDATION_SHARE = 0.15
_LATEST_WEIGHT, _EARLIEST_WEIGHT = 1.4, 0.35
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
    doubt: float = 0.0  # the standard error of their difference

    @property
    def wins(self) -> bool:
        """A ranker is nearly always the better, so a loss within the doubt does not count."""
        return self.learned_ndcg + self.doubt > self.recent_ndcg

    def score(self, question: Question) -> Floats:
        return _blend(self.ranker, feature_matrix(question), _fixed(question.task, self.names))


def feature_matrix(question: Question) -> Floats:
    columns = np.empty((len(question.features), len(question.items)), np.float32)
    for column, values in enumerate(question.features.values()):
        columns[column] = values
    return columns.T


def train(history: History, task: Task, seen: int, progress: Progress) -> Trained | None:
    """Learn from the first `seen` posts. None if they hold too few cases."""
    cases = find_cases(history, task, max(0, seen - _POSTS_REPLAYED), seen)[-_LATEST_CASES:]
    if len(cases) < _FEWEST_CASES:
        return None
    most = max(_DRAWN_CASES, round(len(cases) * _DRAWN_SHARE.get(task, 0)))
    drawn, weights = draw_cases(len(cases), most)
    cut = int(drawn.searchsorted(round(len(cases) * (1 - _VALIDATION_SHARE))))
    names = tuple(pose(history, task, cases[0]).features)
    fixed, random = _fixed(task, names), np.random.default_rng(0)
    lists = Lists.empty(len(drawn), _LIKELIEST + _SAMPLED, len(names))
    held_out = []
    for row, case in enumerate(cases[number] for number in drawn):
        progress(f"Learning to suggest {task}", row, len(drawn))
        question = pose(history, task, case)
        matrix = feature_matrix(question)
        chosen = (question.items == np.array(list(case.truth))[:, None]).any(axis=0)
        # A case with many answers counts as nDCG would have it.
        ideal = sum(1 / math.log2(place + 2) for place in range(len(case.truth)))
        _fill(lists[row : row + 1], matrix, chosen * (weights[row] / ideal), fixed, random)
        if row >= cut:
            held_out.append((question.items, matrix, case))
    if not lists.chosen[:cut].any():
        return None
    trial = fit_ranker(lists[:cut], fixed, RankerConfig(networks=1))
    learned = [_ndcg(items, _blend(trial, matrix, fixed), case) for items, matrix, case in held_out]
    recent = [_ndcg(items, matrix @ fixed, case) for items, matrix, case in held_out]
    ranker = fit_ranker(lists, fixed, RankerConfig(), like=trial)
    doubt = float(np.subtract(learned, recent).std()) / math.sqrt(len(held_out))
    return Trained(ranker, names, len(drawn), fmean(learned), fmean(recent), doubt)


def draw_cases(count: int, most: int) -> tuple[Ints, Floats]:
    """Which of some cases in order of time to replay, and the weight of each.

    Later cases count for more. Where not all are replayed, they are drawn more often instead.
    """
    worth = np.geomspace(_EARLIEST_WEIGHT, _LATEST_WEIGHT, count)
    if count <= most:
        return np.arange(count), worth
    chance = worth
    for _ in range(10):  # what the certain ones cannot take goes to the others
        chance = np.minimum(chance * most / chance.sum(), 1.0)
    drawn = np.flatnonzero(np.diff(np.floor(np.cumsum(chance) + 0.5), prepend=0.0))
    return drawn, worth[drawn] / chance[drawn] * len(drawn) / count


def top_ten(items: Ints, scores: Floats) -> list[int]:
    best: list[int] = items[(-scores).argsort(kind="stable")[:10]].tolist()
    return best


def _ndcg(items: Ints, scores: Floats, case: Case) -> float:
    return ndcg(top_ten(items, scores), dict.fromkeys(case.truth, 1))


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
