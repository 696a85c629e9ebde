"""Stores, lists and removes the library's documents."""

import sqlite3
from collections.abc import Iterable
from dataclasses import replace

from peerwell.errors import InputError, NotFoundError
from peerwell.records import (
    FORUM,
    LIBRARY,
    Collection,
    DeletedDocument,
    Document,
    ImportReport,
    LibraryRecord,
    Notice,
    Page,
    Retraction,
    Skipped,
    page_of,
)
from peerwell.store.database import LISTED, Database, as_list, as_optional_time
from peerwell.store.gate import Gate
from peerwell.store.revisions import reserve_keys, retire

_CONTENT = "url, technicality, title, text, source, published_at"


class Library:
    """Reads the documents, for pages and commands."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def names(self) -> list[str]:
        return self._database.column(
            "SELECT DISTINCT collection FROM documents ORDER BY collection"
        )

    def page(self, collection: str, number: int) -> Page[Document]:
        """Part of a collection, in the order of its ids."""
        keys = page_of(_collection_keys(self._database, collection), number)
        rows = Gate(self._database).documents(keys.items)
        listed = [_document(rows[key]) for key in keys.items if key in rows]
        return Page(listed, keys.number, keys.has_next)

    def document(self, collection: str, document_id: str) -> Document:
        for row in (
            Gate(self._database)
            .documents(_keys(self._database, collection, [document_id]))
            .values()
        ):
            return _document(row)
        raise NotFoundError("There is no such page in the library.")

    def is_empty(self) -> bool:
        return not self._database.value("SELECT EXISTS (SELECT 1 FROM documents)")


def check_collection(name: str | None, technicality: float | None = None) -> None:
    """Refuse a name or a label that a collection cannot have."""
    if name in (FORUM, LIBRARY):
        raise InputError(
            f"A collection cannot be called {name!r}, which has its own meaning in search. "
            "Choose another name."
        )
    if technicality is not None and not 0 <= technicality <= 1:
        raise InputError(f"Technicality is {technicality:g}. Give 0 (lay) to 1 (technical).")


def merge_documents(
    database: Database, records: Iterable[LibraryRecord], technicality: float | None = None
) -> ImportReport:
    """Add new documents and replace changed ones: all of them, or none.

    `technicality` labels every collection that the documents go to, now and from now on.
    """
    report = ImportReport()
    labels: dict[str, float | None] = {}
    with database.writing():
        for record in records:
            match record:
                case Document(collection=name):
                    if name not in labels:
                        check_collection(name, technicality)
                        labels[name] = _label(database, name, technicality)
                    if labels[name] is not None:
                        record = replace(record, technicality=labels[name])
                    _merge(database, record, report)
                case DeletedDocument():
                    keys = _keys(database, record.collection, [record.id])
                    report.removed += _remove(database, keys)
                case Retraction(url=url):
                    database.execute("INSERT OR IGNORE INTO retractions VALUES (?)", [url])
                    keys = database.column("SELECT key FROM documents WHERE url = ?", [url])
                    report.removed += _remove(database, keys)
                case Skipped():
                    report.skipped[record.reason] += record.count
                case Notice():
                    report.notices.append(record.text)
    return report


def remove_documents(database: Database, collection: str, ids: Iterable[str] | None) -> int:
    """Remove the named documents, or for None the whole collection. Returns how many went."""
    with database.writing():
        keys = _collection_keys(database, collection)
        if ids is not None:
            wanted = [ids] if isinstance(ids, str) else [str(id_) for id_ in ids]
            for id_ in wanted:
                if not _keys(database, collection, [id_]):
                    raise NotFoundError(
                        f"{collection!r} has no document {id_!r}, so nothing was removed. "
                        "List the collection to see its ids."
                    )
            keys = _keys(database, collection, wanted)
        else:  # or a refresh would fill it again
            database.execute("DELETE FROM websites WHERE collection = ?", [collection])
        return _remove(database, keys)


def collections(database: Database) -> list[Collection]:
    rows = database.execute(
        """SELECT collection, count(*), avg(technicality) FROM documents
           GROUP BY collection ORDER BY collection"""
    )
    return [Collection(*row) for row in rows]


def _document(row: sqlite3.Row) -> Document:
    columns = ("id", "collection", "title", "text", "url", "technicality", "source")
    return Document(
        **{column: row[column] for column in columns},
        published_at=as_optional_time(row["published_at"]),
    )


def _merge(database: Database, document: Document, report: ImportReport) -> None:
    if database.value("SELECT 1 FROM retractions WHERE url = ?", [document.url]):
        report.skipped["retracted"] += 1
        return
    name = (document.collection, document.id)
    content = (
        document.url,
        document.technicality,
        document.title,
        document.text,
        document.source,
        document.published_at.timestamp() if document.published_at else None,
    )
    stored = database.execute(
        f"SELECT key, {_CONTENT} FROM documents WHERE collection = ? AND id = ?", name
    ).fetchone()
    if stored is None:
        report.added += 1
    elif stored[1:] == content:
        report.unchanged += 1
        return
    else:
        report.updated += 1
        retire(database, "documents", [stored["key"]])
    database.execute(
        f"""INSERT INTO documents (key, collection, id, {_CONTENT})
            VALUES (?, ?, ?{", ?" * len(content)})""",
        (reserve_keys(database, 1) + 1, *name, *content),
    )


def _label(database: Database, collection: str, given: float | None) -> float | None:
    """The collection's label, after saving one that is given."""
    if given is not None:
        database.execute("REPLACE INTO collection_labels VALUES (?, ?)", [collection, given])
        database.execute(
            "UPDATE documents SET technicality = ? WHERE collection = ?", [given, collection]
        )
    label: float | None = database.value(
        "SELECT technicality FROM collection_labels WHERE collection = ?", [collection]
    )
    return label


def _remove(database: Database, keys: list[int]) -> int:
    retire(database, "documents", keys)
    database.execute(
        """DELETE FROM collection_labels AS label
           WHERE NOT EXISTS (SELECT 1 FROM documents WHERE collection = label.collection)"""
    )
    return len(keys)


def _keys(database: Database, collection: str, ids: list[str]) -> list[int]:
    return database.column(
        f"SELECT key FROM documents WHERE collection = ? AND id {LISTED}",
        [collection, as_list(ids)],
    )


def _collection_keys(database: Database, collection: str) -> list[int]:
    keys = database.column(
        "SELECT key FROM documents WHERE collection = ? ORDER BY id", [collection]
    )
    if not keys:
        known = ", ".join(Library(database).names()[:20]) or "none"
        raise NotFoundError(f"There is no collection {collection!r}. The library has: {known}.")
    return keys
