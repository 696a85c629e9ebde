"""Answers a query: rank, then pass the gate, then show."""

import logging
import threading
from collections import Counter
from itertools import islice
from typing import NamedTuple

from peerwell.errors import InputError, ModelUnavailableError, NotFoundError
from peerwell.records import FORUM, LIBRARY, Hit, Progress
from peerwell.search.fusion import fuse
from peerwell.search.hits import make_hit, visible_results
from peerwell.search.lexical import LexicalIndex
from peerwell.search.semantic import Similarities, VectorIndex, embed_missing
from peerwell.store.database import Database
from peerwell.store.documents import collection_names
from peerwell.store.gate import Gate
from peerwell.store.preferences import load_settings
from peerwell.store.texts import count_texts, count_vectors
from peerwell.text.embeddings import Embedder
from peerwell.text.words import content_terms, terms

RANKERS = ("hybrid", "bm25")
LONGEST_QUERY = 10_000
_FIRST_DEPTH = 200
_GREATEST_DEPTH = 50_000
_WORDS_ALONE = "Search matches words alone."

log = logging.getLogger(__name__)


class SearchStatus(NamedTuple):
    texts: int
    embedded: int
    problem: str  # why search by meaning is not working, or ''


class SearchEngine:
    def __init__(self, database: Database) -> None:
        self.lexical = LexicalIndex(database)
        self._database = database
        self._lock = threading.Lock()
        self._vectors = VectorIndex(database, "")
        self._embedder: Embedder | None = None
        self._problems: dict[str, str] = {}  # by model

    def search(
        self, query: str, k: int, ranker: str, collection: str | None, viewer: str | None
    ) -> list[Hit]:
        _check(query, ranker)
        settings, collections = load_settings(self._database), self._collections(collection)
        weights = Counter(content_terms(query) or terms(query))
        if not weights:
            return []
        meaning = None
        if ranker == "hybrid":
            meaning = self._compare(query, settings.embedding_model, collections)
        gate, depth = Gate(self._database, viewer), max(_FIRST_DEPTH, 2 * k)
        while True:  # one long thread, or many hidden posts, can fill the first candidates
            scores = self.lexical.search(weights, collections, depth)
            if meaning is not None:
                scores = fuse(scores, meaning, depth)
            found = list(islice(visible_results(gate, scores), k))
            if len(found) == k or len(scores) < depth or depth >= _GREATEST_DEPTH:
                return [make_hit(result, weights, settings.forum_url) for result in found]
            depth *= 4

    def embed(self, progress: Progress) -> int:
        model = load_settings(self._database).embedding_model
        if not model:
            raise ModelUnavailableError(f"The embedding_model setting is empty. {_WORDS_ALONE}")
        return embed_missing(self._database, self._load(model, download=True), progress)

    def status(self) -> SearchStatus:
        model = load_settings(self._database).embedding_model
        problem = self._problems.get(model, "") if model else "No embedding model is set."
        return SearchStatus(
            count_texts(self._database), count_vectors(self._database, model), problem
        )

    def _collections(self, collection: str | None) -> list[str] | None:
        if collection is None:
            return None
        names = collection_names(self._database)
        if collection == LIBRARY:
            return names
        if collection == FORUM and not names:
            return None  # the same result, without the cost of a filter
        if collection not in (FORUM, *names):
            known = ", ".join([FORUM, LIBRARY, *names])
            raise NotFoundError(f"There is no collection {collection!r}. Choose from: {known}.")
        return [collection]

    def _compare(
        self, query: str, model: str, collections: list[str] | None
    ) -> Similarities | None:
        with self._lock:
            if self._vectors.model != model:
                self._vectors = VectorIndex(self._database, model)
            vectors = self._vectors
        if model in self._problems or not vectors.catch_up():
            return None
        try:
            embedder = self._load(model, download=False)
        except ModelUnavailableError as error:
            log.warning("%s", error)
            return None
        return vectors.compare(embedder.embed([query])[0], collections)

    def _load(self, model: str, download: bool) -> Embedder:
        embedder = self._embedder
        if embedder is None or embedder.model != model:
            try:
                embedder = self._embedder = Embedder(model, download=download)
            except ModelUnavailableError as error:
                self._problems[model] = str(error)
                raise ModelUnavailableError(f"{error} {_WORDS_ALONE}") from error
            self._problems.pop(model, None)
        return embedder


def _check(query: str, ranker: str) -> None:
    if ranker not in RANKERS:
        raise InputError(f"There is no ranker {ranker!r}. Choose from: {', '.join(RANKERS)}.")
    if len(query) > LONGEST_QUERY:
        raise InputError(f"A query may have up to {LONGEST_QUERY:,} characters. Shorten it.")
