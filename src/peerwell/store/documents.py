"""Stores the library's documents."""

from collections.abc import Iterable

from peerwell.errors import InputError
from peerwell.records import FORUM, LIBRARY, Document, ImportReport
from peerwell.store.database import Database
from peerwell.store.revisions import reserve_keys, retire

_CONTENT = ("url", "technicality", "title", "text")


def merge_documents(database: Database, documents: Iterable[Document]) -> ImportReport:
    """Add new documents and replace changed ones: all of them, or none."""
    report = ImportReport()
    with database.writing():
        for document in documents:
            _merge(database, document, report)
    return report


def _merge(database: Database, document: Document, report: ImportReport) -> None:
    if document.collection in (FORUM, LIBRARY):
        raise InputError(
            f"A collection cannot be called {document.collection!r}, which has its own meaning in "
            "search. Choose another name."
        )
    name = (document.collection, document.id)
    content = tuple(getattr(document, column) for column in _CONTENT)
    stored = database.execute(
        f"SELECT key, {', '.join(_CONTENT)} FROM documents WHERE collection = ? AND id = ?", name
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
        f"""INSERT INTO documents (key, collection, id, {", ".join(_CONTENT)})
            VALUES (?, ?, ?{", ?" * len(_CONTENT)})""",
        (reserve_keys(database, 1) + 1, *name, *content),
    )


def collection_names(database: Database) -> list[str]:
    return database.column("SELECT DISTINCT collection FROM documents ORDER BY collection")
