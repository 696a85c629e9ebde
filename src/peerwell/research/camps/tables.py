"""A table that puts members, or posts, in camps."""

from typing import Any, NamedTuple

from peerwell.errors import InputError
from peerwell.sources.files.archives import Export, Source, reading
from peerwell.sources.options import ReadOptions
from peerwell.sources.table import cells
from peerwell.sources.table.columns import Columns, Schema, converted
from peerwell.sources.table.reader import read_table

_LABELS = Schema(
    columns={
        "member": "member_id user_id author_id author user username",
        "post": "post_id",
        "label": "camp class stance side",
        "rater": "labeller labeler annotator coder reviewer WorkerId",
    },
    required=("label",),
)


class Rating(NamedTuple):
    item: str
    rater: str
    label: str


def read_ratings(path: Source, options: ReadOptions) -> tuple[str, list[Rating]]:
    """What is labelled, "member" or "post", and the rows that have a label."""
    rows = []
    with reading(path):
        for number, row in read_table(Export(path), Columns(_LABELS, options.columns), options):
            if cells.text(row.get("label")):
                rows.append((number, row))
        if not rows:
            raise InputError("no row has a label; fill in the label column")
        # A table of posts often names their authors too.
        of_posts = any(cells.text(row.get("post")) for _, row in rows)
        unit = "post" if of_posts and "member" not in options.columns else "member"
        return unit, list(converted(rows, lambda row: _rating(row, unit)))


def _rating(row: dict[str, Any], unit: str) -> Rating:
    if not (item := cells.identifier(row.get(unit))):
        raise InputError(
            f"it has a label but no {unit}; fill it in, or say which column it is "
            "(--column member=HEADER or --column post=HEADER)"
        )
    return Rating(item, cells.identifier(row.get("rater")), cells.text(row["label"]))
