"""A community's words: those that it adds, and its glossary."""

import math
from typing import TYPE_CHECKING

from peerwell.errors import InputError
from peerwell.glossary.pairs import Pair, find_pairs
from peerwell.glossary.uses import as_counted, catch_up, document_keys
from peerwell.store.database import Database
from peerwell.store.gate import Gate
from peerwell.store.own_words import OwnWord, own_words, vocabulary_of
from peerwell.text.words import content_terms, words

if TYPE_CHECKING:
    from peerwell.concepts import Concept, Vocabulary

MOST_OWN_WORDS, LONGEST_WORDING = 1000, 100


class Words:
    def __init__(self, database: Database) -> None:
        self._database = database

    def glossary(self, seconds: float = math.inf) -> tuple[list[Pair], int]:
        """The pairs, after reading new texts for so long, and how many texts are still unread."""
        database = self._database
        if not (documents := document_keys(database)):
            return [], 0
        vocabulary = vocabulary_of(database)
        uses, unread = catch_up(database, vocabulary, seconds)
        own = {as_counted(word.wording) for word in self.own()}
        return find_pairs(uses, documents, Gate(database).shown_keys, vocabulary, own), unread

    def own(self) -> list[OwnWord]:
        return own_words(self._database)

    def add(self, wording: str, means: str, kind: str | None = None) -> None:
        """`means` is any name of a known concept. With a `kind`, it may name a new one."""
        wording, means = _tidied(wording), _tidied(means)
        with self._database.writing():
            own, vocabulary = self.own(), vocabulary_of(self._database)
            if len(own) >= MOST_OWN_WORDS:
                raise InputError(f"A community can add {MOST_OWN_WORDS:,} wordings. Remove one.")
            word = _word_for(wording, means, kind, vocabulary)
            if known := _named(wording, vocabulary):
                is_own = any(_named(each.wording, vocabulary) == known for each in own)
                # One drug must never be found in place of another.
                if known.id == word.concept or known.kind == "drug" or is_own:
                    raise InputError(f"“{wording}” already means {known.name}.")
            _refuse_other_drug(word, vocabulary)
            vocabulary.extended([(wording, word.concept or word.name, word.kind)])  # or refuses
            self._database.execute("INSERT OR REPLACE INTO own_words VALUES (?, ?, ?, ?)", word)

    def remove(self, wording: str) -> None:
        """One that is not there is left so."""
        self._database.write("DELETE FROM own_words WHERE wording = ?", [" ".join(wording.split())])


def _tidied(typed: str) -> str:
    if len(typed) > LONGEST_WORDING:
        raise InputError(f"A wording or a name can have up to {LONGEST_WORDING} characters.")
    if not content_terms(typed):
        raise InputError(
            "Give a wording and what it means, each with a word more telling than “it”."
        )
    return " ".join(typed.split())


def _word_for(wording: str, means: str, kind: str | None, vocabulary: "Vocabulary") -> OwnWord:
    if concept := _named(means, vocabulary):
        return OwnWord(wording, concept.id, concept.name, concept.kind)
    if kind:
        return OwnWord(wording, "", means, kind)
    near = ", ".join(entry.name for entry in vocabulary.lookup(means, 3))
    raise InputError(
        f"Peerwell does not know “{means}”. Try another name{near and f' ({near})'}, or say "
        "that it is a new condition, symptom or drug."
    )


def _refuse_other_drug(word: OwnWord, vocabulary: "Vocabulary") -> None:
    """No "metformin XR" is insulin, though "night insulin" may be insulin glargine."""
    if word.concept and word.kind == "drug":
        for held in vocabulary.find(word.wording):
            if held.kind == "drug" and not {*words(held.name.lower())} <= {
                *words(word.name.lower())
            }:
                raise InputError(f"“{word.wording}” names {held.name}, which is not {word.name}.")


def _named(text: str, vocabulary: "Vocabulary") -> "Concept | None":
    """The concept that the whole of a text names."""
    found = vocabulary.find(text)
    return found[0] if found and words(text[found[0].start : found[0].end]) == words(text) else None
