"""Topics in words that people can read."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from peerwell.arrays import Floats, Ints, Mask
from peerwell.text.english import per_million

if TYPE_CHECKING:
    from peerwell.research.dialects.models import Models

_WORDS_SHOWN = 10
_FEWEST_USES = 1.5  # expected tokens; below it, a word is in the topic by smoothing or by chance
_EVERYDAY, _RARE = 300, 10  # uses in a million words of English
_JARGON_BELOW, _JARGON_WEIGHT = 0.5, 0.3  # members use jargon too, but it makes a poor lay word
_CHANCE_QUANTILE, _TIMES_CHANCE, _LEAST_COSINE = 0.99, 2, 0.05
_STUBS = {"aren", "couldn", "hadn", "hasn", "needn", "shouldn", "wasn", "weren", "wouldn"}
_SIZE_POWER = 0.25  # size counts for a little in the order


@dataclass(frozen=True)
class Topic:
    number: int
    lay_words: list[str]
    technical_words: list[str]
    technicality: float  # the share of its tokens that are technical
    share: float  # of all tokens in the training texts


def describe(models: "Models") -> list[Topic]:
    """The most telling first. Small talk is told by its everyday words and by living in replies."""
    beta, usage = models.taulda.beta, models.usage.astype(float)
    commonness = np.array([per_million(word) for word in models.words])
    interest = models.titled * np.log1p(_EVERYDAY / (commonness + _RARE))
    interest *= [word not in _STUBS for word in models.words]
    lay_interest = interest * np.where(commonness < _JARGON_BELOW, _JARGON_WEIGHT, 1)
    paired = _borne_out(models, interest)
    topics, worth = [], []
    for number, size in enumerate(usage.sum(axis=0)):
        rates, library = beta[:, 0, number], models.library[:, number]
        weights = rates * lay_interest * (rates * usage[0, number] >= _FEWEST_USES)
        lay = _best(weights * np.log(rates / models.rates))
        technical = _best(library * interest * paired[number])
        topics.append(
            Topic(
                number,
                [models.words[word] for word in lay],
                [models.words[word] for word in technical],
                float(usage[1, number] / max(size, 1e-9)),
                float(size / usage.sum()),
            )
        )
        worth.append(weights.sum() * usage[0, number] ** _SIZE_POWER)
    return sorted(topics, key=lambda topic: (not topic.technical_words, -worth[topic.number]))


def _borne_out(models: "Models", interest: Floats) -> Mask:
    """The model gives every topic a partner, and the texts may not agree.

    A topic's lay words must be closer to its own documents than to any other topic's, and far
    closer than the wrong pairings of this same fit come by chance.
    """
    rates = models.taulda.beta[:, 0]
    lay = (rates * np.log(rates / models.rates[:, None])).clip(min=0) * interest[:, None]
    library = models.library * (interest / models.titled)[:, None]  # documents hold no small talk
    lay, library = (side / np.linalg.norm(side, axis=0).clip(min=1e-12) for side in (lay, library))
    cosines = lay.T @ library
    wrong = cosines[~np.eye(len(cosines), dtype=bool) & library.any(axis=0)]
    chance = np.quantile(wrong, _CHANCE_QUANTILE, method="lower") if len(wrong) else 0
    least = np.maximum(cosines.max(axis=1), max(_TIMES_CHANCE * chance, _LEAST_COSINE))
    paired: Mask = cosines.diagonal() >= least
    return paired


def _best(weights: Floats) -> Ints:
    best = np.argsort(-weights, kind="stable")[:_WORDS_SHOWN]
    return best[weights[best] > 0]
