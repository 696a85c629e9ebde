"""Search by meaning: makes the vectors of posts and documents, and compares a query with them."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from peerwell.arrays import Floats, GrowingArray, Ints
from peerwell.records import FORUM, Progress
from peerwell.store import texts as store
from peerwell.store.database import Database
from peerwell.text.embeddings import Embedder

_TEXTS_PER_SAVE = 64
_PASSAGE_WORDS = 160  # with a title, about what the model reads at once
_PASSAGES_PER_POST = 3


def passages(text: store.Text) -> list[str]:
    """A text in even parts, each under its title."""
    words = text.text.split()
    count = max(1, round(len(words) / _PASSAGE_WORDS + 0.25))
    size = -(-len(words) // count)
    if text.collection == FORUM:
        count = min(count, _PASSAGES_PER_POST)
    return [" ".join([text.title, *words[i * size : (i + 1) * size]]).strip() for i in range(count)]


def embed_missing(database: Database, embedder: Embedder, progress: Progress) -> int:
    """Make and save the vectors that are missing, a few at a time. Returns how many texts."""
    keys = store.keys_without_vectors(database, embedder.model)
    for start in range(0, len(keys), _TEXTS_PER_SAVE):
        progress("Embedding", start, len(keys))
        texts = store.texts_by_key(database, keys[start : start + _TEXTS_PER_SAVE])
        if parts := {text.key: passages(text) for text in texts}:
            rows = embedder.embed([passage for part in parts.values() for passage in part])
            ends = np.cumsum([len(part) for part in parts.values()])
            vectors = dict(zip(parts, np.split(rows, ends[:-1]), strict=True))
            store.save_vectors(database, embedder.model, vectors)
    progress("Embedding", len(keys), len(keys))
    return len(keys)


@dataclass(frozen=True)
class Similarities:
    """A query's cosine with the best passage of every text that has vectors."""

    keys: Ints
    cosines: Floats

    def best(self, limit: int) -> dict[int, float]:
        top = np.argpartition(-self.cosines, min(limit, len(self.keys) - 1))[:limit]
        return dict(zip(self.keys[top].tolist(), self.cosines[top].tolist(), strict=True))

    def of(self, keys: list[int]) -> dict[int, float]:
        found = np.isin(self.keys, keys)
        return dict(zip(self.keys[found].tolist(), self.cosines[found].tolist(), strict=True))


class VectorIndex:
    """One model's vectors in memory. Those of removed texts stay until a restart; the gate
    keeps them from being shown."""

    def __init__(self, database: Database, model: str) -> None:
        self.model = model
        self._database = database
        self._lock = threading.Lock()
        self._serial = 0
        self._matrix: GrowingArray | None = None
        self._keys = GrowingArray(np.int64)
        self._first_rows = GrowingArray(np.int64)
        self._collections = GrowingArray(np.int32)
        self._collection_numbers: dict[str, int] = {}

    def catch_up(self) -> int:
        """Load new vectors. Returns how many texts have them."""
        with self._lock:
            arriving = store.vectors_after(self._database, self.model, self._serial)
            while batch := list(islice(arriving, 10_000)):
                self._append(batch)
            return len(self._keys.values)

    def compare(self, query: Floats, collections: Sequence[str] | None) -> Similarities:
        with self._lock:
            assert self._matrix is not None, "catch_up() found no vectors"
            matrix, first_rows = self._matrix.values, self._first_rows.values
            keys, numbers = self._keys.values, self._collections.values
        cosines = np.maximum.reduceat(matrix @ query, first_rows)
        if collections is None:
            return Similarities(keys, cosines)
        wanted = np.isin(numbers, [self._collection_numbers.get(name, -1) for name in collections])
        return Similarities(keys[wanted], cosines[wanted])

    def _append(self, batch: list[store.StoredVectors]) -> None:
        if self._matrix is None:
            self._matrix = GrowingArray(np.float32, batch[0].vectors.shape[1])
        sizes = np.array([len(item.vectors) for item in batch])
        numbers = self._collection_numbers
        self._first_rows.extend(len(self._matrix.values) + np.cumsum(sizes) - sizes)
        self._matrix.extend(np.vstack([item.vectors for item in batch]))
        self._keys.extend([item.key for item in batch])
        self._collections.extend([numbers.setdefault(i.collection, len(numbers)) for i in batch])
        self._serial = batch[-1].serial
