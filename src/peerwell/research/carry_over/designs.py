"""The four designs of Yin et al. (2015): their Tables 4 and 5.

Every split keeps a fifth of each issue's posts for testing, with its share of positives. Then, for
each tested issue, models learn from the same number of the remaining posts:

    HOC-1  that issue           HEC-1  one other issue
    HOC-N  all issues           HEC-N  all the other issues

HOC-N+ learns from the posts of all the HOC-1 models together, so it alone has more.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy import stats

from peerwell.arrays import Floats, Ints, Mask
from peerwell.errors import InputError
from peerwell.mentions.measures import RECALLS, auprc, precisions
from peerwell.mentions.training import FEWEST_LABELS
from peerwell.records import Progress
from peerwell.research.carry_over.pool import Pool, curve_sizes, draw, held_out, over_splits
from peerwell.stats.metrics import Estimate

DESIGNS = ("HOC-1", "HOC-N", "HOC-N+", "HEC-1", "HEC-N")


class Cell(NamedTuple):
    design: str
    trained_on: str
    tested_on: str


@dataclass(frozen=True)
class Result:
    design: str
    trained_on: str
    tested_on: str
    auprc: Estimate
    deviation: float  # over the splits
    gain: Estimate | None  # over HOC-1
    test: str | None  # the paper's, against HOC-1: "t" or "KS"
    p: float | None


@dataclass(frozen=True)
class Evaluation:
    recipe: str
    splits: int
    training_size: int
    base_rates: dict[str, float]  # what guessing scores, by issue
    left_out: list[str]  # issues with too few labels
    results: list[Result]
    recalls: list[float]
    precisions: dict[str, list[float]]  # by design, at each recall: the mean over issues and splits
    learning_curve: dict[int, Estimate]  # HOC-N's mean AUPRC over issues, by training size


def evaluate_designs(
    pool: Pool, resolution: str, splits: int, rng: np.random.Generator, progress: Progress
) -> Evaluation:
    groups, labels = pool.learnable(resolution), pool.labels[resolution]
    if len(groups) < 2:
        raise InputError(
            f"The designs need an issue column, and two issues that each have {FEWEST_LABELS} "
            f"personal mentions and {FEWEST_LABELS} other posts. These labels have {len(groups)}."
        )
    areas: dict[Cell, list[float]] = defaultdict(list)
    curves: dict[str, list[Floats]] = defaultdict(list)
    learning: dict[int, list[float]] = defaultdict(list)
    size = min(len(places) - held_out(places) for places in groups.values())

    for done in range(splits):
        progress("Training and testing", done, splits)
        tests = {name: draw(each, held_out(each), labels, rng) for name, each in groups.items()}
        trains = {
            name: draw(np.setdiff1d(each, tests[name]), size, labels, rng)
            for name, each in groups.items()
        }
        for training, cells in _trainings(trains, size, labels, rng):
            scored = pool.scores(training, resolution)
            for cell in cells:
                tested = tests[cell.tested_on]
                areas[cell].append(auprc(labels[tested], scored[tested]))
                curves[cell.design].append(precisions(labels[tested], scored[tested]))
        pooled = np.concatenate(list(trains.values()))
        for posts in curve_sizes(len(pooled)):
            scored = pool.scores(draw(pooled, posts, labels, rng), resolution)
            learning[posts].append(fmean(auprc(labels[t], scored[t]) for t in tests.values()))
    ordered = sorted(areas, key=lambda cell: (cell.tested_on, DESIGNS.index(cell.design)))
    return Evaluation(
        recipe=pool.recipe.name,
        splits=splits,
        training_size=size,
        base_rates={name: float(labels[places].mean()) for name, places in groups.items()},
        left_out=[issue for issue in pool.places if issue not in groups],
        results=[_result(cell, areas) for cell in ordered],
        recalls=RECALLS.tolist(),
        precisions={name: np.mean(curves[name], 0).tolist() for name in DESIGNS if name in curves},
        learning_curve={posts: over_splits(learning[posts]) for posts in sorted(learning)},
    )


def _trainings(
    trains: dict[str, Ints], size: int, labels: Mask, rng: np.random.Generator
) -> Iterator[tuple[Ints, list[Cell]]]:
    """Each training set of one split, and the cells that its model fills."""
    pooled = np.concatenate(list(trains.values()))
    yield draw(pooled, size, labels, rng), [Cell("HOC-N", "all", issue) for issue in trains]
    yield pooled, [Cell("HOC-N+", "all", issue) for issue in trains]
    for issue, own in trains.items():
        yield own, [Cell("HOC-1" if to == issue else "HEC-1", issue, to) for to in trains]
        if len(trains) > 2:
            others = draw(np.setdiff1d(pooled, own), size, labels, rng)
            yield others, [Cell("HEC-N", "the others", issue)]


def _result(cell: Cell, areas: dict[Cell, list[float]]) -> Result:
    ours, own = areas[cell], areas[Cell("HOC-1", cell.tested_on, cell.tested_on)]
    figures = over_splits(ours), float(np.std(ours, ddof=1))
    if cell.design == "HOC-1":
        return Result(*cell, *figures, None, None, None)
    return Result(
        *cell, *figures, over_splits(np.subtract(ours, own).tolist(), least=-1), *compare(ours, own)
    )


def compare(first: Sequence[float], second: Sequence[float]) -> tuple[str, float]:
    """The paper's rule: a t test if both look normal (by Shapiro-Wilk), or else a KS test."""
    if all(np.ptp(each) > 1e-9 and stats.shapiro(each).pvalue > 0.05 for each in (first, second)):
        return "t", float(stats.ttest_ind(first, second, equal_var=False).pvalue)
    return "KS", float(stats.ks_2samp(first, second, method="asymp").pvalue)
