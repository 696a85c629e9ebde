"""A screen scores posts for one kind of harm: by a shipped model, by a community's own, or both."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from peerwell.arrays import Floats, SavedModel
from peerwell.classify.classifiers import Classifier, fingerprint_of, logistic
from peerwell.classify.encoder import MINILM
from peerwell.classify.passages import passages
from peerwell.errors import InputError, ModelUnavailableError
from peerwell.frames import Rows, as_texts
from peerwell.lazy import memo
from peerwell.safety import fingerprints
from peerwell.safety.choices import SENSITIVITIES, STANDARD
from peerwell.safety.harms import (
    KINDS,
    CarefulJudge,
    Judge,
    careful_judge,
    quick_judge,
    telling_sentence,
)
from peerwell.safety.taught.learnt import Taught
from peerwell.safety.taught.meaning import Meaning, Vectors
from peerwell.safety.terms import Terms
from peerwell.safety.word_model import WordModel, corrected, term_model

log = logging.getLogger(__name__)

_PLAIN_STATEMENT = 3.0  # a shipped model's log odds, from which no training can clear a post
_NOTHING = -20.0  # in place of log odds of minus infinity
_BATCH = 1000


@dataclass(frozen=True)
class Screening:
    scores: dict[str, float]
    flags: frozenset[str]


class Explanation(NamedTuple):
    passage: str  # the sentence that raised the flag
    reasons: list[str]  # the community's terms in it


class Reading:
    """What a judge makes of some texts. Each part is worked out once, if a screen asks for it."""

    def __init__(self, texts: Sequence[str], judge: Judge, vectors: Vectors | None = None) -> None:
        self.texts, self.judge = texts, judge
        self.vectors = vectors or (Vectors(judge) if isinstance(judge, CarefulJudge) else None)

    @memo
    def harms(self) -> Floats:
        return self.judge.log_odds(self.texts)


@dataclass(frozen=True, eq=False)
class Screen:
    """A post is flagged when its score reaches the threshold. It takes the highest of its parts'.

    A shipped kind always has the shipped model among them, whatever else was saved for it.
    """

    kind: str
    words: WordModel | None = None
    correction: Classifier | None = None  # what training has made of a model that reads meaning
    taught: Taught | None = None  # by examples. The quick judge finds nothing for it.
    sensitivity: str = STANDARD
    taught_by: frozenset[str] = frozenset()  # keyed hashes of those whose posts it learnt from

    @property
    def threshold(self) -> float:
        return float(logistic(np.array(SENSITIVITIES[self.sensitivity])))

    @property
    def reads_meaning(self) -> bool:
        return self.kind in KINDS or self.taught is not None

    @memo
    def fingerprint(self) -> str:
        """Changes with the terms, the weights or the threshold, and survives saving."""
        described: list[object] = [self.kind, self.threshold]
        if self.words or self.correction:
            manifest, arrays = self.to_saved()
            described = [manifest, fingerprint_of(map(Classifier, arrays.values()))]
        if self.reads_meaning:  # the quick model is made from the careful one, so it names both
            described += [
                fingerprints.of_judge("quick"),
                *([self.taught.version] if self.taught else []),
            ]
        return fingerprints.of_screen(described)

    def scores(self, texts: Iterable[str], judge: Judge) -> Floats:
        return score_all([self], texts, judge).ravel()

    def explain(self, text: str, judge: Judge) -> Explanation:
        def score(texts: Sequence[str]) -> Floats:
            return self.log_odds(Reading(texts, judge)).clip(min=_NOTHING)

        # Of a very long post, `telling_sentence` reads only what the shipped model suspects.
        parts, vectors = passages(text), Reading([], judge).vectors
        by_words = self.words.log_odds(parts) if self.words else np.array([_NOTHING])
        if by_words.max() >= SENSITIVITIES[self.sensitivity]:
            sentence = telling_sentence(parts[by_words.argmax()], score)
        elif vectors and (meaning := self._meaning(vectors)):
            sentence, _ = meaning.worst(text, vectors)
        else:
            sentence = telling_sentence(text, score)
        return Explanation(sentence, self.words.terms_in(sentence) if self.words else [])

    def log_odds(self, reading: Reading) -> Floats:
        found = np.full(len(reading.texts), -np.inf)
        if self.kind in KINDS:
            found = reading.harms[:, KINDS.index(self.kind)]
        kept = found >= _PLAIN_STATEMENT
        if reading.vectors and (meaning := self._meaning(reading.vectors)):
            found = meaning.log_odds(reading.texts, reading.vectors)
        if self.words:
            found = np.maximum(found, self.words.log_odds(reading.texts))
        if not self.correction or (self.taught and not reading.vectors):
            return found
        if self.words:
            kept |= [bool(self.words.terms_in(text)) for text in reading.texts]
        trained = corrected(self.correction, reading.texts, found)
        return np.where(kept, np.maximum(found, trained), trained)

    def to_saved(self) -> SavedModel:
        words = self.words or _no_terms()
        manifest = {
            "kind": self.kind,
            "threshold": self.threshold,
            "gated": words.gated,
            "letters": words.letters,
            "terms": words.terms.groups,
        }
        parts = {"classifier": words.classifier, "tone": words.tone, "floor": words.floor}
        parts["correction"] = self.correction
        return SavedModel(manifest, {name: it.weights for name, it in parts.items() if it})

    @classmethod
    def from_saved(cls, saved: SavedModel) -> "Screen":
        said, parts = saved.manifest, {name: Classifier(it) for name, it in saved.arrays.items()}
        correction = parts.pop("correction", None)
        words = WordModel(
            Terms(said["terms"]), gated=said["gated"], letters=said["letters"], **parts
        )
        is_idle = words.gated and not any(words.terms.groups.values())
        return cls(said["kind"], None if is_idle else words, correction)

    def _meaning(self, vectors: Vectors) -> Meaning | None:
        return self.taught.meaning(vectors.judge) if self.taught else None


def score_all(screens: Sequence[Screen], texts: Iterable[str], judge: Judge) -> Floats:
    """Screens by texts, from 0 to 1. The judge reads each text once for all of them."""
    if isinstance(texts, str):
        raise InputError("Screening takes a list of texts. Put a single text in a list.")
    remaining, blocks = iter(texts), [np.zeros((len(screens), 0))]
    while batch := list(islice(remaining, _BATCH)):
        if not all(isinstance(text, str) for text in batch):
            raise InputError("Only text can be screened. Leave out or fill in missing values.")
        reading = Reading(batch, judge)
        blocks.append(np.reshape([each.log_odds(reading) for each in screens], (-1, len(batch))))
    return logistic(np.hstack(blocks))


def screen(texts: Iterable[str], quick: bool = False) -> Rows[Screening]:
    """Scores each text from 0 to 1 for the five shipped kinds, as a live post is scored.

    `quick` is for bulk: it takes a far faster model, which misses more and needs no download.
    """
    texts, screens, results = as_texts(texts), shipped_screens(), Rows[Screening](kind=Screening)
    judge = quick_judge() if quick else _best_judge()
    for row in score_all(list(screens.values()), texts, judge).T.tolist():
        scores = dict(zip(screens, row, strict=True))
        flags = frozenset(kind for kind in screens if scores[kind] >= screens[kind].threshold)
        results.append(Screening(scores, flags))
    return results


def _best_judge() -> Judge:
    model = os.environ.get("PEERWELL_EMBEDDING_MODEL", MINILM)
    try:
        return careful_judge(download=bool(model), model=model)
    except ModelUnavailableError as error:
        log.warning("Screening with the quick model, which misses more. %s", error)
        return quick_judge()


@cache
def shipped_screens() -> dict[str, Screen]:
    return {kind: Screen(kind) for kind in KINDS}


def term_screen(kind: str, terms: Iterable[str]) -> Screen:
    """Flags every post that holds one of the words or phrases."""
    if not (words := term_model(terms)).own_terms:
        raise InputError("A screen needs terms or labels. Give at least one word or phrase.")
    return Screen(kind, words)


@cache
def _no_terms() -> WordModel:
    return term_model([])
