"""A fit as a workspace keeps it: the models, and the topics of every text."""

import threading
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from peerwell.arrays import Floats, Ints, SavedModel
from peerwell.records import Progress, no_progress
from peerwell.research.dialects.corpus import count_words
from peerwell.research.dialects.models import Models, pack, unpack
from peerwell.research.dialects.ranking import match, text_topics
from peerwell.search.texts import texts_after
from peerwell.store.database import Database
from peerwell.store.revisions import current_revision, retired_since

_BATCH = 2000
_SPARSE_PARTS = ("data", "indices", "indptr")


class Shelf(NamedTuple):
    """The texts up to a revision of the store, a row each."""

    revision: int
    keys: Ints
    collections: Ints  # places in `names`
    names: list[str]
    topics: dict[str, csr_array]  # by model


class Fitted:
    def __init__(self, models: Models, shelf: Shelf | None = None) -> None:
        self.models = models
        self._lock = threading.Lock()
        tables = {
            name: csr_array((0, model.beta[0].size), dtype=np.float32)
            for name, model in models.named().items()
        }
        self._shelf = shelf or Shelf(0, np.empty(0, int), np.empty(0, np.int32), [], tables)

    @classmethod
    def from_saved(cls, saved: SavedModel) -> Self:
        models, arrays = unpack(saved), saved.arrays
        tables = {
            name: csr_array(
                tuple(arrays[f"texts.{name}.{part}"] for part in _SPARSE_PARTS),
                (len(arrays["keys"]), model.beta[0].size),
            )
            for name, model in models.named().items()
        }
        revision, names = saved.manifest["revision"], saved.manifest["collections"]
        return cls(models, Shelf(revision, arrays["keys"], arrays["collections"], names, tables))

    def to_saved(self) -> SavedModel:
        (manifest, arrays), shelf = pack(self.models), self._shelf
        texts: dict[str, NDArray[Any]] = {"keys": shelf.keys, "collections": shelf.collections}
        for name, table in shelf.topics.items():
            texts |= {f"texts.{name}.{part}": getattr(table, part) for part in _SPARSE_PARTS}
        manifest |= {"revision": shelf.revision, "collections": shelf.names}
        return SavedModel(manifest, {**arrays, **texts})

    def catch_up(self, database: Database, progress: Progress = no_progress) -> Shelf:
        """Infer the topics of texts that are new to the store, and forget those that left it."""
        with self._lock, database.reading():
            latest = current_revision(database).latest
            if latest != self._shelf.revision:
                self._shelf = self._updated(database, latest, progress)
            return self._shelf

    def scores(
        self, shelf: Shelf, ranker: str, query: str, collections: list[str] | None, limit: int
    ) -> dict[int, float]:
        counts = count_words([query], self.models.columns)
        if not counts.nnz:
            return {}
        scores = match(self.models.named()[ranker], self.models.rates, counts, shelf.topics[ranker])
        if collections is not None:
            scores = scores * np.isin(shelf.names, collections)[shelf.collections]
        rows = np.flatnonzero(scores > 0)
        rows = rows[np.argsort(-scores[rows], kind="stable")[:limit]]
        return dict(zip(shelf.keys[rows].tolist(), scores[rows].tolist(), strict=True))

    def analyse(self, texts: Iterable[str]) -> tuple[Floats, Floats]:
        tokens = self.models.taulda.posterior(count_words(texts, self.models.columns)).tokens
        return tokens.sum(axis=1), tokens[:, 1]

    def _updated(self, database: Database, latest: int, progress: Progress) -> Shelf:
        old = self._shelf
        kept = ~np.isin(old.keys, retired_since(database, old.revision))
        keys, collections = [old.keys[kept]], [old.collections[kept]]
        tables: Mapping[str, list[csr_array]] = {n: [t[kept]] for n, t in old.topics.items()}
        places = {name: place for place, name in enumerate(old.names)}
        texts = texts_after(database, old.revision)
        while batch := list(islice(texts, _BATCH)):
            progress("Finding each text's topics", sum(map(len, keys)), None)
            counts = count_words((f"{t.title}\n{t.text}" for t in batch), self.models.columns)
            keys.append(np.array([text.key for text in batch]))
            found = [places.setdefault(text.collection, len(places)) for text in batch]
            collections.append(np.array(found, np.int32))
            for name, model in self.models.named().items():
                tables[name].append(text_topics(model, counts))
        topics = {name: vstack(parts, format="csr") for name, parts in tables.items()}
        return Shelf(latest, np.concatenate(keys), np.concatenate(collections), [*places], topics)
