"""Distils the quick judge: word weights that imitate the teacher."""

from pathlib import Path

import numpy as np

from peerwell.arrays import SavedModel
from peerwell.classify.classifiers import fit_classifier, logistic
from peerwell.safety.harms import OUTPUTS, WORD_WEIGHTS, CuratedTerms
from training.screens import examples, tone
from training.screens.encoder import TEMPERATURE
from training.screens.teacher import read_taught

PENALTY = 0.02
STEP = 1 / 16  # weights are rounded to it, so that their file packs small


def build(data: Path, work: Path) -> None:
    taught = read_taught(work)
    targets = logistic(taught[list(OUTPUTS)].to_numpy() / TEMPERATURE)
    rows = CuratedTerms().describe(taught["text"].to_list())
    fitted = [fit_classifier(rows, column, penalty=PENALTY).weights for column in targets.T]
    wording = tone.fit_wording(data, np.ones(len(examples.read_graded(data)), bool)).weights
    weights = np.column_stack([TEMPERATURE * np.column_stack(fitted), wording])
    weights = np.round(weights / STEP) * STEP + 0.0
    with WORD_WEIGHTS.open("wb") as file:
        about, arrays = {"outputs": [*OUTPUTS, "wording"]}, {"weights": weights.astype(np.float16)}
        SavedModel(about, arrays).write(file, compressed=True)
