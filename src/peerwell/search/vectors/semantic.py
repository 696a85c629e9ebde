"""Search by meaning: makes the vectors of posts and documents, and compares a query with them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from peerwell.arrays import Floats, Ints
from peerwell.classify.encoder import Embedder
from peerwell.records import Progress
from peerwell.search.passages import passages
from peerwell.search.texts import Text, keys_without_vectors, save_vectors, texts_by_key
from peerwell.search.vectors.signs import last_serial, save_packs
from peerwell.store.database import Database

_TEXTS_PER_SAVE = 64
_TITLE_SHARE = 0.3


def embed_missing(database: Database, embedder: Embedder, progress: Progress) -> int:
    """Make and save the vectors that are missing, a few at a time. Returns how many texts."""
    save_packs(database, embedder.model)
    keys = keys_without_vectors(database, embedder.model)
    for start in range(0, len(keys), _TEXTS_PER_SAVE):
        progress("Embedding", start, len(keys))
        if texts := texts_by_key(database, keys[start : start + _TEXTS_PER_SAVE]):
            vectors, serial = text_vectors(embedder, texts), last_serial(database)
            save_vectors(database, embedder.model, vectors)
            save_packs(database, embedder.model, serial)
    progress("Embedding", len(keys), len(keys))
    return len(keys)


def text_vectors(embedder: Embedder, texts: list[Text]) -> dict[int, NDArray[np.float32]]:
    """Each passage's vector is mixed with its title's, so one product scores a query with both."""
    parts = [passages(text) for text in texts]
    strings = list(dict.fromkeys(chain(*parts, (text.title for text in texts if text.title))))
    rows = dict(zip(strings, embedder.embed(strings), strict=True))
    vectors = {}
    for text, part in zip(texts, parts, strict=True):
        matrix = np.array([rows[passage] for passage in part])
        if text.title:
            matrix += _TITLE_SHARE * (rows[text.title] - matrix)
        vectors[text.key] = matrix
    return vectors


def whole_vector(rows: Floats) -> Floats:
    """One unit vector for all of a text's passages."""
    total: Floats = rows.sum(axis=0, dtype=np.float32)
    return total / max(float(np.linalg.norm(total)), 1e-9)


@dataclass(frozen=True)
class Similarities:
    """A query's cosine with the best passage of texts that have vectors."""

    keys: Ints
    cosines: Floats
    query: Floats
    matrix: Floats  # of passages
    starts: Ints  # each text's rows in the matrix
    ends: Ints

    @staticmethod
    def between(query: Floats, owners: Ints, matrix: Floats) -> "Similarities":
        """`owners` holds the key of each row's text. A text's rows are together."""
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        ends = np.append(starts, len(matrix))[1:]
        cosines = np.maximum.reduceat(matrix @ query, starts)
        return Similarities(owners[starts], cosines, query, matrix, starts, ends)

    def joined(self, vectors: Mapping[int, Floats], keys: list[int]) -> "Similarities":
        """Some of these texts, and others whose vectors are given by key."""
        rows = {**vectors, **dict(self.among(keys)._texts())}
        owners = np.repeat(list(rows), [len(part) for part in rows.values()])
        return Similarities.between(self.query, owners, np.concatenate(list(rows.values())))

    def covering(self, keys: list[int], nearest: int = 0) -> "Similarities":
        """These cosines are all true already, unlike those of `Estimates`."""
        return self

    def best(self, limit: int) -> dict[int, float]:
        top = np.argpartition(-self.cosines, min(limit, len(self.keys) - 1))[:limit]
        return dict(zip(self.keys[top].tolist(), self.cosines[top].tolist(), strict=True))

    def of(self, keys: list[int]) -> dict[int, float]:
        found = self.among(keys)
        return dict(zip(found.keys.tolist(), found.cosines.tolist(), strict=True))

    def among(self, keys: Sequence[int]) -> "Similarities":
        return self.where(np.isin(self.keys, keys))

    def where(self, kept: NDArray[np.bool_]) -> "Similarities":
        keys, cosines = self.keys[kept], self.cosines[kept]
        return replace(
            self, keys=keys, cosines=cosines, starts=self.starts[kept], ends=self.ends[kept]
        )

    def best_passages(self, keys: list[int]) -> dict[int, int]:
        return {key: int(np.argmax(rows @ self.query)) for key, rows in self.among(keys)._texts()}

    def whole_cosines(self) -> dict[int, float]:
        """With each text as a whole, and not its best passage."""
        return {key: float(whole_vector(rows) @ self.query) for key, rows in self._texts()}

    def drawn_to(self, weights: Mapping[int, float]) -> "Similarities":
        """The same texts, compared with the query plus a weighted sum of some of them."""
        query = self.query.copy()
        for key, rows in self.among(list(weights))._texts():
            query += weights[key] * rows[np.argmax(rows @ self.query)]
        query /= np.linalg.norm(query)
        sizes = self.ends - self.starts
        places = np.repeat(self.ends - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        return Similarities.between(query, np.repeat(self.keys, sizes), self.matrix[places])

    def _texts(self) -> Iterator[tuple[int, Floats]]:
        for key, start, end in zip(self.keys.tolist(), self.starts, self.ends, strict=True):
            yield key, self.matrix[start:end]
