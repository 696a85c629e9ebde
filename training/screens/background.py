"""Real passages as harmless examples: at random, and those that look most like each harm."""

from pathlib import Path

import numpy as np
import polars as pl

from peerwell.arrays import Floats
from peerwell.classify.classifiers import fit_classifier
from peerwell.classify.passages import passages
from peerwell.safety.harms import KINDS, CuratedTerms
from training.screens import examples
from training.screens.examples import HARMLESS, sample, table_of

_SUSPECT = 2.5  # log odds that the terms add to a passage
_LEARNT_AS_HARMLESS = 12_000


class Background:
    """A rough word model, learnt from the written examples, picks the passages worth a look."""

    def __init__(self, data: Path, random: np.random.Generator) -> None:
        self._terms = CuratedTerms()
        self.posts = examples.read_patients(data)
        self.passages = [part for post in self.posts for part in passages(post)]
        self.tweets, self.reference = examples.read_tweets(data), examples.read_reference(data)
        ordinary = sample(self.passages + self.tweets, _LEARNT_AS_HARMLESS, random)
        table = pl.concat(
            [examples.read_written(), examples.read_general(), self.harmless(ordinary)]
        )
        rows = self._terms.describe(table["text"].to_list())
        known = {kind: table[kind].is_not_null().to_numpy() for kind in KINDS}
        self._rough = [
            fit_classifier(rows[known[kind]], table[kind].drop_nulls(), penalty=0.1)
            for kind in KINDS
        ]
        self._real = self.passages + self.tweets + self.reference
        self._ranks = np.argsort(-self.roughly(self._real), axis=0)

    def roughly(self, texts: list[str]) -> Floats:
        """Texts by KINDS."""
        rows = self._terms.describe(texts)
        return np.column_stack([each.log_odds(rows) for each in self._rough])

    def lookalikes(self, each: int) -> list[str]:
        return [self._real[row] for row in dict.fromkeys(self._ranks[:each].ravel())]

    def harmless(self, texts: list[str]) -> pl.DataFrame:
        """A kind whose terms a text holds may be true of it, so that kind is left unknown."""
        suspect = self._terms.describe(texts).dense @ self._terms.weights >= _SUSPECT
        doubts = {kind: suspect[:, number] for number, kind in enumerate(KINDS)}
        return table_of(texts, HARMLESS).with_columns(
            pl.when(pl.Series(~doubt)).then(name).alias(name)
            for name, doubt in (doubts | {"tone": doubts["crisis"]}).items()
        )
