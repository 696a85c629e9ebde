"""The library's documents, from JSON Lines or any other table."""

from collections.abc import Iterator
from typing import Any

from peerwell.errors import InputError
from peerwell.records import Document, Notice
from peerwell.sources.files.archives import Export
from peerwell.sources.library.dates import with_dates
from peerwell.sources.options import ReadOptions
from peerwell.sources.table import cells
from peerwell.sources.table.columns import Columns, Schema, converted
from peerwell.sources.table.reader import read_table
from peerwell.text.markup import mended, plain_title

# "_id" needs no entry: underscores in a header do not count.
DOCUMENTS = Schema(
    columns={
        "id": "doc_id document_id",
        "title": "",
        "text": "body content contents",
        "collection": "",
        "technicality": "",
        "url": "link",
        "source": "journal publisher",
        "published_at": "published",
    },
    required=(),
)


def read_document_table(
    name: str, export: Export, options: ReadOptions
) -> Iterator[Document | Notice]:
    """A document for each row, in the collection that the row names, if it names one."""
    columns = Columns(DOCUMENTS, options.columns)
    yield from converted(with_dates(read_table(export, columns, options), options), _document)
    for notice in columns.notices():
        yield Notice(cells.text(f"{name}: {notice.text}"))


def _document(row: dict[str, Any]) -> Document:
    document_id = cells.identifier(row.get("id"))
    if not document_id:
        raise InputError(
            "it has no id; give each document one, or say which column it is (--column id=HEADER)"
        )
    if "title" not in row and "text" not in row:
        raise InputError("it has neither title nor text; give each document one or both")
    technicality = cells.number(row.get("technicality"), "technicality")
    if technicality is not None and not 0 <= technicality <= 1:
        raise InputError(f"technicality is {technicality:g}; give 0 (lay) to 1 (technical)")
    return Document(
        id=document_id,
        collection=cells.name(row.get("collection")),
        title=plain_title(cells.long_text(row.get("title"))),
        text=mended(cells.long_text(row.get("text"))),
        url=cells.name(row.get("url")),
        technicality=technicality,
        source=cells.name(row.get("source")),
        published_at=row["published_at"],
    )
