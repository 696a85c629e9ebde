"""How technical an English text is, from its surface alone."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

from peerwell.frames import as_texts
from peerwell.text.english import per_million
from peerwell.text.words import words

ReadingLevel = Literal["plain", "moderate", "technical"]

# A logistic curve through people's ratings of sentences. training/technicality.py prints these.
_INTERCEPT = -1.607
_WEIGHTS = (0.774, 0.276, 0.449, -0.043, 0.086, -0.047, -0.139)

_PLAIN_BELOW, _TECHNICAL_FROM = 0.58, 0.72
_CHARACTERS_READ = 6000
# People write run-on sentences, or none at all, without being any more technical.
_LONGEST_SENTENCE = 45
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)%]{2})[.?!]+[\"”’]?\s+|\n+", re.IGNORECASE)
_LINK = re.compile(r"https?://\S+|www\.\S+|@\w+")
_COMMON_ZIPF, _RAREST_ZIPF = 5.5, 1.0  # log10 of uses in a billion words
# A short word that no list knows is more often a slip of the fingers than jargon.
_SHORTEST_JARGON, _SLIP_ZIPF = 10, 3.5


def technicality(texts: Iterable[str]) -> list[float]:
    """For each text, from 0 (lay) to 1 (technical). It needs no fitting and no download."""
    listed = [text or "" for text in texts] if isinstance(texts, list | Iterator) else texts
    return list(map(technicality_of, as_texts(listed)))


def reading_level(score: float) -> ReadingLevel:
    if score < _PLAIN_BELOW:
        return "plain"
    return "moderate" if score < _TECHNICAL_FROM else "technical"


def sentence_features(sentence: str) -> tuple[float, ...] | None:
    """None for a sentence without words."""
    tokens = words(sentence)
    spelled = [token for token in tokens if not token[0].isdigit()]
    if not spelled:
        return None
    rarities = sorted((_rarity(token.lower()) for token in spelled), reverse=True)
    shouted = sentence.isupper()
    return (
        sum(rarities) / len(rarities),
        sum(rarities[:3]) / 3,
        math.log(min(len(tokens), _LONGEST_SENTENCE)),
        sum(min(len(token), 16) for token in spelled) / len(spelled),
        0.0 if shouted else math.log1p(sum(len(t) > 1 and t.isupper() for t in spelled)),
        math.log1p(len(tokens) - len(spelled)),
        math.log1p(sentence.count("(")),
    )


def technicality_of(text: str) -> float:
    """The mean over sentences, so that length alone does not make a text technical."""
    total = size = 0.0
    for sentence in _SENTENCE_END.split(_LINK.sub(" ", text[:_CHARACTERS_READ])):
        if features := sentence_features(sentence):
            logit = _INTERCEPT + sum(w * x for w, x in zip(_WEIGHTS, features, strict=True))
            total += len(sentence) / (1 + math.exp(-logit))
            size += len(sentence)
    return total / size if size else 0.0


@lru_cache(maxsize=200_000)
def _rarity(word: str) -> float:
    uses = per_million(word)
    if not uses and word.isalpha() and len(word) < _SHORTEST_JARGON:
        return _COMMON_ZIPF - _SLIP_ZIPF
    zipf = math.log10(1000 * uses or 1)
    return _COMMON_ZIPF - min(max(zipf, _RAREST_ZIPF), _COMMON_ZIPF)
