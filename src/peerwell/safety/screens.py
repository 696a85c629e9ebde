"""A screen scores posts for one kind of harm, each by its worst passage."""

import hashlib
import json
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from peerwell.arrays import Floats, SavedModel
from peerwell.classify.classifiers import Classifier, Rows, fingerprint_of, load_classifiers
from peerwell.classify.hashing import BUCKETS
from peerwell.errors import InputError
from peerwell.safety.features import (
    Passage,
    column_of,
    describe,
    passages_of,
    posts_of,
    word_weights,
)
from peerwell.safety.learning import fit_worst_passages
from peerwell.safety.terms import CONTEXTS, DATA_FOLDER, OWN_TERMS, STOP, Terms, expand, plain
from peerwell.safety.tone import with_tones

KINDS = ("eating_disorder", "crisis")
# The share of harmful posts that each shipped screen flagged. See docs/methods/screens.md.
MEASURED: dict[str, float | None] = {"eating_disorder": 0.804, "crisis": 0.806}

_UNSUSPECTED, _OWN_TERM_WEIGHT = -4.0, 6.0  # in log odds
_PENALTY, _ADJUSTING_PENALTY = 0.02, 0.1
_BATCH, _REASONS, _LEAST_REASON = 1000, 6, 0.1


@dataclass(frozen=True)
class Screening:
    scores: dict[str, float]
    flags: frozenset[str]


class Explanation(NamedTuple):
    passage: str
    reasons: list[str]  # terms, then words, the weightiest first


@dataclass(frozen=True, eq=False)
class Screen:
    """A post is flagged when its score reaches the threshold."""

    kind: str
    terms: Terms
    classifier: Classifier
    gated: bool  # whether a passage without any of the terms scores zero
    threshold: float = 0.5
    letters: bool = False  # whether the weights are for runs of letters, or for words
    tone: Classifier | None = None  # reads the whole post, and is never refitted
    floor: Classifier | None = None  # the least score beside a decisive term, and never refitted
    taught_by: frozenset[str] = frozenset()  # keyed hashes of those whose posts it learnt from

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the terms, weights or threshold, and survives saving."""
        weights = fingerprint_of(self._classifiers().values())
        described = json.dumps([self.to_saved().manifest, weights])
        return hashlib.sha256(described.encode()).hexdigest()[:16]

    def scores(self, texts: Iterable[str]) -> Floats:
        return score_all([self], texts).ravel()

    def explain(self, text: str) -> Explanation:
        passages, scores = self._judge([text], [plain(text)])
        if not passages:
            return Explanation("", [])
        worst, weights = passages[scores.argmax()], self.classifier.weights
        topical = filter(self.terms.is_topical, worst.matches)
        terms = {match.term: weights[BUCKETS + column_of(match)] for match in topical}
        of_words = sum(
            (each.weights[:BUCKETS] for each in self._classifiers().values()), np.zeros(BUCKETS)
        )
        found = word_weights(worst, of_words, self.letters)
        words = {word: found[word] for word in found if not any(word in term for term in terms)}
        reasons = [term for term, weight in Counter(terms).most_common() if weight >= 0]
        reasons += [
            word for word, weight in Counter(words).most_common() if weight >= _LEAST_REASON
        ]
        return Explanation(worst.text, reasons[:_REASONS])

    def to_saved(self) -> SavedModel:
        manifest = {
            "kind": self.kind,
            "threshold": self.threshold,
            "gated": self.gated,
            "letters": self.letters,
            "terms": self.terms.groups,
        }
        return SavedModel(manifest, {name: it.weights for name, it in self._classifiers().items()})

    @classmethod
    def from_saved(cls, saved: SavedModel) -> "Screen":
        fields: dict[str, Any] = saved.manifest | {"terms": Terms(saved.manifest["terms"])}
        fields |= {name: Classifier(weights) for name, weights in saved.arrays.items()}
        return cls(**fields)

    def _classifiers(self) -> dict[str, Classifier]:
        parts = {"classifier": self.classifier, "tone": self.tone, "floor": self.floor}
        return {name: part for name, part in parts.items() if part}

    def _judge(self, texts: Sequence[str], plains: Sequence[str]) -> tuple[list[Passage], Floats]:
        passages = passages_of(texts, plains, self.terms, self.gated)
        if not passages:
            return [], np.zeros(0)
        rows = self._rows(passages, plains)
        scores = self.classifier.probabilities(rows)
        if self.floor:
            decisive = [any(map(self.terms.is_decisive, each.matches)) for each in passages]
            terms_alone = Rows(rows.hashed, rows.dense[:, : len(self.terms.groups) * len(CONTEXTS)])
            scores = np.maximum(scores, self.floor.probabilities(terms_alone) * decisive)
        return passages, scores

    def _rows(self, passages: Sequence[Passage], plains: Sequence[str]) -> Rows:
        rows = describe(passages, self.terms, self.letters)
        return with_tones(rows, passages, plains, self.terms, self.tone) if self.tone else rows


def score_all(screens: Sequence[Screen], texts: Iterable[str]) -> Floats:
    """Screens by texts. Quicker than one screen at a time, since each text is respelt once."""
    if isinstance(texts, str):
        raise InputError("Screening takes a list of texts. Put a single text in a list.")
    remaining, blocks = iter(texts), [np.zeros((len(screens), 0))]
    while batch := list(islice(remaining, _BATCH)):
        if not all(isinstance(text, str) for text in batch):
            raise InputError("Only text can be screened. Leave out or fill in missing values.")
        plains, block = list(map(plain, batch)), np.zeros((len(screens), len(batch)))
        for worst, each in zip(block, screens, strict=True):
            passages, scores = each._judge(batch, plains)
            np.maximum.at(worst, posts_of(passages), scores)
        blocks.append(block)
    return np.hstack(blocks)


def screen(texts: Iterable[str]) -> list[Screening]:
    """Scores each text, from 0 to 1, for promoting an eating disorder and for crisis."""
    screens = shipped_screens()
    results = []
    for row in score_all(list(screens.values()), texts).T.tolist():
        scores = dict(zip(screens, row, strict=True))
        flags = frozenset(kind for kind in screens if scores[kind] >= screens[kind].threshold)
        results.append(Screening(scores, flags))
    return results


def shipped_screens() -> dict[str, Screen]:
    return {kind: _shipped(kind) for kind in KINDS}


@cache
def _shipped(kind: str) -> Screen:
    _, fitted = load_classifiers(DATA_FOLDER / f"{kind}.npz")
    curated = curated_screen(kind)
    floor = curated.classifier.weights.copy()
    floor[BUCKETS : BUCKETS + len(CONTEXTS)] *= 2  # so that no harmless term outweighs an added one
    return replace(
        curated, classifier=fitted["classifier"], tone=fitted["tone"], floor=Classifier(floor)
    )


def curated_screen(kind: str) -> Screen:
    """A shipped kind's terms with the weights written beside them, before any learning."""
    listed = tomllib.loads((DATA_FOLDER / f"{kind}.toml").read_text("utf-8"))
    groups = {name: expand(group["terms"]) for name, group in listed.items()}
    weights = [group["weights"] for group in listed.values()]
    return _weighted(kind, groups, weights, [])


