"""The library's documents, from JSON Lines or any other table."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from peerwell.errors import InputError
from peerwell.records import Document
from peerwell.sources import cells
from peerwell.sources.archives import Export, base_name, reading
from peerwell.sources.columns import Columns, Schema
from peerwell.sources.options import DEFAULT_OPTIONS
from peerwell.sources.tables import read_table
from peerwell.text.markup import plain_title

# "_id" needs no entry: underscores in a header do not count.
DOCUMENTS = Schema(
    columns={
        "id": "doc_id document_id",
        "title": "",
        "text": "body content contents",
        "collection": "",
        "technicality": "",
        "url": "link",
    },
    required=(),
)


def read_documents(path: str | Path, collection: str | None = None) -> Iterator[Document]:
    """Documents in `collection`, or else in the one their row names, or else in the file's."""
    path = Path(path)
    stem = Path(path.name[: len(base_name(path.name))]).stem
    with reading(path.name):
        for number, row in read_table(Export(path), Columns(DOCUMENTS, {}), DEFAULT_OPTIONS):
            try:
                document = _document(row, collection or cells.name(row.get("collection")) or stem)
            except InputError as error:
                raise InputError(f"row {number}: {error}") from None
            yield document


def _document(row: dict[str, Any], collection: str) -> Document:
    document_id = cells.identifier(row.get("id"))
    if not document_id:
        raise InputError("it has no id; give each document an id or _id")
    if "title" not in row and "text" not in row:
        raise InputError("it has neither title nor text; give each document one or both")
    technicality = cells.number(row.get("technicality"), "technicality")
    if technicality is not None and not 0 <= technicality <= 1:
        raise InputError(f"technicality is {technicality:g}; give 0 (lay) to 1 (technical)")
    return Document(
        id=document_id,
        collection=collection,
        title=plain_title(cells.long_text(row.get("title"))),
        text=cells.long_text(row.get("text")),
        url=cells.name(row.get("url")),
        technicality=technicality,
    )
