"""Figures 6 and 7 of Yin et al. (2015): a model of agreed posts meets those that split labellers.

It learns from a few issues, and is tested on up to 100 other posts of every issue: without the
conflicts, with all of them positive, with all negative, and as a third labeller settled them.
"""

from dataclasses import dataclass

import numpy as np

from peerwell.arrays import Ints
from peerwell.labelling.resolution import RESOLUTIONS
from peerwell.mentions.measures import RECALLS, auprc, precisions
from peerwell.mentions.training import FEWEST_LABELS
from peerwell.records import Progress
from peerwell.research.carry_over.labels import GOLD, TIE_BREAK
from peerwell.research.carry_over.pool import (
    Pool,
    curve_sizes,
    draw,
    held_out,
    over_resamples,
    resample,
)
from peerwell.stats.metrics import Estimate

_TESTED_PER_ISSUE = 100
_AT_RECALL = int(np.abs(RECALLS - 0.4).argmin())


@dataclass(frozen=True)
class LabelSet:
    resolution: str
    posts: int
    guessing: float  # the share of positives, which alone moves AUPRC between the sets
    auprc: Estimate
    deviation: float  # over the splits
    precision: Estimate  # at a recall of 0.4
    precisions: list[float]  # at each of RECALLS
    learning_curve: dict[int, Estimate]  # AUPRC by training size


@dataclass(frozen=True)
class Conflicts:
    trained_on: list[str]
    training_size: int
    conflicts: int  # among the tested posts
    settled: int  # of those
    positive_by_model: float | None  # the share of the settled conflicts
    positive_by_labeller: float | None
    sets: list[LabelSet]


def evaluate_conflicts(
    pool: Pool, teachers: dict[str, Ints], splits: int, rng: np.random.Generator, progress: Progress
) -> Conflicts | None:
    """None if no tested post is a conflict, or too few are agreed."""
    tested, gold = _set_aside(pool, teachers), pool.labels[GOLD]
    disputed = tested[~pool.held[GOLD][tested]]
    tests = {name: pool.within(name, tested) for name in RESOLUTIONS}
    if not (teachers and len(disputed)):
        return None
    agreed = np.setdiff1d(np.concatenate(list(teachers.values())), tested)
    if (
        min(np.bincount(gold[part], minlength=2).min() for part in (agreed, tests[GOLD]))
        < FEWEST_LABELS
    ):
        return None
    sizes, settled = curve_sizes(len(agreed) - held_out(agreed)), pool.within(TIE_BREAK, disputed)
    areas = {name: np.zeros((len(sizes), splits, 2)) for name in tests}
    curves = {name: np.zeros((splits, 2, len(RECALLS))) for name in tests}
    called = 0
    for split in range(splits):
        progress("Testing on conflicts", split, splits)
        scored = [pool.scores(draw(agreed, size, gold, rng), GOLD) for size in sizes]
        called += int((scored[-1][settled] > 0).sum())
        for name, places in tests.items():
            for side, test in enumerate([places, resample(places, pool.labels[name], rng)]):
                truth = pool.labels[name][test]
                areas[name][:, split, side] = [auprc(truth, each[test]) for each in scored]
                curves[name][split, side] = precisions(truth, scored[-1][test])
    sets = [
        LabelSet(
            name,
            len(places),
            float(pool.labels[name][places].mean()),
            over_resamples(areas[name][-1]),
            float(areas[name][-1, :, 0].std(ddof=1)),
            over_resamples(curves[name][:, :, _AT_RECALL]),
            curves[name][:, 0].mean(axis=0).tolist(),
            dict(zip(sizes, map(over_resamples, areas[name]), strict=True)),
        )
        for name, places in tests.items()
    ]
    by_model = called / splits / len(settled) if len(settled) else None
    by_labeller = float(pool.labels[TIE_BREAK][settled].mean()) if len(settled) else None
    counts = sizes[-1], len(disputed), len(settled)
    return Conflicts(list(teachers), *counts, by_model, by_labeller, sets)


def _set_aside(pool: Pool, teachers: dict[str, Ints]) -> Ints:
    """An issue that is learnt from gives at most a fifth of its posts."""
    return np.concatenate(
        [
            places[: held_out(places) if issue in teachers else None][:_TESTED_PER_ISSUE]
            for issue, places in pool.places.items()
        ]
    )
