"""Topics in words that people can read."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from peerwell.search.dialects.models import Models

_WORDS_SHOWN = 10
_FEWEST_USES = 1.5  # expected tokens; below it, a word is in the topic by smoothing or by chance


@dataclass(frozen=True)
class Topic:
    number: int
    lay_words: list[str]
    technical_words: list[str]
    technicality: float  # the share of its tokens that are technical
    share: float  # of all tokens in the training texts


def describe(models: "Models") -> list[Topic]:
    """A topic's words are those that are both common in it and more common than elsewhere."""
    beta, usage = models.taulda.beta, models.usage.astype(float)

    def telling(dialect: int, topic: int) -> list[str]:
        rates = beta[:, dialect, topic]
        used = np.flatnonzero(rates * usage[dialect, topic] >= _FEWEST_USES)
        weights = rates[used] * np.log(rates[used] / models.rates[used])
        return [models.words[word] for word in used[np.argsort(-weights)[:_WORDS_SHOWN]]]

    return [
        Topic(
            topic,
            telling(0, topic),
            telling(1, topic),
            float(usage[1, topic] / max(size, 1e-9)),
            float(size / usage.sum()),
        )
        for topic, size in enumerate(usage.sum(axis=0))
    ]
