"""The concepts that can be found, and finding them in a text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from msgspec.structs import replace

from peerwell.concepts import context
from peerwell.concepts.phrases import Matcher, Memo, Reader, Reading, key
from peerwell.concepts.tables import NOTHING, Tables, loaded_tables
from peerwell.errors import InputError
from peerwell.frames import RowsByText, as_texts

KINDS = ("condition", "symptom", "drug")
LONGEST_WORDING = 200  # characters

# May stand inside a wording: "pain in knee" finds "pain in my left knee".
_FILLER_WORDS = """a an the my his her their our your both left right very really so too extremely
quite pretty bit little all always still just even ever constantly completely totally much any some
more of about over almost nearly been has would now also physically basically lot"""
_FILLERS = frozenset([*_FILLER_WORDS.split(), "\n", *map(str, range(300))])


@dataclass(frozen=True, slots=True)
class Concept:
    """`text[start:end]` names a condition, symptom or drug."""

    id: str
    name: str
    kind: str
    start: int
    end: int
    negated: bool = False
    use: str | None = None  # of a drug: "taking", "stopped" or "considering", where it is said


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    name: str  # in plain words
    technical: str  # as a clinician would write it; often the same
    kind: str
    wordings: tuple[str, ...]  # in lower case, without apostrophes or hyphens


class Vocabulary:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._reader = Reader(tables.slips)

    @staticmethod
    @cache
    def shipped() -> "Vocabulary":
        return Vocabulary(loaded_tables())

    @property
    def fingerprint(self) -> str:
        """Changes whenever what is found could. For the keys of caches."""
        return self._tables.fingerprint

    def extended(self, own_words: Iterable[tuple[str, str, str]]) -> "Vocabulary":
        """A copy that knows each (wording, concept's id or name, kind). Own wordings win.

        A name that no concept of that kind has makes a new concept, which its name finds too.
        """
        if not (own_words := [(wording, concept, kind) for wording, concept, kind in own_words]):
            return self
        old = self._tables
        concepts, wordings, cased = dict(old.concepts), dict(old.wordings), dict(old.cased)
        for wording, concept, kind in own_words:
            phrase = _checked(wording)
            if concept not in concepts:
                if kind not in KINDS:
                    raise InputError(f"The kind must be one of {', '.join(KINDS)}, not {kind!r}.")
                name, called = " ".join(concept.split()), _checked(concept)
                concept = wordings.get(called, NOTHING)
                if concept == NOTHING or concepts[concept][2] != kind:
                    concept = f"own:{kind}:{called.replace(' ', '-')}"
                    concepts.setdefault(concept, (name, name, kind))
                    wordings.setdefault(called, concept)
            wordings[phrase] = concept
            cased.pop(phrase, None)
        own = {word for phrase in wordings.keys() - old.wordings.keys() for word in phrase.split()}
        slips = {slip: word for slip, word in old.slips.items() if slip not in own}
        tables = replace(old, concepts=concepts, wordings=wordings, cased=cased, slips=slips)
        return Vocabulary(tables.stamped(own_words))

    def __contains__(self, id: str) -> bool:
        return id in self._tables.concepts

    def entry(self, id: str) -> Entry:
        if id not in self:
            raise InputError(f"There is no concept with the id {id!r}.")
        return Entry(id, *self._tables.concepts[id], tuple(self._wordings_of.get(id, ())))

    def lookup(self, typed: str, limit: int = 10) -> list[Entry]:
        """Concepts with a wording that is `typed`, then that starts with it, then that holds it."""
        if not (wanted := " ".join(self._reader.read(" ".join(typed.split())).words)):
            return []
        inside, wordings = " " + wanted, self._tables.wordings
        near = [phrase for phrase in wordings if phrase.startswith(wanted) or inside in phrase]
        near.sort(key=lambda phrase: (not phrase.startswith(wanted), len(phrase)))
        ids = [id for id in dict.fromkeys(map(wordings.__getitem__, near)) if id != NOTHING]
        return [self.entry(id) for id in ids[:limit]]

    def find(self, text: str) -> list[Concept]:
        """From left to right. They never overlap: the longest at a word wins."""
        reading, concepts = self._reader.read(text), self._tables.concepts
        return [
            Concept(id, concepts[id][0], kind, *reading.span(first, last), *said)
            for id, (first, last, kind), said in self._in_context(text, reading)
        ]

    def said(self, text: str) -> set[tuple[str, str, str, bool, str | None]]:
        """The id, name, kind, negation and use of what `find` gives. Quicker without places."""
        found, concepts = self._in_context(text, self._reader.read(text)), self._tables.concepts
        return {(id, concepts[id][0], span[2], *said) for id, span, said in found}

    def _in_context(
        self, text: str, reading: Reading
    ) -> Iterator[tuple[str, tuple[int, int, str], tuple[bool, str | None]]]:
        found, concepts = list(self._matches(text, reading)), self._tables.concepts
        spans = [(first, last, concepts[id][2]) for id, first, last in found]
        ids = [id for id, _, _ in found]
        return zip(ids, spans, context.read(reading.words, spans), strict=True)

    def _matches(self, text: str, reading: Reading) -> Iterator[tuple[str, int, int]]:
        cased, words, reached = self._tables.cased, reading.words, -1
        holds = Memo(text.__contains__)  # which mostly spares working out the places
        for first, last, phrase, id in self._matcher.candidates(words):
            if first <= reached:
                continue
            if capitals := cased.get(phrase):
                if not holds[capitals] or capitals not in text[slice(*reading.span(first, last))]:
                    continue
                if id != NOTHING and capitals.lower() in words[first : last + 1]:
                    # In "has MS", the other words only show which MS is meant.
                    reached, at = last, words.index(capitals.lower(), first)
                    yield id, at, at
                    continue
            reached = last
            if id != NOTHING:
                yield id, first, last

    @cached_property
    def _matcher(self) -> Matcher[str]:
        return Matcher(self._tables.wordings, _FILLERS)

    @cached_property
    def _wordings_of(self) -> dict[str, list[str]]:
        grouped: dict[str, list[str]] = {}
        for phrase, id in self._tables.wordings.items():
            grouped.setdefault(id, []).append(phrase)
        return grouped


def find_concepts(texts: Iterable[str]) -> RowsByText[Concept]:
    """For each text, the conditions, symptoms and drugs that it names."""
    return RowsByText(map(Vocabulary.shipped().find, as_texts(texts)), Concept)


def _checked(wording: str) -> str:
    if len(wording) > LONGEST_WORDING:
        raise InputError(f"A wording can have at most {LONGEST_WORDING} characters.")
    if not re.match(r"\w", phrase := key(wording)):
        raise InputError(f"The wording {wording!r} must start with a letter or digit.")
    return phrase
