"""Learns from a few posts which sentences mean the same, as a linear model on their vectors.

A vector joins the careful judge's, which knows stance, with the plain encoder's, which knows
subjects. Sentences are judged, and not passages, in which one telling sentence would be lost.
"""

import hashlib
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.classify.encoder import Embedder
from peerwell.classify.hashing import hash_words
from peerwell.classify.passages import sentences
from peerwell.safety.harms import CarefulJudge
from peerwell.safety.terms import COMMON, plain

Labelled = tuple[str, bool]

_DENIAL = re.compile(
    r"\b(?:never|(?:do|does|must|should|would|can) ?(?:not|n['’]?t)|not)(?: ever)? +(?=(\w+))", re.I
)
# Encoders make little of who speaks, and of whether they ask, tell or recall.
_CUES = [_DENIAL] + [
    re.compile(cue, re.I)
    for cue in (
        r"\?",
        r"\b(i|me|my|im|ive)\b",
        r"\byou(re?)?\b",
        r"\b(was|were|had|did|told|said|\w{3,}ed)\b",
    )
]
_CUE_WEIGHT = 0.3  # beside two unit vectors
_FEWEST_WORDS = 4  # a shorter sentence is read with its neighbour
_OPENING_WORDS = 4  # a denial among these governs its sentence
_MOST_READ = 40  # sentences of one post, so that a verdict takes a second
_MOST_KEPT = 10_000  # vectors
_FREEDOM = 100.0  # the inverse of the penalty
_BACKGROUND_WEIGHT = 30.0  # as so many examples
_MOST_SUSPECTS = 12  # background sentences that are set aside, as they may be ones to flag
_DOUBT = -1.0  # log odds from which one is a suspect
_SPAN = 12.0  # log odds between an ordinary sentence and an example


class Vectors:
    """Remembers what it has read, by a hash and never by the words."""

    def __init__(self, judge: CarefulJudge) -> None:
        self.judge = judge
        self._known: dict[bytes, Floats] = {}

    def of(self, texts: Sequence[str]) -> Floats:
        if len(self._known) > _MOST_KEPT:
            self._known = {}
        return np.array(list(map(self._one, texts)))

    def _one(self, text: str) -> Floats:
        name = hashlib.sha256(text.encode(errors="replace")).digest()
        if (found := self._known.get(name)) is None:
            cues = np.array([_CUE_WEIGHT * bool(cue.search(text)) for cue in _CUES], np.float32)
            untuned = _plain_encoder(self.judge.model)
            parts = untuned.embed([text])[0], self.judge.vectors([text])[0], cues
            found = self._known[name] = np.concatenate(parts)
        return found


class Meaning(NamedTuple):
    weights: Floats  # the intercept comes last
    examples: Sequence[str]  # of what to flag

    def log_odds(self, texts: Sequence[str], vectors: Vectors) -> Floats:
        return np.array([self.worst(text, vectors)[1] for text in texts])

    def worst(self, text: str, vectors: Vectors) -> tuple[str, float]:
        """A post's highest-scoring sentence, and its log odds."""
        if not (parts := _worth_reading(text, self.examples)):
            return "", -np.inf
        found = self._scores(parts, vectors)
        for place in np.flatnonzero(found > -_SPAN / 4):
            if self._denies(parts[place], found[place], vectors):
                found[place] = -_SPAN / 4
        return parts[found.argmax()], float(found.max())

    def _scores(self, parts: Sequence[str], vectors: Vectors) -> Floats:
        return np.asarray(vectors.of(parts) @ self.weights[:-1] + self.weights[-1])

    def _denies(self, sentence: str, score: float, vectors: Vectors) -> bool:
        """Whether it is more like the examples without its "never" or "not", and so opposes them.

        No few examples can teach this, least of all when none of them says the opposite.
        """
        said = " ".join(self.examples).lower()
        for denial in _DENIAL.finditer(sentence):
            word, before = denial[1].lower(), sentence[: denial.start()]
            governs = len(before.split()) < _OPENING_WORDS or word in re.findall(r"\w+", said)
            if governs and word not in _DENIAL.findall(said):
                return bool(self._scores([before + sentence[denial.end() :]], vectors)[0] > score)
        return False


