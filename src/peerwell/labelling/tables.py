"""The tables of a labelling project: things to label, and answers from a crowd platform."""

from collections.abc import Callable
from typing import Any, NamedTuple

from peerwell.errors import InputError
from peerwell.labelling.queries import Candidate
from peerwell.sources.files.archives import Export, Source, reading
from peerwell.sources.options import ReadOptions
from peerwell.sources.table import cells
from peerwell.sources.table.columns import Columns, Schema, converted
from peerwell.sources.table.conventions import CLUES
from peerwell.sources.table.public_rows import AUDIENCE_COLUMNS, read_public_rows
from peerwell.sources.table.reader import read_table
from peerwell.stats.sampling import STRATIFIED
from peerwell.text.markup import plain_text

_ITEMS = Schema(
    columns={
        "text": "post tweet body message",
        "issue": "condition disease",
        "probability": "",
        "drawn": "",
        **AUDIENCE_COLUMNS,
    },
    required=("text",),
    clues=CLUES,
)
_ANSWERS = Schema(
    columns={
        "item": "Input.item",
        "labeller": "WorkerId labeler worker annotator rater participant_id",
        "answer": "option label Answer.option Answer.label Answer.category.label",
        "status": "AssignmentStatus",
    },
    required=("item", "labeller", "answer"),
)


class Answer(NamedTuple):
    item: str
    labeller: str
    option: str
    rejected: bool  # by whoever commissioned the work


def read_candidates(path: Source, options: ReadOptions) -> tuple[list[Candidate], int, bool]:
    """The rows to label, and how many others have no text or are marked as not public.

    Last comes whether all the rows say that they were drawn at random, as a scan's sample does.
    """
    with reading(path):
        rows, withheld = read_public_rows(path, _ITEMS, options, settled=True)
        candidates = list(filter(None, converted(rows, _candidate)))
    at_random = all(cells.text(row.get("drawn")).lower() == STRATIFIED for _, row in rows)
    return candidates, withheld + len(rows) - len(candidates), at_random


def read_answers(
    path: Source, option_named: Callable[[str], str], options: ReadOptions
) -> tuple[list[Answer], int]:
    """The answers, and how many other rows have none."""
    with reading(path):
        rows = read_table(Export(path), Columns(_ANSWERS, options.columns), options)
        parsed = list(converted(rows, lambda row: _answer(row, option_named)))
    return list(filter(None, parsed)), parsed.count(None)


def _candidate(row: dict[str, Any]) -> Candidate | None:
    if not (text := plain_text(cells.long_text(row.get("text")))):
        return None
    probability = cells.number(row.get("probability"), "probability")
    if probability is not None and not 0 <= probability <= 1:
        raise InputError(f"probability is {probability:g}; give a number from 0 to 1")
    issue = cells.name(row.get("issue")).casefold()
    return Candidate(cells.identifier(row.get("id")), text, issue, probability)


def _answer(row: dict[str, Any], option_named: Callable[[str], str]) -> Answer | None:
    # Not `cells.name`: N/A may be meant as an answer, and must not pass for a gap.
    if not (written := cells.text(row.get("answer"))):
        return None
    item, labeller = (cells.identifier(row.get(column)) for column in ("item", "labeller"))
    if not (item and labeller):
        raise InputError("it has an answer but no item or no labeller; fill them in")
    rejected = cells.name(row.get("status")).casefold() == "rejected"
    return Answer(
        item.lower(), labeller, option_named(cells.without_decimal_zero(written)), rejected
    )