def term_screen(kind: str, terms: Iterable[str]) -> Screen:
    """Flags every post that holds one of the words or phrases."""
    if not (listed := _checked(terms)):
        raise InputError("A screen needs terms or labels. Give at least one word or phrase.")
    return _weighted(kind, {}, [], listed)


def _checked(terms: Iterable[str]) -> list[str]:
    if isinstance(terms, str):
        raise InputError("A screen takes a list of terms. Put a single term in a list.")
    listed = [term for term in terms if term.strip()]
    for term in listed:
        if not plain(term).strip(f" {STOP}"):
            raise InputError(f"The term {term!r} has no word to look for. Give a longer phrase.")
    return listed


def _weighted(
    kind: str, groups: Mapping[str, list[str]], weights: list[list[float]], own: list[str]
) -> Screen:
    dense = np.ravel([[_OWN_TERM_WEIGHT] * len(CONTEXTS), *weights])
    joined = np.concatenate([np.zeros(BUCKETS), dense, [_UNSUSPECTED]]).astype(np.float32)
    return Screen(kind, Terms({OWN_TERMS: own, **groups}), Classifier(joined), gated=True)


def fit_screen(
    kind: str,
    texts: Sequence[str],
    labels: ArrayLike,
    terms: Iterable[str] = (),
    start: Screen | None = None,
) -> Screen:
    """Learns from posts labelled 1 (flag) or 0. With `start`, adjusts that screen.

    An adjusted screen keeps its quick first pass, unless that would miss a post labelled 1.
    """
    targets = np.asarray(labels)
    if targets.shape != (len(texts),) or not np.isin(targets, (0, 1)).all():
        raise InputError("Give one label for each text: 1 to flag it, 0 to leave it.")
    if len(np.unique(targets)) < (1 if start else 2):
        raise InputError("A screen learns from posts to flag and posts to leave. Label some more.")
    base = start or _weighted(kind, {}, [], [])
    own = list(dict.fromkeys([*base.terms.groups[OWN_TERMS], *_checked(terms)]))
    joined, plains = Terms(base.terms.groups | {OWN_TERMS: own}), list(map(plain, texts))
    # Runs of letters learn more from a few labels than words do, in any language, but are slower.
    letters = base.letters or not (base.tone or base.classifier.weights[:BUCKETS].any())
    gated = base.gated and not letters
    if gated:
        read = posts_of(passages_of(texts, plains, joined, gated=True))
        gated = bool(np.isin(np.flatnonzero(targets), read).all())
    passages = passages_of(texts, plains, joined, gated=False)
    new = replace(
        base, kind=kind, terms=joined, gated=gated, letters=letters, taught_by=frozenset()
    )
    classifier = fit_worst_passages(
        new._rows(passages, plains),
        posts_of(passages),
        targets.astype(bool),
        start=base.classifier,
        penalty=_PENALTY if letters else _ADJUSTING_PENALTY,
    )
    return replace(new, classifier=classifier)
