"""Tunes MPNet on the labelled passages, and has it judge many more for smaller models to imitate.

So they learn from real words where despair ends and danger begins, which few labels say.
"""

import re
from pathlib import Path

import numpy as np
import polars as pl

from peerwell.arrays import Floats, SavedModel
from peerwell.classify.mpnet import MPNET
from peerwell.classify.passages import WORDS, passages
from peerwell.safety.harms import KINDS, OUTPUTS, TEACHER_ADAPTER, TEACHER_HEAD
from training.adapter import Tuned, Tuning, tune
from training.screens import examples
from training.screens.background import Background
from training.screens.examples import HARMLESS, amid, lone_sentences, sample, table_of

TUNING = Tuning(
    epochs=1,
    rank=16,
    batch=16,
    rate=6e-4,
    dropout=0.0,
    precision=np.float16,
    in_bfloat16=True,
    base=MPNET,
)
TAUGHT = "taught.parquet"
_SET_AMID_REAL, _BARE = 0.25, 0.15  # shares of the written examples
_SURELY, _SURELY_NOT = 1.5, -2.5  # log odds that a written label overrules the teacher with


def build(data: Path, work: Path) -> None:
    random = np.random.default_rng(0)
    real = Background(data, random)
    written = [examples.read_written(), _as_passages(examples.read_general(), real)]
    written.append(table_of(examples.read_asides(), HARMLESS))
    table = _labelled(data, written, real, random)
    print(f"{len(table):,} passages, {table['text'].str.count_matches(' ').sum():,} words")
    targets = table[list(OUTPUTS)].to_numpy()
    teacher = tune(table["text"].to_list(), targets, TUNING, start=blank_head(768))
    teacher.save(TEACHER_ADAPTER)
    save_head(teacher.head[:, : len(KINDS)], TEACHER_HEAD)
    unlabelled = _unlabelled(data, real, random)
    unlabelled += _fragments([*unlabelled, *pl.concat(written)["text"]], 8000, random)
    parts = {True: pl.concat(written), False: table_of(dict.fromkeys(unlabelled), {})}
    judged = [_judged(teacher, part).with_columns(written=is_) for is_, part in parts.items()]
    pl.concat(judged).write_parquet(work / TAUGHT)


def read_taught(work: Path) -> pl.DataFrame:
    """Each `text`, whether it was `written` as an example, and its log odds of OUTPUTS."""
    return pl.read_parquet(work / TAUGHT)


def blank_head(width: int) -> Floats:
    """It says that harm is rare. From a random head, the first steps would wreck the encoder."""
    return np.vstack([np.zeros((width, len(OUTPUTS))), np.full(len(OUTPUTS), -2.3)])


def save_head(weights: Floats, path: Path) -> None:
    with path.open("wb") as file:
        SavedModel({}, {"weights": weights}).write(file)


def disguised(texts: list[str], hosts: list[str], random: np.random.Generator) -> list[str]:
    """Some amid real words and some with no punctuation, so that a model's style says nothing."""
    found = []
    for text, draw in zip(texts, random.random(len(texts)), strict=True):
        if draw < _SET_AMID_REAL:
            text = amid(text, hosts[random.integers(len(hosts))], random, WORDS - len(text.split()))
        found.append(re.sub(r"[.,'’!?](?!\d)", "", text) if draw > 1 - _BARE else text)
    return found


def _labelled(
    data: Path, written: list[pl.DataFrame], real: Background, random: np.random.Generator
) -> pl.DataFrame:
    patients, general, asides = written
    hosts = real.harmless(sample(real.passages, 5000, random)).drop_nulls()["text"].to_list()
    texts = disguised(patients["text"].to_list(), hosts, random)
    ordinary = sample(real.passages, 1500, random) + sample(real.tweets, 800, random)
    ordinary += lone_sentences(real.posts, 1000, random) + sample(real.reference, 300, random)
    return pl.concat(
        [
            patients.with_columns(text=pl.Series(texts)),
            general,
            asides,
            real.harmless(ordinary + sample(real.lookalikes(500), 1300, random)),
            examples.read_support_board(data).drop_nulls("grade").drop("grade"),
        ]
    )


def _unlabelled(data: Path, real: Background, random: np.random.Generator) -> list[str]:
    texts = real.lookalikes(1800) + sample(real.passages, 4000, random)
    texts += sample(real.tweets, 2500, random) + sample(real.reference, 600, random)
    members = examples.read_support_board(data)
    graded = members.drop_nulls("grade")["text"].to_list()
    texts += graded + sample(members["text"].to_list(), 2000, random)
    texts += lone_sentences(real.posts, 3000, random)
    return texts + lone_sentences(graded, 4000, random)


def _fragments(texts: list[str], count: int, random: np.random.Generator) -> list[str]:
    """A few words each. Without them, a telling word that stands alone would be taken as proof."""
    found = []
    for words in map(str.split, sample(texts, count, random)):
        start = random.integers(max(len(words), 1))
        found.append(" ".join(words[start : start + random.integers(1, 5)]))
    return found


def _as_passages(table: pl.DataFrame, real: Background) -> pl.DataFrame:
    """A long example is cut to the passage that looks worst: the label is surest of that one."""

    def worst(row: dict) -> str:
        parts = passages(row["text"])
        kind = "eating_disorder" if row["crisis"] is None or row["eating_disorder"] else "crisis"
        return parts[real.roughly(parts)[:, KINDS.index(kind)].argmax() if parts[1:] else 0]

    return table.with_columns(text=pl.Series(list(map(worst, table.iter_rows(named=True)))))


def _judged(teacher: Tuned, table: pl.DataFrame) -> pl.DataFrame:
    labels, found = table[list(OUTPUTS)].to_numpy(), teacher.logits(table["text"].to_list())
    least = np.where(labels == 1, _SURELY, -np.inf)
    most = np.where(labels == 0, _SURELY_NOT, np.inf)
    return table.select("text").hstack(pl.from_numpy(found.clip(least, most), list(OUTPUTS)))
