"""Tunes MiniLM to give the teacher's verdicts on the five harms and on a support board's tone."""

from pathlib import Path

import numpy as np
import polars as pl

from peerwell.classify.classifiers import logistic
from peerwell.safety.harms import ADAPTER, HEAD, KINDS, OUTPUTS
from training.adapter import Tuning, tune
from training.screens.teacher import blank_head, disguised, read_taught, save_head

ROUNDS = 3  # each has the written texts disguised anew, and the real ones that come close to a harm
TUNING = Tuning(
    epochs=1, rank=32, batch=32, rate=4e-4, dropout=0.0, precision=np.float16, in_bfloat16=True
)
TEMPERATURE = 2.0  # softened, the verdicts also say which harmless texts come close
_CALM = -5.0  # log odds under which a real passage changes no verdict on a text set amid it
_CLOSE = -3.5


def build(data: Path, work: Path) -> None:
    random, taught = np.random.default_rng(1), read_taught(work)
    written, real = taught.filter("written"), taught.filter(~pl.col("written"))
    calm = real.filter(pl.max_horizontal(OUTPUTS) < _CALM, pl.col("text").str.len_chars() > 200)
    is_close, parts = pl.max_horizontal(KINDS) > _CLOSE, []
    for _ in range(ROUNDS):
        texts = disguised(written["text"].to_list(), calm["text"].to_list(), random)
        parts += [written.with_columns(text=pl.Series(texts)), real.filter(is_close)]
    table = pl.concat([*parts, real.filter(~is_close)])
    targets = logistic(table[list(OUTPUTS)].to_numpy() / TEMPERATURE)
    tuned = tune(table["text"].to_list(), targets, TUNING, start=blank_head(384))
    tuned.save(ADAPTER)
    save_head(TEMPERATURE * tuned.head, HEAD)
