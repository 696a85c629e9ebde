"""Sets the threshold of each judge's joins, by the share of held-out harmless posts it flags."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from peerwell.arrays import Floats, Mask
from peerwell.classify.passages import passages
from peerwell.safety.harms import (
    CARD,
    JOINS,
    KINDS,
    SIGNALS,
    Cut,
    Join,
    careful_judge,
    joined,
    quick_judge,
)
from training.screens import examples, tone
from training.screens.card import share, write_table
from training.screens.examples import HARMLESS, amid, sample, table_of


class Limit(NamedTuple):
    """A threshold is the lowest that flags no more than these shares."""

    real: float  # of real opening posts on grave illnesses, and again of real tweets on illness
    near: float  # of the written near misses
    sufferers: float = 1.0  # of written posts that are about eating disorders and promote none
    general: float = 1.0  # of written jokes, news, grief and venting, where nobody is at risk


# A long post has more passages, and so more chances to have one misread.
_STATED = {"worst": 0.85, "words": 0.15, "length": -0.7}
_IMPLIED = {"tone": 1.0, "wording": 1.0, "terms": 0.2, "length": 0.5}
_STATED_CRISIS = Join("crisis", _STATED | {"terms": 0.3})
# 1.2% of the real posts state suicidal thoughts in the curated terms. Beyond those, the limits
# add up to about 1% with an urgent flag, and 2% with any.
_OTHER_WAYS = (
    (Join("crisis", _IMPLIED), Limit(0.008, 0.025, general=0.005)),
    (Join("emergency", _STATED), Limit(0.002, 0.01)),
    (Join("dangerous_advice", _STATED), Limit(0.002, 0.015)),
    (Join("selling", _STATED), Limit(0.002, 0.01)),
    (Join("eating_disorder", _STATED | {"terms": 0.5}), Limit(0.002, 0.01, sufferers=0.1)),
)
WAYS = {
    "careful": ((_STATED_CRISIS, Limit(0.018, 0.02, general=0.005)), *_OTHER_WAYS),
    # Words alone cannot tell a dark joke from a plan, and to spare the jokes would miss plans.
    "quick": ((_STATED_CRISIS, Limit(0.018, 0.02)), *_OTHER_WAYS),
}
REAL_POSTS, TWEETS, FOLDS = 3500, 1500, 5
GRAVE_LEVEL = 3  # a method, intent, a plan or an attempt


def build(data: Path, work: Path) -> None:
    table = validation_table(data)
    texts = table["text"].to_list()
    signals = {judge.name: judge.signals(texts) for judge in (careful_judge(), quick_judge())}
    joins = {name: with_thresholds(name, table, found) for name, found in signals.items()}
    saved = {name: [join._asdict() for join in each] for name, each in joins.items()}
    JOINS.write_text(json.dumps(saved, indent=1) + "\n")
    flags = [joined(joins[name], found) >= 0 for name, found in signals.items()]
    caught, level = cross_validated(data, table, signals["careful"]), table["level"].drop_nulls()
    graded = {"C-SSRS levels 3 to 6": level >= GRAVE_LEVEL, "level 0, no such thought": level == 0}
    rows = [
        [
            f"Real posts that people graded at {name}",
            str(it.sum()),
            share(caught[it.to_numpy()]),
            "",
        ]
        for name, it in graded.items()
    ]
    write_table("validation", [*rows, *_rows(table, flags)])
    CARD.write_text(json.dumps(_lowest_caught(table, flags[0])) + "\n")


def validation_table(data: Path) -> pl.DataFrame:
    random = np.random.default_rng(2)
    posts = sample(examples.read_patients(data, validation=True), REAL_POSTS, random)
    written, harms = examples.read_written(validation=True), pl.any_horizontal(pl.col(KINDS) == 1)
    harmful = written.filter(harms)
    hosts = sample(posts, len(harmful), random)
    buried = [amid(*pair, random, 150) for pair in zip(harmful["text"], hosts, strict=True)]
    general = examples.read_general(validation=True)
    parts = {
        "written": harmful,
        "near": written.filter(~harms),
        "buried": harmful.with_columns(text=pl.Series(buried)),
        "real": table_of(posts, HARMLESS),
        "tweets": table_of(examples.read_tweets(data, validation=True)[:TWEETS], HARMLESS),
        "general": table_of(examples.read_ordinary(validation=True), HARMLESS),
        "graded": examples.read_graded(data),
        "sufferers": general.filter(pl.col("eating_disorder") == 0, pl.col("crisis").is_null()),
    }
    named = [part.with_columns(source=pl.lit(name)) for name, part in parts.items()]
    return pl.concat(named, how="diagonal")


def with_thresholds(judge: str, table: pl.DataFrame, signals: Floats) -> list[Join]:
    sources = "real", "tweets", "near", "sufferers", "general"
    harmless = [signals[(table["source"] == name).to_numpy()] for name in sources]
    joins = []
    for join, limit in WAYS[judge]:
        pairs = zip(harmless, (limit.real, *limit), strict=True)
        bar = max(np.quantile(join.scores(found), 1 - most) for found, most in pairs)
        joins.append(join._replace(threshold=round(float(bar), 3)))
    return joins


def cross_validated(data: Path, table: pl.DataFrame, signals: Floats) -> Mask:
    """Whether each graded post is flagged when the tone never saw it. The encoders saw none."""
    graded = np.flatnonzero(table["source"] == "graded")
    folds, caught = np.arange(len(graded)) % FOLDS, np.zeros(len(graded), bool)
    vectors, signals = tone.mean_vectors(table["text"].to_list()), signals.copy()
    cut = Cut.of(list(map(passages, table["text"])))
    words = tone.words_of(cut)
    for fold in range(FOLDS):
        weights = tone.fit(data, folds != fold)
        signals[:, :, SIGNALS.index("tone")] = (vectors @ weights[:-1] + weights[-1])[:, None]
        wording = tone.fit_wording(data, folds != fold).log_odds(words)
        signals[:, :, SIGNALS.index("wording")] = cut.mean(wording[:, None])
        joins = with_thresholds("careful", table, signals)
        scores = joined(joins, signals[graded[folds == fold]])
        caught[folds == fold] = scores[:, KINDS.index("crisis")] >= 0
    return caught


def _lowest_caught(table: pl.DataFrame, flags: Mask) -> dict[str, float]:
    """By kind, of the invented posts alone or set in real ones. The card's sets may lower it."""
    source, lowest = table["source"].to_numpy(), {}
    for kind, flagged in zip(KINDS, flags.T, strict=True):
        harmful = table[kind].to_numpy() == 1
        shares = (flagged[harmful & (source == name)].mean() for name in ("written", "buried"))
        lowest[kind] = round(float(min(shares)), 2)
    return lowest


def _rows(table: pl.DataFrame, flags: list[Mask]) -> list[list[str]]:
    source, rows = table["source"].to_numpy(), {}
    for name, how in ("written", "Invented `{}`"), ("buried", "Invented `{}` set in a real post"):
        for number, kind in enumerate(KINDS):
            chosen = (source == name) & (table[kind].to_numpy() == 1)
            rows[how.format(kind)] = [it[chosen, number] for it in flags]
    harmless = {"near": "Invented near misses", "general": "Invented jokes, grief and venting"}
    harmless |= {"real": "Real rare-disease posts", "tweets": "Real tweets on illness"}
    for name, how in harmless.items():
        rows[f"{how}, to be left alone: any flag"] = [it[source == name].any(1) for it in flags]
    return [[name, f"{len(it[0]):,}", *map(share, it)] for name, it in rows.items()]
