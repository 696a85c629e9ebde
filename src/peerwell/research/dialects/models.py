"""The three models of one corpus: how they are fitted, and how they are saved."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from peerwell.arrays import Floats, SavedModel
from peerwell.errors import InputError
from peerwell.records import Progress
from peerwell.research.dialects.corpus import Corpus, term_columns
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
_ABOUT_FROM = 0.2  # of a document's tokens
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
    library: Floats  # (words, topics): TF-IDF in the technical documents about each topic
    titled: Floats  # the share of each word's uses that are in documents and opening posts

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
    tokens = taulda.posterior(counts).tokens
    usage, library = tokens.sum(axis=0), _library_uses(corpus, tokens.sum(axis=1))
    titled = (counts[corpus.titled].sum(axis=0) + 1) / (counts.sum(axis=0) + 2)
    return Models(corpus.words, corpus.rates(), lda, diatm, taulda, usage, library, titled)


def _library_uses(corpus: Corpus, tokens: Floats) -> Floats:
    rows = corpus.documents[corpus.dialects[corpus.documents] != 0]
    about = tokens[rows] >= _ABOUT_FROM * tokens[rows].sum(axis=1, keepdims=True)
    counts = corpus.counts[rows]
    rarity = np.log((len(rows) + 1) / (counts > 0).sum(axis=0).clip(min=1))  # sinks boilerplate
    uses: Floats = (counts.T @ about * rarity[:, None]).astype(np.float32)
    return uses


def pack(models: Models) -> SavedModel:
    manifest: dict[str, Any] = {"words": models.words, "config": asdict(models.lda.config)}
    arrays = {name: getattr(models, name) for name in ("rates", "usage", "library", "titled")}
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
        saved.arrays["library"],
        saved.arrays["titled"],
    )
