"""Leaves out of a table of texts, to label or to learn from, what an import would leave out."""

from collections import defaultdict
from collections.abc import Mapping

from peerwell.sources.files.archives import Export, Source
from peerwell.sources.options import ReadOptions
from peerwell.sources.table import cells
from peerwell.sources.table.columns import Columns, Row, Schema
from peerwell.sources.table.conventions import in_our_terms
from peerwell.sources.table.network_columns import account_reason
from peerwell.sources.table.posts import POSTS, with_real_parents
from peerwell.sources.table.privacy_columns import (
    PRIVACY_COLUMNS,
    is_private_channel,
    reason_to_withhold,
)
from peerwell.sources.table.reader import read_table
from peerwell.sources.table.unknown_columns import with_columns_settled
from peerwell.sources.withholding import PRIVATE

AUDIENCE_COLUMNS = {
    "id": f"post_id {POSTS.columns['post_id']}",
    **{name: POSTS.columns[name] for name in ("thread_id", "parent_id", "recipient", "channel")},
    **{name: POSTS.columns[name] for name in ("author", "author_name")},
    **dict.fromkeys(PRIVACY_COLUMNS, ""),
}


def read_public_rows(
    path: Source, schema: Schema, options: ReadOptions, settled: bool = False
) -> tuple[list[Row], int]:
    """The public rows of a table whose schema has `AUDIENCE_COLUMNS`, and how many others it has.

    `settled` stops at an unknown column that may hide rows, for texts that people will read.
    """
    columns = Columns(schema, options.columns, options.ignore_columns)
    rows = in_our_terms(read_table(Export(path), columns, options), options.columns, "id")
    listed = list(with_real_parents(with_columns_settled(rows) if settled else rows, "id"))
    withdrawn = {cells.identifier(row.get("author")) for _, row in listed if account_reason(row)}
    withdrawn.discard("")
    closed = _in_private_threads(listed)
    public = [
        (number, row)
        for number, row in listed
        if number not in closed
        and not (_is_private(row) or reason_to_withhold(row))
        and cells.identifier(row.get("author")) not in withdrawn
    ]
    return public, len(listed) - len(public)


def _is_private(row: Mapping[str, object]) -> bool:
    return (
        reason_to_withhold(row) == PRIVATE
        or is_private_channel(cells.name(row.get("channel")))
        or bool(cells.identifiers(row.get("recipient")))
    )


def _in_private_threads(rows: list[Row]) -> set[int]:
    """These tables may lack times, so any private row with no parent counts as an opener."""
    under: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for number, row in rows:
        for column in "thread_id", "parent_id":
            if name := cells.identifier(row.get(column)):
                under[column, name].append((number, row))
    waiting = [it for it in rows if _is_private(it[1]) and not cells.name(it[1].get("parent_id"))]
    closed = set()
    while waiting:
        number, row = waiting.pop()
        closed.add(number)
        own = cells.identifier(row.get("id"))
        waiting += under.pop(("thread_id", cells.identifier(row.get("thread_id")) or own), [])
        waiting += under.pop(("parent_id", own), [])
    return closed
