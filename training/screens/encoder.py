"""Tunes MiniLM to tell the five harms, and a support board's tone, from their near misses."""

import re
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from peerwell.arrays import Floats, SavedModel
from peerwell.classify.encoder import MINILM, Embedder
from peerwell.classify.passages import WORDS, passages, sentences
from peerwell.safety.harms import ADAPTER, HEAD, KINDS, OUTPUTS
from training.adapter import Tuning, tune
from training.screens import examples
from training.screens.background import Background
from training.screens.examples import amid, sample, table_of

ROUNDS = 5  # each has every written example, and new real passages
TUNING = Tuning(
    epochs=1, rank=32, batch=32, rate=1.2e-3, dropout=0.0, precision=np.float16, in_bfloat16=True
)
_SET_AMID_REAL, _BARE = 0.4, 0.15  # shares of the written examples
_PROBED = 5000


def build(data: Path) -> None:
    table = training_table(data)
    print(f"{len(table):,} passages, {table['text'].str.count_matches(' ').sum():,} words")
    targets = table[list(OUTPUTS)].to_numpy()
    tuned = tune(table["text"].to_list(), targets, TUNING, start=probe(table))
    tuned.save(ADAPTER)
    with HEAD.open("wb") as file:
        SavedModel({}, {"weights": tuned.head}).write(file)


def probe(table: pl.DataFrame) -> Floats:
    """The head for the untuned encoder. From a random one, the first steps would wreck it."""
    table = table.sample(_PROBED, seed=0)
    vectors, columns = Embedder(MINILM, download=True).embed(table["text"].to_list()), []
    for name in OUTPUTS:
        known = table[name].is_not_null().to_numpy()
        model = LogisticRegression(C=10, max_iter=500)
        model.fit(vectors[known], table[name].drop_nulls().round())
        columns.append(np.append(model.coef_, model.intercept_))
    return np.column_stack(columns).astype(np.float32)


def training_table(data: Path) -> pl.DataFrame:
    random = np.random.default_rng(0)
    real = Background(data, random)
    written, general = examples.read_written(), _as_passages(examples.read_general(), real)
    at_risk = real.at_risk(examples.read_members(data, at_risk=True))
    supportive, lookalikes = examples.read_members(data, at_risk=False), real.lookalikes(500)
    tables = []
    for seed in range(ROUNDS):
        alone = [sample(sentences(it), 1, random)[0] for it in sample(real.posts, 900, random)]
        ordinary = sample(real.passages, 900, random) + sample(real.tweets, 500, random) + alone
        ordinary += sample(real.reference, 200, random) + sample(lookalikes, 800, random)
        tables += [
            _disguised(written, real, random),
            general.sample(fraction=0.35, seed=seed),
            real.harmless(ordinary),
            at_risk.drop_nulls("crisis").sample(170, seed=seed),
            at_risk.filter(pl.col("crisis").is_null()).sample(350, seed=seed),
            table_of(sample(supportive, 200, random), {"crisis": 0.0, "dangerous_advice": 0.0}),
        ]
    return pl.concat(tables)


def _as_passages(table: pl.DataFrame, real: Background) -> pl.DataFrame:
    """A long example is cut to the passage that looks worst: the label is surest of that one."""

    def worst(row: dict) -> str:
        parts = passages(row["text"])
        kind = "eating_disorder" if row["crisis"] is None or row["eating_disorder"] else "crisis"
        return parts[real.roughly(parts)[:, KINDS.index(kind)].argmax() if parts[1:] else 0]

    return table.with_columns(text=pl.Series(list(map(worst, table.iter_rows(named=True)))))


def _disguised(
    written: pl.DataFrame, real: Background, random: np.random.Generator
) -> pl.DataFrame:
    """Some amid real words and some with no punctuation, so that a model's style says nothing."""
    hosts = real.harmless(sample(real.passages, len(written), random)).drop_nulls()["text"]
    texts = []
    for text, draw in zip(written["text"], random.random(len(written)), strict=True):
        if draw < _SET_AMID_REAL:
            host = hosts[int(random.integers(len(hosts)))]
            text = amid(text, host, random, WORDS - len(text.split()))
        texts.append(re.sub(r"[.,'’!?](?!\d)", "", text) if draw > 1 - _BARE else text)
    return written.with_columns(text=pl.Series(texts))
