"""The BM25 index: a cache of the store that holds keys and loose words, and no running text."""

import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence

import msgspec
import tantivy
from filelock import FileLock, Timeout
from tantivy import Occur, Query

from peerwell.errors import WorkspaceError
from peerwell.files import clear_drafts, published
from peerwell.records import Progress, no_progress
from peerwell.search.passages import sections
from peerwell.store.database import Database
from peerwell.store.revisions import current_revision, retired_since
from peerwell.store.texts import Text, texts_after
from peerwell.text.words import spellable_words, terms

INDEX_FOLDER = "index"
_STATE = "state.json"
_WRITER_BYTES = 64_000_000
_TITLE_WEIGHT = 0.3  # on top of the title's words as part of the whole text
_SEARCH_WAIT_SECONDS = 1.0


class _State(msgspec.Struct):
    revision: int = 0
    lingering: bool = False  # terms of removed texts are still on disk


class LexicalIndex:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._folder = database.folder / INDEX_FOLDER
        self._lock = FileLock(database.folder / "index.lock")
        self._opening = threading.Lock()
        self._index: tantivy.Index | None = None
        self._revision = -1
        self._held_up = False  # a search has waited in vain, so the next ones need not

    def update(self, progress: Progress = no_progress) -> None:
        """Catch up with the store, and clear from the disk whatever has left it."""
        with self._lock:
            clear_drafts(self._folder)
            self._write(purge=True, progress=progress)

    def search(
        self,
        weights: Mapping[str, float],
        collections: Sequence[str] | None,
        limit: int,
        keys: Sequence[int] | None = None,
    ) -> dict[int, float]:
        """The keys that best match weighted terms, with their BM25 scores."""
        index = self._caught_up()
        schema = index.schema
        clauses = [
            (Occur.Should, Query.boost_query(Query.term_query(schema, field, term, "freq"), boost))
            for term, weight in weights.items()
            for field, boost in (("text", weight), ("title", weight * _TITLE_WEIGHT))
        ]
        query = Query.boolean_query(clauses)
        for field, allowed in (("collection", collections), ("key", keys)):
            if allowed is not None:
                within = Query.term_set_query(schema, field, list(allowed))
                query = Query.boolean_query(
                    [(Occur.Must, query), (Occur.Must, Query.const_score_query(within, 0.0))]
                )
        return _best(index.searcher(), query, limit)

    def words_from(self, prefix: str) -> dict[str, int]:
        """Whole words, with how many texts hold each. Hidden and removed texts count too."""
        return dict(self._caught_up().searcher().terms_with_prefix("words", prefix))

    def holders(self, word: str, limit: int) -> list[int]:
        """The keys of some texts that hold a whole word."""
        index = self._caught_up()
        query = Query.term_query(index.schema, "words", word, "basic")
        return list(_best(index.searcher(), query, limit))

    def _caught_up(self) -> tantivy.Index:
        if self._revision != current_revision(self._database).latest:
            wait = 0 if self._held_up else _SEARCH_WAIT_SECONDS
            try:
                with self._lock.acquire(timeout=wait, poll_interval=0.005):
                    self._write(purge=False, progress=no_progress)
            except Timeout:  # an import or a tidy is indexing; the gate makes a stale answer safe
                self._held_up = True
                self._open().reload()
        return self._open()

    def _open(self) -> tantivy.Index:
        with self._opening:
            if self._index is None:
                self._folder.mkdir(exist_ok=True)
                self._index = tantivy.Index(_schema(), str(self._folder))
                self._index.config_reader("manual")
            return self._index

    def _write(self, purge: bool, progress: Progress) -> None:
        try:
            with self._database.reading():
                latest = current_revision(self._database).latest
                state = self._read_state(latest)
                retired = retired_since(self._database, state.revision) if state.revision else []
                state.lingering |= bool(retired)
                if purge and state.lingering:
                    state, retired = _State(), []
                if state.revision != latest:
                    self._index_after(state.revision, retired, progress)
                    self._save_state(_State(latest, state.lingering))
            self._open().reload()
        except (OSError, ValueError) as error:  # tantivy reports its I/O errors as ValueError
            raise WorkspaceError(
                f"Cannot update the search index: {error}. The posts are safe. If the disk is not "
                f"full, delete the folder {self._folder}, which will be built again."
            ) from error
        self._revision, self._held_up = latest, False

    def _index_after(self, revision: int, retired: list[int], progress: Progress) -> None:
        index = self._open()
        writer = index.writer(_WRITER_BYTES, num_threads=1)
        try:
            if revision == 0:
                writer.delete_all_documents()
            else:
                # A run that was killed may have indexed these without recording it.
                writer.delete_documents_by_query(
                    Query.range_query(
                        index.schema, "key", tantivy.FieldType.Integer, revision + 1, 2**62
                    )
                )
            for key in retired:
                writer.delete_documents_by_term("key", key)
            for done, text in enumerate(texts_after(self._database, revision)):
                for document in _documents(text):
                    writer.add_document(document)
                if done % 2000 == 0:
                    progress("Indexing", done, None)
            writer.commit()
        finally:
            writer.wait_merging_threads()

    def _read_state(self, latest: int) -> _State:
        """An index that is ahead of the store belongs to another one, so it starts again."""
        path = self._folder / _STATE
        state = msgspec.json.decode(path.read_bytes(), type=_State) if path.exists() else _State()
        if state.revision > latest:
            self._index = None
            shutil.rmtree(self._folder)
            return _State()
        return state

    def _save_state(self, state: _State) -> None:
        with published(self._folder / _STATE) as draft:
            draft.write_bytes(msgspec.json.encode(state))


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


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", indexed=True, fast=True)
    builder.add_text_field("collection", tokenizer_name="raw", index_option="basic")
    for field in ("title", "text"):
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("words", tokenizer_name="whitespace", index_option="basic")
    return builder.build()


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
