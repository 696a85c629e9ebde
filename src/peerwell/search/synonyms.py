"""Other wordings of the conditions, symptoms and drugs that a query names."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from peerwell.records import Correction
from peerwell.text.english import per_million
from peerwell.text.words import STOP_WORDS, find_terms, term_of, words

if TYPE_CHECKING:
    from peerwell.concepts import Entry, Vocabulary

_MOST_CONCEPTS, _MOST_WORDINGS = 8, 40
_RARE_PER_MILLION = 3


class Synonyms(NamedTuple):
    typed: frozenset[str]  # the query's terms for one concept
    others: list[tuple[str, ...]]  # a text needs every term of one of these


def find_synonyms(
    query: str, weights: Mapping[str, float], vocabulary: "Vocabulary", own: Iterable[str]
) -> list[Synonyms]:
    """`own` holds the community's wordings, which count however everyday their words are."""
    typed: dict[str, set[str]] = {}
    trusted = {_terms(wording.replace("'", "").replace("’", "")) for wording in own}
    for concept in vocabulary.find(query):
        terms = map(term_of, words(query[concept.start : concept.end]))
        typed.setdefault(concept.id, set()).update(weights.keys() & terms)
    found = []
    for concept_id, own_terms in list(typed.items())[:_MOST_CONCEPTS]:
        wordings = _wordings(vocabulary.entry(concept_id), own_terms, trusted)
        others = [terms for terms in wordings if own_terms.difference(terms)]
        # A text with "diabetes" alone must not count as having all of "type 2 diabetes".
        if others := [terms for terms in others if not own_terms.issuperset(terms)]:
            found.append(Synonyms(frozenset(own_terms), others[:_MOST_WORDINGS]))
    return found


def terms_used(text: str, synonyms: Sequence[Synonyms]) -> set[str]:
    """The terms of the other wordings that a text holds whole, for its snippet to show."""
    if not (wordings := [terms for each in synonyms for terms in each.others]):
        return set()
    held = {found.term for found in find_terms(text, {t for terms in wordings for t in terms})}
    return {term for terms in wordings if held.issuperset(terms) for term in terms}


def keeps_meaning(correction: Correction, vocabulary: "Vocabulary") -> bool:
    """The name of one drug is no slip for another, or for an everyday word."""
    typed = [concept.id for concept in vocabulary.find(correction.typed) if concept.kind == "drug"]
    return not typed or typed == [concept.id for concept in vocabulary.find(correction.corrected)]


def _wordings(
    entry: "Entry", typed: set[str], own: Collection[tuple[str, ...]]
) -> list[tuple[str, ...]]:
    """The index knows no order of words, so most phrases would match texts on other things."""
    names = [entry.name, entry.technical]
    chosen = [wording for wording in entry.wordings if own and _terms(wording) in own]
    chosen += [name for name in names if entry.kind != "drug" or any(map(_is_rare, words(name)))]
    # A condition's other wordings include its kinds, and one kind must not find another.
    if entry.kind != "condition" or any(typed.issubset(_terms(name)) for name in names):
        chosen += [wording for wording in entry.wordings if wording.isalnum() and _is_rare(wording)]
    chosen += [name for name in names if name.isalpha()]
    return list(dict.fromkeys(filter(None, map(_terms, chosen))))


def _terms(wording: str) -> tuple[str, ...]:
    """A single letter stays, since it tells one vitamin or hepatitis from another."""
    kept = (word for word in words(wording.lower()) if word not in STOP_WORDS or len(word) == 1)
    return tuple(map(term_of, kept))


def _is_rare(word: str) -> bool:
    """Nor is it an abbreviation, or a common word with an ending, as "fitting" is."""
    commonness = max(per_million(word.lower()), per_million(term_of(word)))
    return len(word) > 4 and commonness < _RARE_PER_MILLION
