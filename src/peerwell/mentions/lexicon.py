"""The health issues that a scan counts: broad groups of the vocabulary's wordings, or a user's."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from functools import cache, cached_property
from pathlib import Path

import msgspec
from ahocorasick_rs import AhoCorasick, Implementation

from peerwell.concepts.phrases import Matcher, fold, key
from peerwell.concepts.tables import LEXICON, Tables, loaded_tables
from peerwell.errors import InputError
from peerwell.files import digest

SHIPPED = LEXICON

_WORD = re.compile(r"(\w+)")
_GAP = r"[\s\-\u2010-\u2013]+"
_FOREIGN_MARK = re.compile(r"[^\x00-\x7f\w]")
_MARKS_AS_SPACES = bytes(b if b > 127 or _WORD.match(chr(b)) else ord(" ") for b in range(256))
_LOST_APOSTROPHE = re.compile(r"(?<=[a-z]{2}[^s ])(?=s )|(?<=can|don|won)(?=t )|(?<=dn)(?=t )")


@dataclass(frozen=True, slots=True)
class Match:
    """`text[start:end]` names an issue. `term` is the lexicon's spelling of those words."""

    issue: str
    term: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Term:
    issue: str  # empty: a phrase that only looks like a health issue
    text: str
    exact_case: bool = False
    drug: bool = False


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    terms: list[str] = []
    exact: list[str] = []
    unless: list[str] = []
    concepts: list[str] = []
    drug: bool = False


