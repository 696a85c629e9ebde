"""The sample of posts that all the experiments split, learn from and test on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from peerwell.arrays import Floats, Ints, Mask
from peerwell.classify.classifiers import Rows
from peerwell.mentions.corpus import Corpus, text_digest
from peerwell.mentions.training import FEWEST_LABELS, Recipe
from peerwell.research.carry_over.labels import AS_NEGATIVE, LabelSets
from peerwell.stats.metrics import Estimate

TEST_SHARE = 0.2
_CURVE_POINTS = 5


@dataclass(frozen=True, eq=False)
class Pool:
    recipe: Recipe
    posts: Corpus
    places: dict[str, Ints]  # of each issue's posts, in a random order
    totals: dict[str, int]  # each issue's posts before sampling
    held: dict[str, Mask]  # by resolution: whether a post is in that set
    labels: dict[str, Mask]  # and whether it is personal there

    @cached_property
    def rows(self) -> Rows:
        return self.recipe.rows(self.posts)

    def within(self, resolution: str, places: Ints) -> Ints:
        return places[self.held[resolution][places]]

    def learnable(self, resolution: str) -> dict[str, Ints]:
        """The set's posts, of each issue that has enough of both kinds."""
        labels = self.labels[resolution]
        groups = {issue: self.within(resolution, each) for issue, each in self.places.items()}
        return {
            issue: each
            for issue, each in groups.items()
            if min(labels[each].sum(), (~labels[each]).sum()) >= FEWEST_LABELS
        }

    def scores(self, training: Ints, resolution: str) -> Floats:
        """Every post's log odds, by a model that learns from some."""
        labels = self.labels[resolution][training]
        return self.recipe.fit(self.rows[training], labels, calibrate=False).log_odds(self.rows)


def sample_pool(sets: LabelSets, recipe: Recipe, most: int, rng: np.random.Generator) -> Pool:
    """Up to `most` posts of each issue, conflicts included."""
    examples = sets[AS_NEGATIVE].examples
    issues = np.array([each.issue or "" for each in examples], str)
    chosen: list[int] = []
    places: dict[str, Ints] = {}
    totals = {}
    for issue in sorted(set(issues.tolist()) - {""}):
        found = rng.permutation(np.flatnonzero(issues == issue))
        places[issue], totals[issue] = np.arange(len(found[:most])) + len(chosen), len(found)
        chosen += found[:most].tolist()
    posts = Corpus([examples[place] for place in chosen])
    keys = [text_digest(example.text) for example in posts.examples]
    held, labels = {}, {}
    for name, corpus in sets.items():
        given = {text_digest(example.text): example.personal for example in corpus.examples}
        held[name] = np.array([key in given for key in keys], bool)
        labels[name] = np.array([given.get(key, False) for key in keys], bool)
    return Pool(recipe, posts, places, totals, held, labels)


def held_out(places: Ints) -> int:
    return round(len(places) * TEST_SHARE)


def draw(places: Ints, size: int, labels: Mask, rng: np.random.Generator) -> Ints:
    """A random `size` of them, with the same share of positives and at least one of each kind."""
    positive, negative = places[labels[places]], places[~labels[places]]
    wanted = min(max(round(size * len(positive) / len(places)), 1), size - 1)
    parts = rng.permutation(positive)[:wanted], rng.permutation(negative)[: size - wanted]
    return np.concatenate(parts)


def resample(places: Ints, labels: Mask, rng: np.random.Generator) -> Ints:
    """With replacement, and within each kind, so that no resample lacks a positive."""
    kinds = places[labels[places]], places[~labels[places]]
    return np.concatenate([rng.choice(kind, len(kind)) for kind in kinds])


def curve_sizes(most: int) -> list[int]:
    return sorted({max(most >> step, FEWEST_LABELS) for step in range(_CURVE_POINTS)})


def over_splits(values: Sequence[float], least: float = 0.0) -> Estimate:
    """Splits share their posts, so the interval is widened as in Nadeau and Bengio (2003)."""
    factor = 1 / len(values) + TEST_SHARE / (1 - TEST_SHARE)
    return _around(values, math.sqrt(factor * np.var(values, ddof=1)), least)


def over_resamples(figures: Floats, least: float = 0.0) -> Estimate:
    """For splits that test on the same posts, whose spread alone would hide the luck of those.

    Each split's row has its figure on the test posts, and then on a resample of them.
    """
    return _around(figures[:, 0].tolist(), float(figures[:, 1].std(ddof=1)), least)


def _around(values: Sequence[float], error: float, least: float) -> Estimate:
    mean, margin = float(np.mean(values)), float(stats.t.ppf(0.975, len(values) - 1)) * error
    return Estimate(mean, max(mean - margin, least), min(mean + margin, 1.0))
