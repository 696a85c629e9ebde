"""Corrects slips in a query to words of the index, and leaves alone whatever may be meant.

Names of different drugs and conditions can be a letter or two apart, and the index may hold only
one of them. So a word's absence from the index is no evidence of a slip: English decides too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice

from rapidfuzz import process
from rapidfuzz.distance import OSA

from peerwell.records import Correction
from peerwell.search.lexical import LexicalIndex
from peerwell.store.gate import Gate
from peerwell.text.words import english, per_million, spellable_words, term_of, words

_SHORTEST, _SHORTEST_LISTED, _SHORTEST_WITH_TWO_SLIPS = 5, 7, 8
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
_SOUNDS = (("ph", "f"), ("c(?=[eiy])|z", "s"), ("[cq]", "k"), (r"(?<=.)[aeiouyh]", ""))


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
    least = _INDEXED_SLIP_RATIO * counts.get(typed, 0)
    if least and not _is_shown(typed, index, gate):
        least = 0
    near = [
        (distance, word)
        for word, distance in _near(typed, list(counts), 2)
        if counts[word] >= least and _is_slip_for(typed, word, distance)
    ]
    for distance, word in sorted(near, key=lambda item: (item[0], -per_million(item[1]), item[1])):
        if _is_shown(word, index, gate):
            needless = term_of(word) == term_of(typed)
            return None if needless or _has_rival(typed, word, distance) else word
    return None


def _is_slip_for(typed: str, word: str, distance: int) -> bool:
    if per_million(word) <= _LISTED_SLIP_RATIO * per_million(typed):
        return False  # also if English lacks `word`, which may then be a member's own slip
    parts = _TELLING_PARTS.findall(typed), _TELLING_PARTS.findall(word)
    if all(parts) and parts[0] != parts[1]:
        return False
    alike = _sound(typed) == _sound(word)
    if per_million(typed):  # brands differ from words in their ending: Lyrica, Concerta
        return distance == 1 and alike and len(typed) >= _SHORTEST_LISTED and typed[-1] == word[-1]
    return distance == 1 or (alike and len(typed) >= _SHORTEST_WITH_TWO_SLIPS)


def _has_rival(typed: str, word: str, distance: int) -> bool:
    """Whether another English word, in the index or not, could as well have been meant."""
    others = _english_by_initial()[typed[0]]
    if typed.startswith(word) and any(other.startswith(typed) for other in others):
        return True  # a longer word, cut short
    return any(
        term_of(rival) != term_of(word)
        and not rival.startswith(word)
        and per_million(rival) * _RIVAL_RATIO > per_million(word)
        for rival, _ in _near(typed, others, distance)
    )


def _is_shown(word: str, index: LexicalIndex, gate: Gate) -> bool:
    keys = index.holders(word, _HOLDERS_CHECKED)
    return any(gate.documents(part) or gate.posts(part) for part in (keys[:3], keys[3:]))


def _near(typed: str, choices: Sequence[str], most: int) -> Iterator[tuple[str, int]]:
    found = process.extract(typed, choices, scorer=OSA.distance, score_cutoff=most, limit=None)
    return ((word, int(distance)) for word, distance, _ in found if distance)


def _sound(word: str) -> str:
    """A word's consonants, roughly as spoken."""
    word = re.sub(r"(.)\1+", r"\1", word)
    for written, spoken in _SOUNDS:
        word = re.sub(written, spoken, word)
    return word


@cache
def _english_by_initial() -> dict[str, list[str]]:
    lists = defaultdict(list)
    for word in english():
        lists[word[0]].append(word)
    return lists
