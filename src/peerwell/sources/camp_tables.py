"""A table that puts members, or posts, in camps."""

from pathlib import Path
from typing import Any, NamedTuple

from peerwell.errors import InputError
from peerwell.sources import cells
from peerwell.sources.archives import Export, reading
from peerwell.sources.columns import Columns, Schema
from peerwell.sources.options import ReadOptions
from peerwell.sources.tables import read_table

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


def read_ratings(path: Path, options: ReadOptions) -> tuple[str, list[Rating]]:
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
        return unit, [_rating(number, row, unit) for number, row in rows]


def _rating(number: int, row: dict[str, Any], unit: str) -> Rating:
    try:
        item, rater = cells.identifier(row.get(unit)), cells.identifier(row.get("rater"))
        if not item:
            raise InputError(
                f"it has a label but no {unit}; fill it in, or name the column with "
                "--column member=HEADER or --column post=HEADER"
            )
        return Rating(item, rater, cells.text(row["label"]))
    except InputError as error:
        raise InputError(f"row {number}: {error}") from None
