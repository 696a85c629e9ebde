"""Leaves out of a table of texts, to label or to learn from, what an import would leave out."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from peerwell.sources import cells
from peerwell.sources.columns import Row
from peerwell.sources.posts_table import POSTS, REMOVED_MARKS, with_real_parents
from peerwell.sources.privacy_columns import (
    PRIVACY_COLUMNS,
    PRIVATE,
    is_private_channel,
    reason_to_withhold,
)

AUDIENCE_COLUMNS = {
    "id": f"post_id {POSTS.columns['post_id']}",
    **{name: POSTS.columns[name] for name in ("thread_id", "parent_id", "recipient", "channel")},
    **dict.fromkeys(PRIVACY_COLUMNS, ""),
}


def public_rows(rows: Iterable[Row]) -> tuple[list[Row], int]:
    """The public rows of a table read with `AUDIENCE_COLUMNS`, and how many others it has."""
    listed = list(with_real_parents(rows, "id"))
    closed = _in_private_threads(listed)
    public = [
        (number, row)
        for number, row in listed
        if number not in closed
        and not (_is_private(row) or reason_to_withhold(row))
        and row.get("text") not in REMOVED_MARKS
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
