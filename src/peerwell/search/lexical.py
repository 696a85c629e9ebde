"""The BM25 index: a cache of the store that holds keys and loose words, and no running text.

A damaged index is built again. What a full disk cannot take is indexed in memory meanwhile.
"""

import logging
import shutil
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import tantivy
from filelock import FileLock, Timeout
from tantivy import Occur, Query

from peerwell.arrays import Mask
from peerwell.errors import WorkspaceError
from peerwell.files import clear_drafts
from peerwell.records import Progress, no_progress
from peerwell.search.filters import Scope
from peerwell.search.index_files import IndexFiles, State
from peerwell.search.passages import sections
from peerwell.search.synonyms import Synonyms
from peerwell.search.texts import Text, texts_after
from peerwell.store.database import Database
from peerwell.store.jobs import last_removal
from peerwell.store.revisions import current_revision, retired_since
from peerwell.text.words import spellable_words, terms

ANALYSER = 2  # goes up whenever texts get other terms, so that older indexes are built again
_WRITER_BYTES = 64_000_000
_TITLE_WEIGHT = 0.3  # on top of the title's words as part of the whole text
_SYNONYM_WEIGHT = 0.6  # of the words that were typed
_CHECKS_PER_KEY = 10  # checking so many results against a filter costs what listing one key does
_SPARE_DEPTH = 1.3
_SEARCH_WAIT_SECONDS = 1.0
_REBUILD_RETRY_SECONDS = 60
_LEAST_ROOM = 1_000_000  # bytes
_FEW_ARRIVALS = 2000  # are indexed in memory while another process writes the files
_FAILURES = (OSError, ValueError)  # tantivy reports its I/O errors as ValueError

log = logging.getLogger(__name__)


class _Saved(NamedTuple):
    state: State
    searcher: tantivy.Searcher


class _Unsaved(NamedTuple):
    """The texts from after one revision up to another."""

    after: int
    revision: int
    texts: tantivy.Index


