"""Tunes MiniLM to give the teacher's verdicts on the five harms and on a support board's tone."""

from pathlib import Path

import numpy as np
import polars as pl

from peerwell.arrays import SavedModel
from peerwell.classify.classifiers import logistic
from peerwell.safety.harms import ADAPTER, HEAD, OUTPUTS
from training.adapter import Tuning, tune
from training.screens.teacher import blank_head, disguised, read_taught

ROUNDS = 3  # each has every text, and the written ones disguised anew
TUNING = Tuning(
    epochs=1, rank=32, batch=32, rate=1.5e-3, dropout=0.0, precision=np.float16, in_bfloat16=True
)
TEMPERATURE = 2.0  # softened, the verdicts also say which harmless texts come close
_CALM = -5.0  # log odds under which a real passage changes no verdict on a text set amid it


def build(data: Path, work: Path) -> None:
    random, taught = np.random.default_rng(1), read_taught(work)
    written, real = taught.filter("written"), taught.filter(~pl.col("written"))
    calm = real.filter(pl.max_horizontal(OUTPUTS) < _CALM, pl.col("text").str.len_chars() > 200)
    texts = []
    for _ in range(ROUNDS):
        texts += disguised(written["text"].to_list(), calm["text"].to_list(), random)
        texts += real["text"].to_list()
    log_odds = pl.concat([written, real] * ROUNDS)[list(OUTPUTS)].to_numpy()
    tuned = tune(texts, logistic(log_odds / TEMPERATURE), TUNING, start=blank_head(384))
    tuned.save(ADAPTER)
    with HEAD.open("wb") as file:
        SavedModel({}, {"weights": TEMPERATURE * tuned.head}).write(file)
