"""How technically a member writes. It is worked out on request, and never stored."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from peerwell.errors import NotFoundError
from peerwell.store.activity import has_member
from peerwell.store.database import Database
from peerwell.store.samples import latest_texts_by
from peerwell.text.language import is_foreign
from peerwell.text.technicality import technicality
from peerwell.text.words import words

Preference = Literal["plain", "technical", "any"]

_POSTS_FOR_LEVEL = 30
_FEWEST_WORDS = 100
# People read above the level at which they chat, so both lines sit below those for a text.
_PLAIN_BELOW, _TECHNICAL_FROM = 0.55, 0.68


@dataclass(frozen=True)
class TopicLiteracy:
    topic: int
    name: str
    technicality: float  # the share of their words on the topic that are technical
    evidence: int  # how many words that is a share of


@dataclass(frozen=True)
class LiteracyProfile:
    technicality: float | None  # of their latest posts; None if they have written no English
    evidence: int  # in words
    prefers: Preference
    topics: list[TopicLiteracy]  # most evidence first; empty until the topics are fitted


def literacy_profile(
    database: Database, member: str, by_topic: list[TopicLiteracy]
) -> LiteracyProfile:
    if not has_member(database, member):
        raise NotFoundError(f"There is no member {member!r}.")
    level, evidence = _level(latest_texts_by(database, member, _POSTS_FOR_LEVEL))
    return LiteracyProfile(level, evidence, _preference(level, evidence), by_topic)


def default_preference(database: Database, viewer: str) -> Preference:
    return _preference(*_level(latest_texts_by(database, viewer, _POSTS_FOR_LEVEL)))


def _level(texts: list[str]) -> tuple[float | None, int]:
    """Long posts count for more, but by the root, so that one pasted abstract does not decide."""
    texts = [text for text in texts if not is_foreign(text)]
    sizes = np.array([len(words(text)) for text in texts])
    if not sizes.any():
        return None, 0
    return float(np.average(technicality(texts), weights=np.sqrt(sizes))), int(sizes.sum())


def _preference(level: float | None, evidence: int) -> Preference:
    if level is None or evidence < _FEWEST_WORDS:
        return "any"
    if level < _PLAIN_BELOW:
        return "plain"
    return "technical" if level >= _TECHNICAL_FROM else "any"
