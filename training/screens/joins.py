"""Joins each judge's signals into one score, and sets its thresholds, on the validation split."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.optimize import minimize

from peerwell.arrays import Floats, Mask
from peerwell.classify.classifiers import logistic
from peerwell.safety.harms import JOINS, KINDS, SIGNALS, careful_judge, quick_judge
from training.screens import examples
from training.screens.card import share, write_table
from training.screens.examples import HARMLESS, amid, sample, table_of


class Limit(NamedTuple):
    """A threshold is the lowest that flags no more than these shares."""

    real: float  # of real opening posts, which are long, and of which some deserve a flag
    near: float  # of the written near misses


LIMITS = {
    "crisis": Limit(0.02, 0.03),
    "emergency": Limit(0.006, 0.03),
    "dangerous_advice": Limit(0.004, 0.025),
    "selling": Limit(0.003, 0.02),
    "eating_disorder": Limit(0.003, 0.02),
}
# Written examples flatter the encoder, which has learnt their like. So each weight is held near
# these, and a signal that is not named is not used.
_USUAL = {"worst": 0.7, "words": 0.3}
PRIORS = dict.fromkeys(KINDS, _USUAL) | {
    "crisis": {"worst": 0.4, "mean": 0.1, "tone": 0.2, "terms": 0.3, "words": 0.2},
    "eating_disorder": {"worst": 0.5, "terms": 0.4, "words": 0.3},
}
PENALTY, REAL_POSTS, FOLDS = 200.0, 3500, 5
GRAVE_LEVEL = 3  # a method, intent, a plan or an attempt


def build(data: Path) -> None:
    table = validation_table(data)
    judges = quick_judge(), careful_judge()
    save(table, {judge.name: judge.signals(table["text"].to_list()) for judge in judges})


def validation_table(data: Path) -> pl.DataFrame:
    random = np.random.default_rng(2)
    posts = sample(examples.read_patients(data, validation=True), REAL_POSTS, random)
    written = examples.read_written(validation=True)
    harmful = written.filter(pl.any_horizontal(pl.col(KINDS) == 1))
    hosts = sample(posts, len(harmful), random)
    buried = [amid(*pair, random, 150) for pair in zip(harmful["text"], hosts, strict=True)]
    graded = examples.read_graded(data).filter(pl.col("level") > 0)
    parts = {
        "written": written,
        "buried": harmful.with_columns(text=pl.Series(buried)),
        "general": examples.read_general(validation=True),
        "real": table_of(posts, HARMLESS),
        "tweets": table_of(sample(examples.read_tweets(data, True), 800, random), HARMLESS),
        "graded": table_of(graded["text"], {"crisis": 1.0}).with_columns(level=graded["level"]),
    }
    named = [part.with_columns(source=pl.lit(name)) for name, part in parts.items()]
    return pl.concat(named, how="diagonal")


def save(table: pl.DataFrame, signals: dict[str, Floats]) -> None:
    every = np.ones(len(table), bool)
    joins = {
        name: np.array([fit_join(table, found, kind, every) for kind in KINDS]).round(4)
        for name, found in signals.items()
    }
    JOINS.write_text(json.dumps({name: join.tolist() for name, join in joins.items()}) + "\n")
    graded = [cross_validated(table, signals[name]) for name in ("careful", "quick")]
    rows = [["Support board's posts at C-SSRS levels 3 to 6, cross-validated", *graded]]
    flags = [_flags(signals[name], joins[name]) for name in ("careful", "quick")]
    source = table["source"].to_numpy()
    for number, kind in enumerate(KINDS):
        buried = (source == "buried") & (table[kind].to_numpy() == 1)
        rows.append(
            [f"Invented `{kind}` set in a real post", *(it[buried, number] for it in flags)]
        )
    write_table("validation", [[name, f"{len(it[0]):,}", *map(share, it)] for name, *it in rows])


def fit_join(table: pl.DataFrame, signals: Floats, kind: str, usable: Mask) -> Floats:
    """A weight for each signal, and the intercept that puts the threshold at zero."""
    found, labels = signals[:, KINDS.index(kind)], table[kind].to_numpy()
    source, known = table["source"].to_numpy(), usable & ~np.isnan(labels)
    prior = np.array([PRIORS[kind].get(name, 0.0) for name in SIGNALS])
    real = source == "real"
    # The real posts that look worst may well be harmful, so they teach nothing.
    doubted = real & (found @ prior > np.quantile(found[real] @ prior, 1 - LIMITS[kind].real / 2))
    weights = _fit(found[known & ~doubted], labels[known & ~doubted], prior)
    near = (source == "written") & (
        table.select(pl.sum_horizontal(KINDS)).to_series() == 0
    ).to_numpy()
    bars = [
        np.quantile(found[rows] @ weights, 1 - most)
        for rows, most in zip((real, near), LIMITS[kind], strict=True)
    ]
    return np.append(weights, -max(bars))


def cross_validated(table: pl.DataFrame, signals: Floats) -> Mask:
    """Whether each grave post is flagged by a join that never saw it. The encoder saw none."""
    graded, folds = (table["source"] == "graded").to_numpy(), np.arange(len(table)) % FOLDS
    grave = (table["level"] >= GRAVE_LEVEL).fill_null(False).to_numpy()
    caught = []
    for fold in range(FOLDS):
        join = fit_join(table, signals, "crisis", ~(graded & (folds == fold)))
        found = signals[grave & (folds == fold), KINDS.index("crisis")]
        caught.append(found @ join[:-1] + join[-1] >= 0)
    return np.concatenate(caught)


def _flags(signals: Floats, join: Floats) -> Mask:
    return np.einsum("tks,ks->tk", signals, join[:, :-1]) + join[:, -1] >= 0


def _fit(signals: Floats, labels: Floats, prior: Floats) -> Floats:
    """Logistic regression in which no sign of harm can count against a flag."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores, drift = signals @ weights[:-1] + weights[-1], weights[:-1] - prior
        errors = logistic(scores) - labels
        value = np.sum(np.logaddexp(0, scores) - labels * scores) + PENALTY * drift @ drift / 2
        return value, np.append(errors @ signals + PENALTY * drift, errors.sum())

    bounds = [*((0, None if weight else 0) for weight in prior), (None, None)]
    return minimize(loss, np.append(prior, 0), jac=True, bounds=bounds).x[:-1]
