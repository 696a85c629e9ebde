"""Weighs the words of a question."""

import math
from collections import Counter, defaultdict

from peerwell.text.words import STOP_WORDS, per_million, term_of, words

_MOST_RARITY = 4


def term_weights(query: str) -> dict[str, float]:
    """A word that is rare in English says more than the chat around it, however rare that chat
    is in the index. Repeats count by their root."""
    typed = words(query.lower())
    counts = Counter([word for word in typed if word not in STOP_WORDS] or typed)
    weights: defaultdict[str, float] = defaultdict(float)
    for word, count in counts.items():
        rarity = _MOST_RARITY - math.log10(max(1.0, per_million(word)))
        weights[term_of(word)] += math.sqrt(count * max(1.0, rarity))
    return dict(weights)
