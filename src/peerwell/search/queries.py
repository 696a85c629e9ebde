"""Weighs the words of a question."""

import math
from collections import Counter, defaultdict
from itertools import pairwise

from peerwell.text.english import per_million
from peerwell.text.words import STOP_WORDS, other_forms, term_of, words

_MOST_RARITY = 4
_OTHER_FORM_WEIGHT = 0.5


def term_weights(query: str) -> dict[str, float]:
    """A word that is rare in English says more than the chat around it, however rare that chat
    is in the index. Repeats count by their root."""
    typed = words(query.lower())
    counts = Counter([word for word in typed if word not in STOP_WORDS] or typed)
    weights: defaultdict[str, float] = defaultdict(float)
    for word, count in counts.items():
        rarity = _MOST_RARITY - math.log10(max(1.0, per_million(word)))
        weights[term_of(word)] += math.sqrt(count * max(1.0, rarity))
    return dict.fromkeys(_other_forms(query, typed), _OTHER_FORM_WEIGHT) | weights


def _other_forms(query: str, typed: list[str]) -> list[str]:
    """A text may join any two words that the query parts, as in "selfharm"."""
    joined = (
        term_of(a + b)
        for a, b in pairwise(typed)
        if (a + b).isascii() and (a + b).isalpha() and not {a, b} & STOP_WORDS
    )
    return [*(form.term for form in other_forms(query)), *joined]