class Lexicon:
    """Terms match whole words, in any case, with any spaces or hyphens between them."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self.terms = tuple(terms)
        self.issues = tuple(dict.fromkeys(term.issue for term in self.terms if term.issue))
        self.drugs = frozenset(term.issue for term in self.terms if term.drug)

    @staticmethod
    @cache
    def shipped() -> "Lexicon":
        return Lexicon.load(SHIPPED)

    @staticmethod
    def load(path: str | Path) -> "Lexicon":
        try:
            tables = tomllib.loads(Path(path).expanduser().read_text("utf-8-sig"))
            return Lexicon(_terms(msgspec.convert(tables, dict[str, _Entry])))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except (ValueError, msgspec.ValidationError) as error:
            raise InputError(
                f"{path} is not a lexicon: {error}. `peerwell mentions lexicon --toml` prints "
                "one to start from."
            ) from None

    @staticmethod
    def of(names: Iterable[str]) -> "Lexicon":
        """Only these: each an issue of the shipped lexicon, or a concept by any of its names."""
        if isinstance(names, str) or not (wanted := [fold(str(name)).strip() for name in names]):
            raise InputError('Give a list of issues, such as ["long covid", "semaglutide"].')
        shipped = msgspec.toml.decode(SHIPPED.read_bytes(), type=dict[str, _Entry])
        entries = {name: shipped.get(name) or _Entry(concepts=[name]) for name in wanted}
        try:
            chosen = Lexicon(_terms(entries))
        except ValueError as error:
            raise InputError(f"These issues cannot be followed: {error}.") from None
        # "Hay fever" is still no fever, nor "long haul covid" COVID, where it is not followed.
        listed = {fold(term.text) for term in chosen.terms}
        longer = [
            Term("", term.text, term.exact_case)
            for term in Lexicon.shipped().terms
            if term.issue not in entries and fold(term.text) not in listed
            if any(match.issue in shipped for match in chosen.find(term.text))
        ]
        return Lexicon([*chosen.terms, *longer])

    @cached_property
    def fingerprint(self) -> str:
        listed = json.dumps(sorted(map(astuple, self.terms)))
        return digest(listed.encode())

    def __reduce__(self) -> tuple[object, ...]:
        """A worker is sent the lexicon with every shard, and should compile it once."""
        return _received, (self.terms,)

    def find(self, text: str, shift: int = 0) -> list[Match]:
        """Matches from left to right. They never overlap: the longest at a word wins.

        `shift` is where the text starts within a longer one.
        """
        automaton, ranks = self._openings
        hits = automaton.find_matches_as_indexes(_outline(folded := fold(text)), overlapping=True)
        if not hits:
            return []
        found, reached = [], 0
        for start, rank in sorted((start, rank) for hit, start, _ in hits for rank in ranks[hit]):
            if start < reached:
                continue
            term = self._longest_first[rank]
            pattern = _pattern(term.text, term.exact_case)
            if hit := pattern.match(text if term.exact_case else folded, start):
                reached = hit.end()
                if term.issue:
                    found.append(Match(term.issue, term.text, start + shift, reached + shift))
        return found

    @cached_property
    def _longest_first(self) -> list[Term]:
        return sorted(self.terms, key=lambda t: (-len(_WORD.findall(fold(t.text))), -len(t.text)))

    @cached_property
    def _openings(self) -> tuple[AhoCorasick, list[list[int]]]:
        """Finds in an outline a term's words, or as many as come before a gap of several marks.

        The term's pattern then checks their case and what stands between.
        """
        ranks = defaultdict(list)
        for rank, term in enumerate(self._longest_first):
            words = _WORD.findall(fold(term.text))
            for taken in range(1, len(words) + 1):
                gap = " " if taken == len(words) else "  "
                ranks[f" {' '.join(words[:taken])}{gap}"].append(rank)
        return AhoCorasick(list(ranks), implementation=Implementation.DFA), list(ranks.values())


def _outline(folded: str) -> str:
    """With a space for each character that is no part of a word, and one more at each end."""
    if not folded.isascii():
        folded = _FOREIGN_MARK.sub(" ", folded)
    return f" {folded} ".encode().translate(_MARKS_AS_SPACES).decode()


@cache
def _pattern(term: str, exact_case: bool) -> re.Pattern[str]:
    parts = re.split(_GAP, term if exact_case else fold(term))
    return re.compile(_GAP.join(map(re.escape, parts)) + r"(?!\w)")


@cache
def _received(terms: tuple[Term, ...]) -> Lexicon:
    return Lexicon(terms)


def _terms(entries: dict[str, _Entry]) -> list[Term]:
    terms = []
    for issue, entry in entries.items():
        if not (issue and (entry.terms or entry.exact or entry.concepts)):
            raise ValueError(f"the issue {issue!r} needs a name and some terms")
        drug = entry.drug or any(_is_drug(_concept(name)) for name in entry.concepts)
        terms += [Term(issue, text.strip(), False, drug) for text in entry.terms]
        terms += [Term(issue, text.strip(), True, drug) for text in entry.exact]
        terms += [Term("", text.strip()) for text in entry.unless]
    if not entries:
        raise ValueError("it has no issues")
    owners: dict[str, str] = {}
    for term in terms:
        if not _WORD.match(fold(term.text)):
            raise ValueError(f"the term {term.text!r} must start with a letter or digit")
        if owners.setdefault(re.sub(_GAP, " ", fold(term.text)), term.issue) != term.issue:
            raise ValueError(f"the term {term.text!r} is listed in two places")
    terms += [t for t in _concept_terms(entries, Lexicon(terms)) if fold(t.text) not in owners]
    if empty := entries.keys() - {term.issue for term in terms}:
        raise ValueError(f"other issues hold every term of {min(empty)!r}")
    places = {issue: place for place, issue in enumerate(["", *entries])}
    return sorted(terms, key=lambda term: places[term.issue])


def _concept(name: str) -> str:
    """The id of the concept with this id, name or wording."""
    if name in loaded_tables().concepts:
        return name
    if found := loaded_tables().wordings.get(key(name)):
        return found
    raise ValueError(f"the vocabulary has no condition, symptom or drug called {name!r}")


def _is_drug(concept: str) -> bool:
    return loaded_tables().concepts[concept][2] == "drug"


def _concept_terms(entries: dict[str, _Entry], listed: Lexicon) -> Iterator[Term]:
    """The wordings of the issues' concepts, and the longer ones that mean something else.

    A concept that two issues name goes to the narrower, so one drug can be taken out of its class.
    """
    widest_first = sorted(entries, key=lambda issue: -len(entries[issue].concepts))
    issues = {_concept(name): issue for issue in widest_first for name in entries[issue].concepts}
    if not issues:
        return
    tables = loaded_tables()
    own = {phrase: id for phrase, id in tables.wordings.items() if id in issues}
    for phrase, id in own.items():
        yield from _spellings(tables, phrase, issues[id], _is_drug(id))
    matcher, firsts = Matcher(own), {phrase.partition(" ")[0] for phrase in own}
    for phrase in tables.wordings:
        if phrase in own or firsts.isdisjoint(words := phrase.split()):
            continue
        if any(matcher.candidates(words)) and not listed.find(phrase):
            yield from _spellings(tables, phrase, "", False)


def _spellings(tables: Tables, phrase: str, issue: str, drug: bool) -> Iterator[Term]:
    """The vocabulary keeps a wording without its capitals and apostrophes."""
    text = re.sub(r" ([/.,]) ", r"\1", phrase)
    if capitals := tables.cased.get(phrase):
        text = text.replace(capitals.lower(), capitals)
    for spelling in dict.fromkeys([text, _LOST_APOSTROPHE.sub("'", text, count=1)]):
        yield Term(issue, spelling, bool(capitals), drug)
