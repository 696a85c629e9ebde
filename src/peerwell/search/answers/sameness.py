"""What two questions' words say about their being the same. An encoder puts one drug near all."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from rapidfuzz.distance import OSA

from peerwell.search.queries import term_weights
from peerwell.text.english import per_million
from peerwell.text.excerpts import opening
from peerwell.text.words import term_of, terms, words

if TYPE_CHECKING:
    from peerwell.concepts import Vocabulary

_READ_CHARACTERS = 3000
_GIST_CHARACTERS = 400
_RARE_PER_MILLION = 0.7
_SHORTEST_NAME = 5
_LETTERS_PER_SLIP = 5
# Substances that the vocabulary lacks, and whose names are not rare in English.
_FAMILIAR_DRUGS = frozenset(
    """alcohol caffeine cannabis cocaine dopamine estrogen heroin magnesium marijuana nicotine
    penicillin potassium testosterone zinc""".split()  # noqa: SIM905
)
# Each pattern gives a family and one of its kinds. Two kinds of one family are two subjects.
_KINDS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b(?P<family>t)(?:ype[ -]?)?(?P<kind>[12]|(?<=[ -])(?:one|two|ii?))(?:dm?)?\b",
        r"\b(?P<family>hep|vit)(?:atitis|amin)? (?P<kind>b ?\d\d?|[a-ek])\d?\b",
        r"\b(?P<family>factor|stage) (?P<kind>\d\d?)\b",
        r"\bha?emo(?P<family>philia) (?:type )?(?P<kind>(?-i:[ABC]))\b",
        r"\b(?P<kind>hypo|hyper)-?(?P<family>[a-z]{4})",
        r"\b(?P<kind>high|low) (?:blood )?(?P<family>sugar|pressure|glucose|heart rate|pulse)",
        r"\b(?P<kind>bladder|blood|bone|brain|breast|cervical|colon|kidney|liver|lung|ovarian"
        r"|pancreatic|prostate|skin|stomach|testicular|throat|thyroid) (?P<family>cancer)",
    )
)
_SLIP = r"(?:accident(?:al|all?y|ly)|by (?:accident|mistake)|mistakenly)"
_DOSE = r"(?:took|taken|gave|given|inject\w*|swallow\w*|dos(?:e|es|ed)|pills?|tablets?)"
_MISHAP = re.compile(
    rf"\b(?:{_SLIP}\b[^.?!\n]{{0,40}}\b{_DOSE}|{_DOSE}\b[^.?!\n]{{0,40}}\b{_SLIP}"
    r"|(?:took|taken|gave|given|injected) (?:\w+ ){0,2}(?:double|wrong|too (?:much|many)))\b",
    re.IGNORECASE,
)
_SAME_KIND = {"one": "1", "i": "1", "two": "2", "ii": "2"}


class _Subject(NamedTuple):
    concept: str  # its id, or '' for a rare word that the vocabulary lacks
    terms: frozenset[str]


@dataclass(frozen=True)
class Wording:
    """A question or a passage. Its gist is its title, or else its first sentences."""

    title: str
    text: str
    vocabulary: "Vocabulary"

    @cached_property
    def whole(self) -> str:
        return f"{self.title}\n{self.text[:_READ_CHARACTERS]}"

    @cached_property
    def weights(self) -> dict[str, float]:
        return term_weights(self.whole)

    @cached_property
    def _gist(self) -> str:
        """A title such as "Side effects?" leaves the subject to the text."""
        named = _subjects_of(self.title, self.vocabulary)
        return self.title if named else f"{self.title}\n{opening(self.text, _GIST_CHARACTERS)}"

    @cached_property
    def _terms(self) -> set[str]:
        return set(terms(self.whole))

    @cached_property
    def _concepts(self) -> set[str]:
        return {concept.id for concept in self.vocabulary.find(self.whole)}

    @cached_property
    def _subjects(self) -> set[_Subject]:
        return _subjects_of(self._gist, self.vocabulary)

    def tells_of_mishap(self) -> bool:
        """Whether it is about a dose taken in error."""
        return bool(_MISHAP.search(f"{self.title}\n{opening(self.text, _GIST_CHARACTERS)}"))

    def overlap(self, other: "Wording") -> float:
        """The cosine of their words, of which the rare weigh most."""
        shared = sum(weight * other.weights.get(term, 0) for term, weight in self.weights.items())
        return shared and shared / math.prod(
            math.hypot(*it.weights.values()) for it in (self, other)
        )

    def differs_from(self, other: "Wording") -> bool:
        """Whether each is about a drug or condition that the other never names."""
        mine, theirs = _kinds(self._gist), _kinds(other._gist)
        if any(mine[family].isdisjoint(theirs[family]) for family in mine.keys() & theirs.keys()):
            return True
        return bool(self._missing_from(other) and other._missing_from(self))

    def is_ignored_by(self, other: "Wording") -> bool:
        """Whether this is about drugs or conditions, and the other names none of them."""
        return 0 < self._missing_from(other) == len(self._subjects)

    def _missing_from(self, other: "Wording") -> int:
        return sum(not other._covers(subject) for subject in self._subjects)

    def _covers(self, subject: _Subject) -> bool:
        """By any of its names, or by its words, as "type 2 diabetes" holds "diabetes"."""
        if subject.concept in self._concepts:
            return True
        # Two names that the vocabulary tells apart are no slips for each other.
        known = {t for it in self._subjects if it.concept and subject.concept for t in it.terms}
        return all(
            self._shortens(name, known) or self._misspells(name, known)
            for name in subject.terms - self._terms
        )

    def _shortens(self, name: str, known: set[str]) -> bool:
        """As "clobe" stands for clobetasol, whichever of the two this has."""
        names = {term for subject in self._subjects for term in subject.terms} - known
        pairs = (sorted((name, own), key=len) for own in names)
        return any(len(short) >= _SHORTEST_NAME and long.startswith(short) for short, long in pairs)

    def _misspells(self, name: str, known: set[str]) -> bool:
        """Two real names can be a slip apart, so one of the two must be no known word."""
        slips = min(2, len(name) // _LETTERS_PER_SLIP)
        return any(
            OSA.distance(name, term, score_cutoff=slips) <= slips
            and not (_frequency(name) and _frequency(term))
            for term in self._terms - known
        )


def _subjects_of(text: str, vocabulary: "Vocabulary") -> set[_Subject]:
    """Its drugs and conditions, and any symptom or other thing that it names by a rare word."""
    subjects = set()
    for concept in vocabulary.find(text):
        said = text[concept.start : concept.end]
        if concept.kind != "symptom" or _names(said):
            subjects.add(_Subject(concept.id, frozenset(map(term_of, words(said)))))
    unknown = _names(text).difference(*(subject.terms for subject in subjects))
    return subjects | {_Subject("", frozenset([name])) for name in unknown}


def _frequency(term: str) -> float:
    """Per million words, of the word that a term is the stem of."""
    return max(map(per_million, (term, f"{term}e", re.sub("i$", "y", term))))


def _names(text: str) -> set[str]:
    """The terms that are likely to name a drug or a condition."""
    return {
        term_of(word)
        for word in words(text.lower())
        if word in _FAMILIAR_DRUGS
        or (
            len(word) >= _SHORTEST_NAME
            and word.isascii()
            and word.isalpha()
            and max(per_million(word), _frequency(term_of(word))) < _RARE_PER_MILLION
        )
    }


def _kinds(text: str) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for pattern in _KINDS:
        for match in pattern.finditer(text):
            kind = match["kind"].lower().replace(" ", "")
            found.setdefault(match["family"].lower(), set()).add(_SAME_KIND.get(kind, kind))
    return found
