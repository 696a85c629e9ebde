"""The three models of one corpus: how they are fitted, and how they are saved."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from peerwell.arrays import Floats
from peerwell.errors import InputError
from peerwell.records import Progress
from peerwell.search.dialects.corpus import Corpus, term_columns
from peerwell.store.model_files import SavedModel
from peerwell.topics import (
    DiaTm,
    DiaTmConfig,
    Lda,
    LdaConfig,
    TauLda,
    TauLdaConfig,
    fit_diatm,
    fit_lda,
    fit_taulda,
    matched_start,
)

_TEXTS_A_TOPIC, _USUAL_TOPICS, _MOST_TOPICS = 30, 160, 300
ROUNDS = 8  # from a start in clusters, later rounds move few tokens

Model = Lda | DiaTm | TauLda


@dataclass(frozen=True)
class Models:
    words: list[str]
    rates: Floats  # each word's share of the training tokens
    lda: Lda
    diatm: DiaTm
    taulda: TauLda
    usage: Floats  # (dialects, topics): tauLDA's tokens in the training texts

    @cached_property
    def columns(self) -> dict[str, int]:
        return term_columns(self.words)

    def named(self) -> dict[str, Model]:
        return {"lda": self.lda, "diatm": self.diatm, "taulda": self.taulda}


def lda_config(corpus: Corpus, topics: int | None = None) -> LdaConfig:
    """The one recipe for every LDA: the ranker, the baselines and each dialect's start."""
    if topics is None:
        topics = min(max(len(corpus.labels) // _TEXTS_A_TOPIC, 2), _USUAL_TOPICS)
    if not 2 <= topics <= _MOST_TOPICS:
        raise InputError(f"The number of topics must be from 2 to {_MOST_TOPICS}, not {topics}.")
    return LdaConfig(topics, rounds=ROUNDS, restarts=2, clustered=True)


def fit_models(corpus: Corpus, config: LdaConfig, progress: Progress) -> Models:
    counts, step = corpus.counts, "Fitting topics"
    progress(step, 0, 4)
    lda = fit_lda(counts, config)
    progress(step, 1, 4)
    start = matched_start(counts, corpus.dialects, config)
    progress(step, 2, 4)
    diatm = fit_diatm(
        counts, corpus.dialects, corpus.collections, start, DiaTmConfig("bound", rounds=ROUNDS)
    )
    progress(step, 3, 4)
    taulda = fit_taulda(counts, corpus.labels, start, TauLdaConfig(rounds=ROUNDS))
    usage = taulda.posterior(counts).tokens.sum(axis=0)
    return Models(corpus.words, corpus.rates(), lda, diatm, taulda, usage)


def pack(models: Models) -> SavedModel:
    manifest: dict[str, Any] = {"words": models.words, "config": asdict(models.lda.config)}
    arrays = {"rates": models.rates, "usage": models.usage}
    for name, model in models.named().items():
        manifest[name] = {"trace": model.trace, "converged": model.converged}
        for field in fields(model):
            if isinstance(value := getattr(model, field.name), np.ndarray):
                arrays[f"{name}.{field.name}"] = value.astype(np.float32)
    return SavedModel(manifest, arrays)


def unpack(saved: SavedModel) -> Models:
    def parts(name: str) -> dict[str, Any]:
        report = saved.manifest[name]
        return {"trace": tuple(report["trace"]), "converged": report["converged"]} | {
            key.removeprefix(f"{name}."): array.astype(float)
            for key, array in saved.arrays.items()
            if key.startswith(f"{name}.")
        }

    return Models(
        saved.manifest["words"],
        saved.arrays["rates"],
        Lda(LdaConfig(**saved.manifest["config"]), **parts("lda")),
        DiaTm(**parts("diatm")),
        TauLda(**parts("taulda")),
        saved.arrays["usage"],
    )
