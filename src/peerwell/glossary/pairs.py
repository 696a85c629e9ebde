"""For each concept, the wording that most marks out members, and the one that marks the library."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os.path import commonprefix
from typing import TYPE_CHECKING

import numpy as np

from peerwell.arrays import Ints
from peerwell.glossary.uses import Uses
from peerwell.text.words import STOP_WORDS, words

if TYPE_CHECKING:
    from peerwell.concepts import Vocabulary

_FEWEST_POSTS = 3
_LEAST_LEAN = 0.1  # how much more of its concept's uses a wording has on its own side
_SHORTEST_ROOT, _LONGEST_ENDING = 3, 5
_BRITISH = re.compile(r"[ao](?=e)|(?<=o)u(?=r)")


@dataclass(frozen=True)
class Pair:
    concept: str  # its id
    kind: str
    members_say: str
    posts: int
    library_says: str
    documents: int


def find_pairs(
    uses: Uses,
    documents: list[int],
    shown: Callable[[list[int]], list[int]],
    vocabulary: "Vocabulary",
) -> list[Pair]:
    """The best attested first. `shown` is the gate, which the keys of posts must pass."""
    in_library = np.isin(uses.keys, documents)
    library = _by_concept(uses, uses.numbers[in_library])
    covered = np.array([concept in library for concept, _ in uses.wordings], bool)
    hopeful = np.unique(uses.keys[~in_library & covered[uses.numbers]])
    members = _by_concept(uses, uses.numbers[np.isin(uses.keys, shown(hopeful.tolist()))])
    pairs = []
    for concept in members.keys() & library.keys():
        said, written = members[concept], library[concept]
        if best := _contrast(said, written):
            lean, lay, formal = best
            kind = vocabulary.entry(concept).kind
            pair = Pair(concept, kind, lay, said[lay], formal, written[formal])
            pairs.append((-lean * math.log1p(pair.posts) * math.log1p(pair.documents), pair))
    return [pair for _, pair in sorted(pairs, key=lambda it: (it[0], it[1].concept))]


def _by_concept(uses: Uses, numbers: Ints) -> dict[str, Counter[str]]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (concept, wording), count in zip(uses.wordings, np.bincount(numbers), strict=False):
        if count:
            counts[concept][wording] = int(count)
    return counts


def _contrast(said: Counter[str], written: Counter[str]) -> tuple[float, str, str] | None:
    posts, documents = said.total(), written.total()
    lean = {it: said[it] / posts - written[it] / documents for it in said.keys() | written.keys()}
    return max(
        (
            (min(lean[lay], -lean[formal]), lay, formal)
            for lay in said
            if said[lay] >= _FEWEST_POSTS and lean[lay] >= _LEAST_LEAN
            for formal in written
            if -lean[formal] >= _LEAST_LEAN and differ(lay, formal)
        ),
        key=lambda it: (lean[it[1]] - lean[it[2]], it),
        default=None,
    )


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
    root = len(commonprefix([word, other]))
    shorter, longer = sorted((len(word), len(other)))
    is_root = root >= max(_SHORTEST_ROOT, shorter - 3) and longer - root <= _LONGEST_ENDING
    return word == other or is_root