class LexicalIndex:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._files = IndexFiles(database.folder)
        self._lock = FileLock(database.folder / "index.lock")
        self._memory_lock = threading.Lock()
        self._saved: _Saved | None = None
        self._unsaved: _Unsaved | None = None
        self._held_up = False  # a search has waited in vain, so the next ones need not
        self._failure, self._failed_at, self._room_at_failure = "", 0.0, 0

    def update(self, progress: Progress = no_progress) -> None:
        """Catch up with the store, and clear from the disk whatever has left it."""
        try:
            with self._lock:
                clear_drafts(self._files.folder)
                self._write(purge=True, progress=progress)
        except _FAILURES as error:
            self._note(error)
            raise WorkspaceError(
                f"Cannot write the search index in {self._files.folder}: {self._failure}. "
                "Make room on the disk, or let Peerwell write there."
            ) from error

    def holds_removed_words(self) -> bool:
        return last_removal(self._database) > self._files.state().built

    def faults(self) -> list[str]:
        if self._failure and (self._open() or self._has_more_room()):
            self._searchers()  # tries again
        if self._room() < _LEAST_ROOM:
            return [
                "The disk is full, so new posts cannot be saved or screened. Search still works. "
                "Make room on the disk that holds the workspace."
            ]
        if not self._failure:
            return []
        return [
            f"The search index cannot be saved: {self._failure}. Search works from memory, and "
            "the words of removed posts may stay in the index’s files until there is room."
        ]

    def search(
        self,
        weights: Mapping[str, float],
        scope: Scope,
        limit: int,
        synonyms: Sequence[Synonyms] = (),
    ) -> dict[int, float]:
        """The keys that best match weighted terms, with their BM25 scores."""
        grouped = {term for each in synonyms for term in each.typed}
        clauses = _clauses({term: weights[term] for term in weights if term not in grouped})
        clauses += [(Occur.Should, _best_wording(each, weights)) for each in synonyms]
        query = Query.boolean_query(clauses)
        if scope.collections is not None:
            query = _only(query, "collection", scope.collections)
        return self._best(query, limit, scope.allowed if scope.is_narrowed else None)

    def words_from(self, prefix: str) -> dict[str, int]:
        """Whole words, with how many texts hold each. Hidden and removed texts count too."""
        counts: Counter[str] = Counter()
        for searcher in self._searchers():
            counts.update(dict(searcher.terms_with_prefix("words", prefix)))
        return counts

    def holders(self, word: str, limit: int) -> list[int]:
        """The keys of some texts that hold a whole word."""
        return list(self._best(Query.term_query(_SCHEMA, "words", word, "basic"), limit))

    def _best(self, query: Query, limit: int, allowed: Mask | None = None) -> dict[int, float]:
        scores: dict[int, float] = {}
        best = _best if allowed is None else partial(_best_within, allowed=allowed)
        for searcher in self._searchers():
            scores |= best(searcher, query, limit)
        return scores

    def _searchers(self) -> list[tantivy.Searcher]:
        latest = current_revision(self._database).latest
        saved = self._open()
        if saved and saved.state.revision == latest:
            self._unsaved = None
            if self._failure and not self.holds_removed_words():
                self._failure = ""
            return [saved.searcher]
        try:
            if saved or not self._failure or self._may_retry():
                return [self._catch_up().searcher]
        except Timeout:  # an import or a tidy is indexing; the gate makes a stale answer safe
            self._held_up = True
            if (saved := self._saved) and latest - saved.state.revision > _FEW_ARRIVALS:
                return [saved.searcher]
        except _FAILURES as error:
            self._note(error)
            saved = self._open()
        if saved is None:
            return [self._in_memory(0)]
        return [saved.searcher, self._in_memory(saved.state.revision)]

    def _catch_up(self) -> _Saved:
        """With nothing to answer from, a search waits for whoever is building the index."""
        wait = 0 if self._held_up else _SEARCH_WAIT_SECONDS
        with self._lock.acquire(timeout=wait if self._saved else -1, poll_interval=0.005):
            return self._write(purge=False, progress=no_progress)

    def _open(self) -> _Saved | None:
        """The index on the disk, if it is whole and this program's."""
        state, saved = self._files.state(), self._saved
        if state.analyser == ANALYSER and self._files.are_whole(state):
            if saved and saved.state == state:
                return saved
            try:
                searcher = self._index().searcher()
            except _FAILURES:
                log.warning("The search index cannot be opened, and will be built again.")
            else:
                self._saved = saved = _Saved(state, searcher)
                return saved
        if saved and not self._files.are_safe_to_read(saved.state):
            self._saved = None
        return None

    def _index(self) -> tantivy.Index:
        index = tantivy.Index(_SCHEMA, str(self._files.folder))
        index.config_reader("manual")
        return index

    def _write(self, purge: bool, progress: Progress) -> _Saved:
        with self._database.reading():
            latest, saved = current_revision(self._database).latest, self._open()
            # An index that is ahead of the store belongs to another one.
            if saved is None or saved.state.revision > latest:
                saved = self._build(latest, progress)
            elif purge and self.holds_removed_words():
                try:  # beside the old one, from which others go on searching
                    saved = self._extend(State(built=latest), latest, progress)
                except _FAILURES:
                    saved = self._build(latest, progress)
            elif saved.state.revision < latest:
                try:
                    saved = self._extend(saved.state, latest, progress)
                except ValueError as error:
                    if "os error" in str(error):
                        raise
                    saved = self._build(latest, progress)  # tantivy's own records are damaged
        self._saved, self._unsaved, self._held_up, self._failure = saved, None, False, ""
        return saved

    def _build(self, latest: int, progress: Progress) -> _Saved:
        self._files.clear()
        try:
            return self._extend(State(built=latest), latest, progress)
        except _FAILURES:
            self._files.clear()  # the database needs the room more
            raise

    def _extend(self, state: State, latest: int, progress: Progress) -> _Saved:
        index = self._index()
        self._add(index, state.revision, progress)
        return _Saved(self._save_state(latest, state.built), index.searcher())

    def _save_state(self, revision: int, built: int) -> State:
        return self._files.record(ANALYSER, revision, built)

    def _in_memory(self, after: int) -> tantivy.Searcher:
        with self._memory_lock, self._database.reading():
            latest, unsaved = current_revision(self._database).latest, self._unsaved
            if unsaved is None or unsaved.after != after or unsaved.revision > latest:
                unsaved = _Unsaved(after, after, tantivy.Index(_SCHEMA))
            if unsaved.revision != latest:
                self._add(unsaved.texts, unsaved.revision, no_progress)
            self._unsaved = unsaved._replace(revision=latest)
            return unsaved.texts.searcher()

    def _add(self, index: tantivy.Index, after: int, progress: Progress) -> None:
        """Bring in what has changed since a revision. From 0, that replaces everything."""
        writer = index.writer(_WRITER_BYTES, num_threads=1)
        try:
            if after == 0:
                writer.delete_all_documents()
            for key in retired_since(self._database, after) if after else ():
                writer.delete_documents_by_term("key", key)
            for done, text in enumerate(texts_after(self._database, after)):
                for document in _documents(text):
                    writer.add_document(document)
                if done % 2000 == 0:
                    progress("Indexing", done, None)
            writer.commit()
        finally:
            writer.wait_merging_threads()
        index.reload()

    def _note(self, error: Exception) -> None:
        if not self._failure:
            log.warning("The search index cannot be saved: %s", error)
        self._failure = getattr(error, "strerror", None) or "the disk is full or read-only"
        self._failed_at, self._room_at_failure = time.monotonic(), self._room()

    def _room(self) -> int:
        return shutil.disk_usage(self._database.folder).free

    def _may_retry(self) -> bool:
        """A whole build that fails wastes seconds, so not every search tries one."""
        waited = time.monotonic() > self._failed_at + _REBUILD_RETRY_SECONDS
        return waited or self._has_more_room()

    def _has_more_room(self) -> bool:
        return self._room() > 2 * self._room_at_failure + _LEAST_ROOM


