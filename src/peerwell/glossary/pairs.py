"""For each concept, the wording that most marks out members, and the one that marks the library."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from rapidfuzz.distance import Prefix

from peerwell.arrays import Ints
from peerwell.glossary.uses import Uses
from peerwell.text.words import STOP_WORDS, words

if TYPE_CHECKING:
    from peerwell.concepts import Entry, Vocabulary

_FEWEST_POSTS = 3
_LONGEST_ABBREVIATION = 5
_SHORTEST_ROOT, _LONGEST_CHANGE, _LONGEST_ENDING = 3, 3, 5  # letters
_BRITISH = re.compile(r"[ao](?=e)|(?<=o)u(?=r)")


@dataclass(frozen=True, order=True)
class Pair:
    concept: str  # its id
    kind: str
    members_say: str
    posts: int
    library_says: str
    documents: int
    exact: bool  # or else only close in meaning


def find_pairs(
    uses: Uses,
    documents: list[int],
    shown: Callable[[list[int]], list[int]],
    vocabulary: "Vocabulary",
    own: Container[str],
) -> list[Pair]:
    """The exact and best attested first.

    `shown` is the gate, which the keys of posts must pass. `own` has the community's wordings.
    """
    in_library = np.isin(uses.keys, documents)
    library = _by_concept(uses, uses.numbers[in_library])
    covered = np.array([concept in library for concept, _ in uses.wordings], bool)
    hopeful = np.unique(uses.keys[~in_library & covered[uses.numbers]])
    members = _by_concept(uses, uses.numbers[np.isin(uses.keys, shown(hopeful.tolist()))])
    best = (
        max(_candidates(vocabulary.entry(it), members[it], library[it], own), default=None)
        for it in members.keys() & library.keys()
    )
    return [pair for _, pair in sorted(filter(None, best), reverse=True)]


def _by_concept(uses: Uses, numbers: Ints) -> dict[str, Counter[str]]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (concept, wording), count in zip(uses.wordings, np.bincount(numbers), strict=False):
        if count:
            counts[concept][wording] = int(count)
    return counts


def _candidates(
    entry: "Entry", said: Counter[str], written: Counter[str], own: Container[str]
) -> Iterator[tuple[tuple[bool, float], Pair]]:
    """With their rank. Each wording must make up more of the concept's uses on its own side."""
    posts, documents = said.total(), written.total()
    lean = {it: said[it] / posts - written[it] / documents for it in said.keys() | written.keys()}
    for lay in (it for it in said if said[it] >= _FEWEST_POSTS and lean[it] > 0):
        for formal in (it for it in written if lean[it] < 0 and differ(lay, it)):
            names = [it for it in (lay, formal) if _is_name(it, entry)]
            exact = bool(names) and (
                entry.kind == "drug"
                or all(it in names or it in own or _shortens(it, names[0]) for it in (lay, formal))
            )
            # A concept's other wordings may be narrower. With conditions, that would mislead.
            if exact or (names and entry.kind == "symptom"):
                counts = said[lay], written[formal]
                support = (lean[lay] - lean[formal]) * math.prod(map(math.log1p, counts))
                shown = [it.upper() if _is_initials(it, names[-1]) else it for it in (lay, formal)]
                pair = Pair(entry.id, entry.kind, shown[0], counts[0], shown[1], counts[1], exact)
                yield (exact, support), pair


def _is_name(wording: str, entry: "Entry") -> bool:
    """Whether it is the concept's plain or technical name, but for endings and order."""
    own = _telling(wording)
    names = map(_telling, (entry.name, entry.technical))
    return any(_all_among(own, name) and _all_among(name, own) for name in names)


def _is_initials(wording: str, name: str) -> bool:
    return len(wording) > 1 and wording == "".join(word[0] for word in words(name))


def _shortens(wording: str, name: str) -> bool:
    """As "afib" does atrial fibrillation: it has each word's initial, and no other's letter."""
    parts = (word[0] + "".join(f"{letter}?" for letter in word[1:]) for word in words(name))
    return len(wording) <= _LONGEST_ABBREVIATION and bool(re.fullmatch("".join(parts), wording))


def differ(one: str, other: str) -> bool:
    """Whether each has a word that the other lacks, in any order, spelling or ending."""
    first, second = _telling(one), _telling(other)
    if _share_a_root("".join(first), "".join(second)):
        return False
    return not (_all_among(first, second) or _all_among(second, first))


def _telling(wording: str) -> list[str]:
    return [_BRITISH.sub("", word) for word in words(wording.lower()) if word not in STOP_WORDS]


def _all_among(some: Iterable[str], others: list[str]) -> bool:
    return all(any(_share_a_root(word, other) for other in others) for word in some)


def _share_a_root(word: str, other: str) -> bool:
    root = Prefix.similarity(word, other)
    shorter, longer = sorted((len(word), len(other)))
    is_root = (
        root >= max(_SHORTEST_ROOT, shorter - _LONGEST_CHANGE) and longer - root <= _LONGEST_ENDING
    )
    return word == other or is_root or _same_consonants(word, other)


def _same_consonants(word: str, other: str) -> bool:
    """An ending can change a vowel, as from "swelling" to "swollen"."""
    shorter, longer = sorted((re.sub("[aeiou]", "", it) for it in (word, other)), key=len)
    return len(shorter) > _SHORTEST_ROOT and shorter in (longer, longer[:-1])
