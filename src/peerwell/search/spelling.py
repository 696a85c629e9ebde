"""Corrects slips in a query to words of the index, and leaves alone whatever may be meant.

Names of different drugs and conditions can be a letter or two apart, and the index may hold only
one of them. So a word's absence from the index is no evidence of a slip: English decides too.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from rapidfuzz import process
from rapidfuzz.distance import OSA

from peerwell.records import Correction
from peerwell.search.lexical import LexicalIndex
from peerwell.store.gate import Gate
from peerwell.text.english import english_words, per_million
from peerwell.text.words import spellable_words, term_of, words

_SHORTEST, _SHORTEST_LISTED, _SHORTEST_WITH_TWO_SLIPS = 5, 7, 8
_MOST_SLIPS = 3
_MOST_WORDS_CHECKED = 12
_HOLDERS_CHECKED = 200
# Uses in a million words of English. The word list holds popular misspellings, all rarer than this.
_SURELY_A_WORD = 0.5
_LISTED_SLIP_RATIO = 50  # how much commoner in English a word is than its listed misspelling
_INDEXED_SLIP_RATIO = 10  # the same in the index, where members misspell too
_RIVAL_RATIO = 10
# Parts of medical words that look alike and mean different things.
_TELLING_PARTS = re.compile(
    r"hyper|hypo|micro|macro|inter|intra|^ab|^ad|^ante|^anti|phag|phas|plas|ureter|urethr|ile|ili"
)
_SOUNDS = (
    ("'", ""), ("ph", "f"), ("c(?=[eiy])|z", "s"), ("ch(?=[lr])|c(?!h)|q", "k"), ("x", "ks"),
    ("(?<=s)th?(?=m)|(?<=[aeiour])h(?![aeiou])|(?<=r)h", ""), ("(?<=.)y", "i"), ("ai", "a"),
    ("oo", "u"), ("[aoe]e|ea(?=.)", "e"), (r"(.)\1+", r"\1"),
    ("(?<=[aeiou][^aeiou])e(?=s?$)", ""),
)  # fmt: skip


def find_corrections(query: str, index: LexicalIndex, gate: Gate) -> tuple[Correction, ...]:
    doubtful = (word for word in _checkable(query) if per_million(word) < _SURELY_A_WORD)
    return tuple(
        Correction(typed, meant)
        for typed in islice(doubtful, _MOST_WORDS_CHECKED)
        if (meant := _meant(typed, index, gate))
    )


def corrected(query: str, corrections: Iterable[Correction]) -> str:
    for correction in corrections:
        query = re.sub(rf"\b{correction.typed}\b", correction.corrected, query, flags=re.I)
    return query


def _checkable(query: str) -> list[str]:
    """Short words in capitals are abbreviations, such as FXTAS."""
    capitals = {w.lower() for w in words(query) if w.isupper() and len(w) < _SHORTEST_LISTED}
    return [w for w in spellable_words(query) if len(w) >= _SHORTEST and w not in capitals]


def _meant(typed: str, index: LexicalIndex, gate: Gate) -> str | None:
    counts = index.words_from(typed[0])
    own = counts[typed] if typed in counts and _is_shown(typed, index, gate) else 0
    near = [
        (word, indexed)
        for form in {typed, typed.removesuffix("s")}
        for indexed in _near(form, list(counts), _MOST_SLIPS)
        for word in _with_possessive(indexed)
        if _is_slip_for(typed, word)
        and counts[indexed] >= own * (1 if _spoken(typed) == _spoken(word) else _INDEXED_SLIP_RATIO)
    ]
    near.sort(key=lambda pair: (_remoteness(typed, pair[0]), -per_million(pair[0]), pair))
    for word, indexed in near:
        if _is_shown(indexed, index, gate):
            needless = term_of(indexed) == term_of(typed)
            return None if needless or _has_rival(typed, word) else word
    return None


def _with_possessive(word: str) -> list[str]:
    """The index holds "Crohn's" as "crohn", or as "crohns"."""
    possessive = word.removesuffix("s") + "'s"
    return [word, possessive] if per_million(possessive) > per_million(word) else [word]


def _remoteness(typed: str, word: str) -> tuple[bool, int]:
    """Whether it sounds different, which counts most, and by how many slips it is written so."""
    return _spoken(typed) != _spoken(word), OSA.distance(typed, word.replace("'", ""))


def _is_slip_for(typed: str, word: str) -> bool:
    if per_million(word) <= _LISTED_SLIP_RATIO * per_million(typed):
        return False  # also if English lacks `word`, which may then be a member's own slip
    parts = _TELLING_PARTS.findall(typed), _TELLING_PARTS.findall(word)
    if all(parts) and parts[0] != parts[1]:
        return False
    sounds_different, distance = _remoteness(typed, word)
    alike = _consonants(typed) == _consonants(word)
    if per_million(typed):  # brands differ from words in their ending: Lyrica, Concerta
        is_close = distance == 1 and alike and typed[-1] == word[-1]
        return len(typed) >= _SHORTEST_LISTED and (is_close or not sounds_different)
    is_close = distance == 2 and alike and len(typed) >= _SHORTEST_WITH_TWO_SLIPS
    return distance == 1 or is_close or not sounds_different


def _has_rival(typed: str, word: str) -> bool:
    """Whether another English word, in the index or not, could as well have been meant."""
    others = english_words(typed[0])
    if typed.startswith(word) and any(other.startswith(typed) for other in others):
        return True  # a longer word, cut short
    sounds_different, distance = _remoteness(typed, word)
    name = word.removesuffix("'s")
    return any(
        term_of(rival) != term_of(name)
        and not rival.startswith(name)
        and per_million(rival) * _RIVAL_RATIO > per_million(word)
        and (sounds_different or _spoken(rival) == _spoken(typed))
        for rival in _near(typed, others, distance)
    )


def _is_shown(word: str, index: LexicalIndex, gate: Gate) -> bool:
    keys = index.holders(word, _HOLDERS_CHECKED)
    return any(gate.documents(part) or gate.posts(part) for part in (keys[:3], keys[3:]))


def _near(typed: str, choices: Sequence[str], most: int) -> Iterator[str]:
    found = process.extract(typed, choices, scorer=OSA.distance, score_cutoff=most, limit=None)
    return (word for word, distance, _ in found if distance)


@lru_cache(maxsize=4096)
def _spoken(word: str) -> str:
    """A word without its silent letters, and with one spelling for each sound."""
    for written, spoken in _SOUNDS:
        word = re.sub(written, spoken, word)
    return word


def _consonants(word: str) -> str:
    return re.sub(r"(?<=.)[aeiouh]", "", _spoken(word))