def fit_meaning(
    examples: Sequence[Labelled],
    marks: Sequence[Labelled],
    background: Sequence[str],
    vectors: Vectors,
) -> Floats:
    """The weights of a `Meaning`. `background` is sentences, of which nearly all are harmless.

    A post to flag may have only one sentence that should be, and so may the background. A first
    fit, on the examples whole and ordinary sentences that are known, picks those for the next.
    """
    labelled = [*examples, *marks]
    posts = [text for text, to_flag in labelled if to_flag]
    wholes = [text for text, to_flag in examples if to_flag] or posts
    left = (_worth_reading(text, wholes) for text, to_flag in labelled if not to_flag)
    shipped = Path(__file__).with_name("ordinary.txt").read_text("utf-8").splitlines()
    rows = vectors.of([*shipped, *background])
    to_leave = vectors.of([part for parts in left for part in parts]).reshape(-1, rows.shape[1])
    first = _fit(vectors.of(wholes), to_leave, rows[: len(shipped)])
    suspicion = rows @ first[:-1] + first[-1]
    suspects = [
        place for place in np.argsort(-suspicion)[:_MOST_SUSPECTS] if suspicion[place] > _DOUBT
    ]
    ordinary, weights = np.delete(rows, suspects, axis=0), first
    for texts in wholes, posts:  # so a mark teaches the sentence that the examples make it show
        read = (vectors.of(_worth_reading(text, wholes) or [text]) for text in texts)
        to_flag = np.array([each[(each @ weights[:-1]).argmax()] for each in read])
        weights = _fit(to_flag, to_leave, ordinary)
    return weights


def statements(text: str) -> list[str]:
    """A post's sentences, with the shortest joined to their neighbours."""
    found: list[str] = []
    for sentence in sentences(text):
        if found and min(len(found[-1].split()), len(sentence.split())) < _FEWEST_WORDS:
            found[-1] += f" {sentence}"
        else:
            found.append(sentence)
    return found


def closest(texts: Sequence[str], examples: Sequence[str]) -> Ints:
    """The texts' places, from the most to the least like an example in their rarer words."""
    rows = hash_words([plain(text) for text in [*texts, *examples]], COMMON)
    uses = np.bincount(rows.indices, minlength=rows.shape[1])
    rows.data *= np.log(rows.shape[0] / uses[rows.indices])
    likeness = rows[: len(texts)] @ rows[len(texts) :].T
    return np.argsort(-likeness.power(2).sum(axis=1), kind="stable")


def _worth_reading(text: str, examples: Sequence[str]) -> list[str]:
    parts = statements(text)
    if len(parts) <= _MOST_READ:
        return parts
    return [parts[place] for place in closest(parts, examples)[:_MOST_READ]]


def _fit(to_flag: Floats, to_leave: Floats, ordinary: Floats) -> Floats:
    from sklearn.linear_model import LogisticRegression

    rows = np.vstack([to_flag, to_leave, ordinary])
    places = np.arange(len(rows))
    weights = np.where(places < len(to_flag) + len(to_leave), 1, _BACKGROUND_WEIGHT / len(ordinary))
    weights[: len(to_flag)] = max(1, len(to_leave) / len(to_flag))  # lest marks drown them
    model = LogisticRegression(C=_FREEDOM, max_iter=500)
    slopes = model.fit(rows, places < len(to_flag), sample_weight=weights).coef_[0]
    low, high = (ordinary @ slopes).mean(), (to_flag @ slopes).mean()
    # So few examples say little of the odds. The line goes halfway, or as far off as they demand.
    unit = max(high - low, 1e-6) / _SPAN
    line = max((low + high) / 2, (to_leave @ slopes).max(initial=low) + unit)
    return np.asarray(np.append(slopes, -min(line, (to_flag @ slopes).min() - unit)) / unit)


@cache
def _plain_encoder(model: str) -> Embedder:
    """The careful judge is made from the same files."""
    return Embedder(model, download=False)
