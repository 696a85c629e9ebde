"""Distils the quick judge: word weights that imitate the tuned encoder, on far more texts."""

from pathlib import Path

import numpy as np
import polars as pl

from peerwell.arrays import SavedModel
from peerwell.classify.classifiers import fit_classifier, logistic
from peerwell.classify.passages import passages
from peerwell.safety.harms import OUTPUTS, WORD_WEIGHTS, CuratedTerms, careful_judge
from training.screens import examples, tone
from training.screens.background import Background
from training.screens.examples import sample

TEMPERATURE = 2.0  # softened, the encoder's verdicts also say which harmless texts come close
PENALTY = 0.02
STEP = 1 / 16  # weights are rounded to it, which makes most of them zero


def build(data: Path) -> None:
    random = np.random.default_rng(1)
    real = Background(data, random)
    written = pl.concat([examples.read_written(), examples.read_general()])["text"]
    texts = [part for text in written for part in passages(text)]
    texts += sample(real.passages, 7000, random) + sample(real.tweets, 2500, random)
    texts += real.lookalikes(1000) + sample(examples.read_members(data, True), 2000, random)
    texts += sample(examples.read_members(data, False), 500, random)
    texts += _fragments(texts, 9000, random)
    targets = logistic(careful_judge().read(texts) / TEMPERATURE)
    rows = CuratedTerms().describe(texts)
    fitted = [fit_classifier(rows, column, penalty=PENALTY).weights for column in targets.T]
    wording = tone.fit_wording(data, np.ones(len(examples.read_graded(data)), bool)).weights
    weights = np.column_stack([TEMPERATURE * np.column_stack(fitted), wording])
    weights = np.round(weights / STEP) * STEP + 0.0
    with WORD_WEIGHTS.open("wb") as file:
        about, arrays = {"outputs": [*OUTPUTS, "wording"]}, {"weights": weights.astype(np.float16)}
        SavedModel(about, arrays).write(file, compressed=True)


def _fragments(texts: list[str], count: int, random: np.random.Generator) -> list[str]:
    """A few words each. Without them, a telling word that stands alone would be taken as proof."""
    found = []
    for words in map(str.split, sample(texts, count, random)):
        start = random.integers(max(len(words), 1))
        found.append(" ".join(words[start : start + random.integers(1, 5)]))
    return found
