"""Answers a query: correct, rank, pass the gate, then show."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from typing import NamedTuple, Protocol

from peerwell.arrays import Floats
from peerwell.browse import Browse
from peerwell.classify.encoder import Embedder
from peerwell.errors import InputError, ModelUnavailableError
from peerwell.records import FORUM, LIBRARY, Correction, Hit, Progress
from peerwell.search.catalogue import Catalogue
from peerwell.search.filters import Filters, Scope, scope_of
from peerwell.search.fusion import fuse, fuse_with_feedback
from peerwell.search.hits import Found, by_preference, make_hit, visible_results
from peerwell.search.lexical import LexicalIndex
from peerwell.search.literacy import default_preference
from peerwell.search.queries import term_weights
from peerwell.search.spelling import corrected, find_corrections
from peerwell.search.synonyms import Synonyms, find_synonyms, keeps_meaning, terms_used
from peerwell.search.texts import Text, count_texts, count_vectors, texts_by_key, vectors_of
from peerwell.search.vectors.early_vectors import TEXTS_READ, EarlyVectors
from peerwell.search.vectors.semantic import Similarities, embed_missing, text_vectors, whole_vector
from peerwell.search.vectors.vector_index import Estimates, VectorIndex
from peerwell.store.activity import newest_post_time
from peerwell.store.database import Database
from peerwell.store.erasure.erasures import last_erasure
from peerwell.store.gate import Gate, SuggestionGate
from peerwell.store.own_words import own_words, vocabulary_of
from peerwell.store.preferences import load_settings
from peerwell.text.words import terms

TOPIC_RANKERS = ("lda", "diatm", "taulda")
RANKERS = ("hybrid", "bm25", *TOPIC_RANKERS)
PREFERENCES = ("plain", "technical", "any")
LONGEST_QUERY = 10_000
_FIRST_DEPTH = 200
_GREATEST_DEPTH = 50_000
_SPARE_RESULTS = 10  # beyond those shown, for a preference or a stricter check to choose from
_FEEDBACK_RESULTS = 5
_THREAD_CHARACTERS = 600
_RELATED_COSINE, _RELATED_TERMS = 0.35, 2
_RELATED_SHARE = 0.5  # of the score of the closest
_WORDS_ALONE = "Search matches words alone."

log = logging.getLogger(__name__)


class SearchStatus(NamedTuple):
    texts: int
    embedded: int
    problem: str  # why search by meaning is not working, or ''


class TopicRankers(Protocol):
    """`research` supplies them."""

    def scores(
        self, ranker: str, query: str, collections: list[str] | None, limit: int
    ) -> dict[int, float]: ...

    def forget(self) -> None: ...


@dataclass(frozen=True)
class _Question:
    text: str
    ranker: str
    weights: dict[str, float]
    scope: Scope
    meaning: Similarities | Estimates | None
    synonyms: Sequence[Synonyms] = ()
    reads_ahead: bool = False  # embeds its best matches if they are still waiting


class SearchEngine:
    def __init__(self, database: Database, topics: TopicRankers) -> None:
        self.lexical = LexicalIndex(database)
        self._database, self._topics = database, topics
        self._lock = threading.Lock()
        self._vectors = VectorIndex(database, "")
        self._catalogue, self._early = Catalogue(database), EarlyVectors()
        self._embedder: Embedder | None = None
        self._problems: dict[str, str] = {}  # by model
        self._erasure = last_erasure(database)

    def forget_erased(self) -> None:
        """Let go of the vectors and topics in memory if any process has erased posts since."""
        erasure = last_erasure(self._database)
        with self._lock:
            if erasure != self._erasure:
                self._erasure, self._early = erasure, EarlyVectors()
                self._catalogue.forget_removed()
                self._vectors.forget_removed()
                self._topics.forget()

    def scope(self, gate: Gate, filters: Filters) -> Scope:
        return scope_of(self._database, self._catalogue, gate, filters)

    def search(
        self,
        query: str,
        k: int,
        ranker: str,
        filters: Filters,
        viewer: str | None,
        prefer: str | None,
        as_typed: bool,
        staff: bool = False,
    ) -> list[Hit]:
        _check(query, ranker, prefer)
        self.forget_erased()
        gate = Gate(self._database, viewer, staff)
        scope = self.scope(gate, filters)
        corrections = () if as_typed else self._corrections(query, gate)
        text = corrected(query, corrections)
        if not (weights := term_weights(query) | term_weights(text)):
            return []
        vector = self._embed_query(text) if ranker == "hybrid" else None
        synonyms = [] if as_typed or ranker in TOPIC_RANKERS else self._synonyms(text, weights)
        meaning = self._compare(vector, scope)
        question = _Question(text, ranker, weights, scope, meaning, synonyms, reads_ahead=True)
        prefer = prefer or (viewer and default_preference(self._database, viewer)) or "any"
        found = self._best(question, gate, k if prefer == "any" else k + _SPARE_RESULTS)
        found = by_preference(found, prefer)[:k]
        hits = list(self._hits(question, found))
        return [replace(hit, corrections=corrections) for hit in hits] if corrections else hits

    def related(self, thread: str, k: int, viewer: str | None) -> list[Hit]:
        """Nobody asked for these, so they pass the gate for suggestions and must be close."""
        self.forget_erased()
        opened = Browse(self._database).thread(thread)
        # The list would hint at what is withheld.
        if not Gate(self._database, viewer).threads([thread]):
            return []
        text = f"{opened.title} {opened.opening.text}"[:_THREAD_CHARACTERS]
        present = newest_post_time(self._database).timestamp()
        gate = SuggestionGate(self._database, viewer, present, time.time())
        weights, vector = term_weights(text), self._embed_query(text)
        hits: list[Hit] = []
        for collection in (FORUM, LIBRARY):
            scope = self.scope(gate, Filters(collection))
            question = _Question(text, "hybrid", weights, scope, self._compare(vector, scope))
            found = self._best(question, gate, k + _SPARE_RESULTS)
            offered = gate.threads({f.row["thread_id"] for f in found if f.is_post} - {thread})
            allowed = (f for f in found if not f.is_post or f.row["thread_id"] in offered)
            close = list(islice((f for f in allowed if _is_close(f, question)), k))
            strong = [f for f in close if f.score >= _RELATED_SHARE * close[0].score]
            hits += self._hits(question, strong)
        return hits

    def vector_of(self, text: Text) -> Floats | None:
        """The stored vector, or else one made now. None as for `_embed_query`."""
        self.forget_erased()
        if not (model := self._searchable_model()):
            return None
        owners, stored = vectors_of(self._database, model, [text.key])
        if len(owners):
            return whole_vector(stored.reshape(len(owners), -1).astype("f4"))
        embedder = self._embedder_at_hand(model)
        return whole_vector(text_vectors(embedder, [text])[text.key]) if embedder else None

    def nearest(self, vector: Floats, scope: Scope, count: int) -> Similarities | None:
        """The texts closest in meaning, before the gate."""
        if (compared := self._compare(vector, scope)) is None:
            return None
        near = compared.covering([], count)
        return near.among(list(near.best(count))) if len(near.keys) else None

    def cosines(self, vector: Floats, keys: list[int]) -> dict[int, float]:
        """Of those texts that have vectors."""
        return self._vectors.rescore(vector, keys).of(keys)

    def embed(self, progress: Progress) -> int:
        self.forget_erased()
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

    def _corrections(self, query: str, gate: Gate) -> tuple[Correction, ...]:
        found, vocabulary = (
            find_corrections(query, self.lexical, gate),
            vocabulary_of(self._database),
        )
        return tuple(correction for correction in found if keeps_meaning(correction, vocabulary))

    def _synonyms(self, query: str, weights: dict[str, float]) -> list[Synonyms]:
        own = [word.wording for word in own_words(self._database)]
        return find_synonyms(query, weights, vocabulary_of(self._database), own)

    def _best(self, question: _Question, gate: Gate, count: int) -> list[Found]:
        depth = max(_FIRST_DEPTH, 2 * count)
        while True:  # one long thread, or many hidden posts, can fill the first candidates
            scores, is_all = self._scores(question, gate, depth)
            found = list(islice(visible_results(gate, scores), count))
            if len(found) == count or is_all or depth >= _GREATEST_DEPTH:
                return found
            depth *= 4

    def _scores(self, question: _Question, gate: Gate, depth: int) -> tuple[dict[int, float], bool]:
        """Scores by key, and whether a greater depth would find no more."""
        scope = question.scope
        if question.ranker in TOPIC_RANKERS:
            return self._topic_scores(question, depth)
        bm25 = self.lexical.search(question.weights, scope, depth, question.synonyms)
        if question.meaning is None:
            return bm25, len(bm25) < depth
        meaning = question.meaning.covering(list(bm25), depth)
        if question.reads_ahead and (early := self._early_vectors(gate, bm25, meaning)):
            nearest = meaning.best(depth) if len(meaning.keys) else {}
            meaning = meaning.joined(early, [*bm25, *nearest])
        scores = fuse(bm25, meaning, depth)
        leaders = [f.row["key"] for f in islice(visible_results(gate, scores), _FEEDBACK_RESULTS)]
        return fuse_with_feedback(bm25, meaning, scores, leaders), len(scores) < depth

    def _early_vectors(
        self, gate: Gate, bm25: dict[int, float], meaning: Similarities
    ) -> dict[int, Floats]:
        """For the best matches by words that the embedding job has yet to reach."""
        waiting = bm25.keys() - meaning.of(list(bm25)).keys()
        if not (waiting and (embedder := self._embedder)):
            return {}
        best = [found.row["key"] for found in islice(visible_results(gate, bm25), TEXTS_READ)]
        texts = texts_by_key(self._database, waiting.intersection(best))
        return self._early.of(embedder, sorted(texts, key=lambda text: -bm25[text.key]))

    def _topic_scores(self, question: _Question, depth: int) -> tuple[dict[int, float], bool]:
        scope = question.scope
        limit = count_texts(self._database) + depth if scope.is_narrowed else depth
        scores = self._topics.scores(question.ranker, question.text, scope.collections, limit)
        if not scope.is_narrowed:
            return scores, len(scores) < depth
        return dict(compress(scores.items(), scope.holds(list(scores)))), True

    def _hits(self, question: _Question, found: list[Found]) -> Iterator[Hit]:
        forum_url = load_settings(self._database).forum_url
        keys = [item.row["key"] for item in found]
        passages = question.meaning.covering(keys).best_passages(keys) if question.meaning else {}
        for key, item in zip(keys, found, strict=True):
            wanted = {*question.weights, *terms_used(item.text, question.synonyms)}
            yield make_hit(item, wanted, passages.get(key), forum_url)

    def _compare(self, vector: Floats | None, scope: Scope) -> Similarities | Estimates | None:
        if vector is None:
            return None
        return self._vectors.compare(vector, scope)

    def _embed_query(self, query: str) -> Floats | None:
        """None while there is no model, or nothing to compare with."""
        model = self._searchable_model()
        if not (model and (embedder := self._embedder_at_hand(model))):
            return None
        vector: Floats = embedder.embed([query])[0]
        return vector

    def _searchable_model(self) -> str:
        """The model's name, with its vectors loaded, or '' if it has none or does not work."""
        model = load_settings(self._database).embedding_model
        with self._lock:
            if self._vectors.model != model:
                self._vectors = VectorIndex(self._database, model)
            vectors = self._vectors
        return "" if model in self._problems or not vectors.catch_up() else model

    def _embedder_at_hand(self, model: str) -> Embedder | None:
        try:
            return self._load(model, download=False)
        except ModelUnavailableError as error:
            log.warning("%s", error)
            return None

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


def _is_close(found: Found, question: _Question) -> bool:
    key = found.row["key"]
    if question.meaning and (cosines := question.meaning.covering([key]).of([key])):
        return cosines[key] >= _RELATED_COSINE
    shared = question.weights.keys() & terms(f"{found.row['title']} {found.text}")
    return len(shared) >= min(_RELATED_TERMS, len(question.weights))


def check_ranker(ranker: str) -> None:
    if ranker not in RANKERS:
        raise InputError(f"There is no ranker {ranker!r}. Choose from: {', '.join(RANKERS)}.")


def _check(query: str, ranker: str, prefer: str | None) -> None:
    check_ranker(ranker)
    if prefer is not None and prefer not in PREFERENCES:
        raise InputError(f"Search cannot prefer {prefer!r}. Choose from: {', '.join(PREFERENCES)}.")
    check_query(query)


def check_query(query: str) -> None:
    if len(query) > LONGEST_QUERY:
        raise InputError(f"A query may have up to {LONGEST_QUERY:,} characters. Shorten it.")
