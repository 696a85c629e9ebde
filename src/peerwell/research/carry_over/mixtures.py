"""Figure 5 of Yin et al. (2015): is a mixture of issues a better teacher than one?

Every combination of a few issues teaches a model, each with the same number of agreed posts. All
are tested on the agreed posts of the other issues, pooled in the shares that the labels have.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from peerwell.arrays import Ints
from peerwell.errors import InputError
from peerwell.mentions.corpus import issue_named
from peerwell.mentions.measures import auprc
from peerwell.mentions.training import FEWEST_LABELS
from peerwell.records import Progress
from peerwell.research.carry_over.labels import GOLD
from peerwell.research.carry_over.pool import Pool, draw, held_out, over_resamples, resample
from peerwell.stats.metrics import Estimate

MOST_TEACHERS = 6  # 63 combinations
_PAPERS_ISSUES = "cancer", "depression", "hypertension", "leukemia"


@dataclass(frozen=True)
class Mixture:
    issues: int
    trained_on: str
    auprc: Estimate
    deviation: float  # over the splits
    gain: Estimate | None  # over the mean of the single issues


@dataclass(frozen=True)
class Mixtures:
    training_size: int
    tested_on: list[str]
    tested: int  # posts
    guessing: float
    each: list[Mixture]
    means: list[Mixture]  # of the combinations of each size


def choose_teachers(pool: Pool, named: Sequence[str]) -> dict[str, Ints]:
    """Each one's agreed posts. Unless named: the paper's four, or else those with most posts."""
    groups = pool.learnable(GOLD)
    if not named:
        favoured = list(map(issue_named, _PAPERS_ISSUES))
        ranked = sorted(groups, key=lambda it: (it not in favoured, -pool.totals[it]))
        count = min(len(favoured), max(len(groups) - 1, 2))
        return {issue: groups[issue] for issue in sorted(ranked[:count])}
    names = [named] if isinstance(named, str) else named
    issues = sorted({name if name in groups else issue_named(name) or name for name in names})
    if lacking := [issue for issue in issues if issue not in groups]:
        raise InputError(
            f"There are too few agreed labels to learn from {lacking[0]!r}. "
            f"Choose from: {', '.join(groups) or 'none'}."
        )
    if not 2 <= len(issues) <= MOST_TEACHERS:
        raise InputError(f"Name 2 to {MOST_TEACHERS} issues to learn from (--learn-from).")
    return {issue: groups[issue] for issue in issues}


def evaluate_mixtures(
    pool: Pool, teachers: dict[str, Ints], splits: int, rng: np.random.Generator, progress: Progress
) -> Mixtures | None:
    """None if the other issues have too few posts to test on."""
    labels, others = pool.labels[GOLD], [issue for issue in pool.places if issue not in teachers]
    tested = _in_proportion(pool, others)
    if len(teachers) < 2 or min(labels[tested].sum(), (~labels[tested]).sum()) < FEWEST_LABELS:
        return None
    size = min(len(places) - held_out(places) for places in teachers.values())
    mixes = [mix for n in range(len(teachers)) for mix in combinations(teachers, n + 1)]
    areas = np.zeros((len(mixes), splits, 2))
    for split in range(splits):
        progress("Mixing issues", split, splits)
        tests = tested, resample(tested, labels, rng)
        for place, mix in enumerate(mixes):
            union = np.concatenate([teachers[issue] for issue in mix])
            scored = pool.scores(draw(union, size, labels, rng), GOLD)
            areas[place, split] = [auprc(labels[test], scored[test]) for test in tests]
    counts = np.array(list(map(len, mixes)))
    singles = areas[counts == 1].mean(axis=0)

    def figures(name: str, chosen: Ints) -> Mixture:
        issues, own = int(counts[chosen[0]]), areas[chosen].mean(axis=0)
        gain = over_resamples(own - singles, least=-1) if issues > 1 else None
        return Mixture(issues, name, over_resamples(own), float(own[:, 0].std(ddof=1)), gain)

    return Mixtures(
        size,
        others,
        len(tested),
        float(labels[tested].mean()),
        [figures(" + ".join(mix), np.array([place])) for place, mix in enumerate(mixes)],
        [figures(f"any {n}", np.flatnonzero(counts == n)) for n in np.unique(counts)],
    )


def _in_proportion(pool: Pool, issues: list[str]) -> Ints:
    """As many posts as can be had without flattening the commonest issue's share."""
    share = min((len(pool.places[issue]) / pool.totals[issue] for issue in issues), default=0)
    parts = [pool.places[issue][: round(share * pool.totals[issue])] for issue in issues]
    return pool.within(GOLD, np.concatenate([np.zeros(0, np.int64), *parts]))
