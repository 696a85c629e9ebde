"""Scores posts by a community's terms, and by weights on words that its labels gave."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from peerwell.arrays import Floats, Mask
from peerwell.classify.classifiers import Classifier, Rows
from peerwell.classify.hashing import BUCKETS
from peerwell.errors import InputError
from peerwell.safety.features import Passage, describe, passages_of, posts_of
from peerwell.safety.learning import fit_worst_passages
from peerwell.safety.terms import CONTEXTS, OWN_TERMS, STOP, Terms, plain

_UNSUSPECTED, _OWN_TERM_WEIGHT = -4.0, 6.0  # in log odds
_PENALTY, _CORRECTING_PENALTY = 0.02, 0.1


@dataclass(frozen=True, eq=False)
class WordModel:
    """Only a screen that was saved on top of an earlier shipped one has a `tone` and a `floor`."""

    terms: Terms
    classifier: Classifier
    gated: bool  # whether a passage without any of the terms scores zero
    letters: bool = False  # whether the weights are for runs of letters, or for words
    tone: Classifier | None = None  # reads the whole post
    floor: Classifier | None = None  # the least score beside a decisive term

    @property
    def own_terms(self) -> list[str]:
        return self.terms.groups[OWN_TERMS]

    def with_terms(self, terms: list[str]) -> "WordModel":
        return replace(self, terms=Terms(self.terms.groups | {OWN_TERMS: terms}))

    def terms_in(self, text: str) -> list[str]:
        """The community's own, in order."""
        own = list(self.terms.groups).index(OWN_TERMS)
        found = (match.term for match in self.terms.find(plain(text)) if match.group == own)
        return list(dict.fromkeys(found))

    def log_odds(self, texts: Sequence[str]) -> Floats:
        plains = list(map(plain, texts))
        if not (passages := passages_of(texts, plains, self.terms, self.gated)):
            return np.full(len(texts), -np.inf)
        rows = describe(passages, self.terms, self.letters)
        least = np.full(len(passages), -np.inf)
        if self.floor:
            decisive = [any(map(self.terms.is_decisive, each.matches)) for each in passages]
            least[decisive] = self.floor.log_odds(rows)[decisive]
        if self.tone:
            from peerwell.safety.tone import with_tones  # it imports SciPy

            rows = with_tones(rows, passages, plains, self.terms, self.tone)
        return _worst(passages, np.maximum(self.classifier.log_odds(rows), least), len(texts))


def term_model(terms: Iterable[str]) -> WordModel:
    """Flags every post that holds one of the words or phrases."""
    if isinstance(terms, str):
        raise InputError("A screen takes a list of terms. Put a single term in a list.")
    listed = [term for term in terms if term.strip()]
    for term in listed:
        if not plain(term).strip(f" {STOP}"):
            raise InputError(f"The term {term!r} has no word to look for. Give a longer phrase.")
    weights = np.zeros(BUCKETS + len(CONTEXTS) + 1, np.float32)
    weights[BUCKETS:-1], weights[-1] = _OWN_TERM_WEIGHT, _UNSUSPECTED
    return WordModel(Terms({OWN_TERMS: listed}), Classifier(weights), gated=True)


def fit_words(start: WordModel, texts: Sequence[str], labels: Mask) -> WordModel:
    """Runs of letters learn more from a few labels than words do, in any language."""
    passages = passages_of(texts, list(map(plain, texts)), start.terms, gated=False)
    rows = describe(passages, start.terms, letters=True)
    classifier = fit_worst_passages(
        rows, posts_of(passages), labels, start=start.classifier, penalty=_PENALTY
    )
    return replace(start, classifier=classifier, gated=False, letters=True)


def corrected(correction: Classifier, texts: Sequence[str], log_odds: Floats) -> Floats:
    """Another model's log odds, moved by the words of each text's worst passage."""
    passages, rows = _beside(texts, log_odds)
    return _worst(passages, correction.log_odds(rows), len(texts))


def fit_correction(
    start: Classifier | None, texts: Sequence[str], log_odds: Floats, labels: Mask
) -> Classifier:
    unchanged = Classifier(np.append(np.zeros(BUCKETS), [1, 0]).astype(np.float32))
    passages, rows = _beside(texts, log_odds)
    return fit_worst_passages(
        rows, posts_of(passages), labels, start=start or unchanged, penalty=_CORRECTING_PENALTY
    )


def _beside(texts: Sequence[str], log_odds: Floats) -> tuple[list[Passage], Rows]:
    no_terms = Terms({})
    passages = passages_of(texts, list(map(plain, texts)), no_terms, gated=False)
    # Below this a model only says no, and a few labels could never make up the distance.
    column = np.maximum(log_odds, _UNSUSPECTED)[posts_of(passages), None].astype(np.float32)
    return passages, Rows(describe(passages, no_terms).hashed, column)


def _worst(passages: Sequence[Passage], log_odds: Floats, posts: int) -> Floats:
    worst = np.full(posts, -np.inf)
    np.maximum.at(worst, posts_of(passages), log_odds)
    return worst