def update_index(database: Database) -> None:
    """For a second process, while the first screens the same posts."""
    LexicalIndex(database).update()


def _clauses(
    weights: Mapping[str, float], occur: Occur = Occur.Should
) -> list[tuple[Occur, Query]]:
    return [
        (need, Query.boost_query(Query.term_query(_SCHEMA, field, term, "freq"), weight * share))
        for term, weight in weights.items()
        for field, share, need in (("text", 1, occur), ("title", _TITLE_WEIGHT, Occur.Should))
    ]


def _best_wording(synonyms: Synonyms, weights: Mapping[str, float]) -> Query:
    """A text gains nothing by naming one thing in several ways.

    Part of what was typed counts for less than another wording: "needles" alone is no symptom.
    """
    typed = {term: weights[term] for term in sorted(synonyms.typed)}
    weight = _SYNONYM_WEIGHT * sum(typed.values())
    wordings = [typed, *(dict.fromkeys(terms, weight / len(terms)) for terms in synonyms.others)]
    whole = [Query.boolean_query(_clauses(wording, Occur.Must)) for wording in wordings]
    part = Query.boost_query(Query.boolean_query(_clauses(typed)), _SYNONYM_WEIGHT)
    return Query.disjunction_max_query([*whole, part])


def _best(searcher: tantivy.Searcher, query: Query, limit: int) -> dict[int, float]:
    """At least `limit` keys if so many match, each with the score of its best section."""
    depth = limit
    while True:
        hits = searcher.search(query, depth, count=False).hits[::-1]
        keys = searcher.fast_field_values("key", [address for _, address in hits])
        scores = {int(key or 0): score for key, (score, _) in zip(keys, hits, strict=True)}
        if len(scores) >= limit or len(hits) < depth:
            return scores
        depth *= 2


def _best_within(
    searcher: tantivy.Searcher, query: Query, limit: int, allowed: Mask
) -> dict[int, float]:
    """With many keys allowed, it is quicker to rank all and check the best than to list them."""
    size = int(np.count_nonzero(allowed))
    depth = int(_SPARE_DEPTH * limit * len(allowed) / (size + 1)) + 1
    while depth <= _CHECKS_PER_KEY * size:
        hits = searcher.search(query, depth, count=False).hits
        keys = np.array(searcher.fast_field_values("key", [address for _, address in hits]), int)
        scores: dict[int, float] = {}
        for place in np.flatnonzero(allowed.take(keys, mode="clip") & (keys < len(allowed))):
            scores.setdefault(int(keys[place]), hits[place][0])
            if len(scores) == limit:
                return scores
        if len(hits) < depth:
            return scores
        depth = int(depth * _SPARE_DEPTH * limit / (len(scores) + 1)) + 1
    return _best(searcher, _only(query, "key", np.flatnonzero(allowed).tolist()), limit)


def _only(query: Query, field: str, values: Sequence[str | int]) -> Query:
    within = Query.const_score_query(Query.term_set_query(_SCHEMA, field, list(values)), 0.0)
    return Query.boolean_query([(Occur.Must, query), (Occur.Must, within)])


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", indexed=True, fast=True)
    builder.add_text_field("collection", tokenizer_name="raw", index_option="basic")
    for field in ("title", "text"):
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("words", tokenizer_name="whitespace", index_option="basic")
    return builder.build()


_SCHEMA = _schema()


def _documents(text: Text) -> Iterator[tantivy.Document]:
    title = " ".join(terms(text.title))
    for number, section in enumerate(sections(text)):
        document = tantivy.Document()
        document.add_integer("key", text.key)
        document.add_text("collection", text.collection)
        document.add_text("title", title)
        document.add_text("text", f"{title} {' '.join(terms(section))}")
        if number == 0:
            document.add_text("words", " ".join(spellable_words(f"{text.title} {text.text}")))
        yield document
