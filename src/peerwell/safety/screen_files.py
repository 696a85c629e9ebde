"""What a community makes a screen from: a list of terms, and a table of labelled posts."""

from pathlib import Path
from typing import Any

from peerwell.errors import InputError
from peerwell.sources.files.archives import Export, Source, reading
from peerwell.sources.files.lines import read_lines
from peerwell.sources.options import ReadOptions
from peerwell.sources.table import cells
from peerwell.sources.table.columns import Schema, converted
from peerwell.sources.table.conventions import CLUES
from peerwell.sources.table.public_rows import AUDIENCE_COLUMNS, read_public_rows

MOST_TERMS, LONGEST_TERM = 10_000, 100
_LABELS = Schema(
    columns={
        "text": "post tweet body message",
        "label": "positive flag",
        **AUDIENCE_COLUMNS,
    },
    required=("text", "label"),
    clues=CLUES,
)


def read_terms(path: Path, options: ReadOptions) -> list[str]:
    """One word or phrase on each line."""
    terms = []
    with reading(path):
        for _, stream in Export(path).walk("Reading terms"):
            for term in filter(None, map(str.strip, read_lines(stream, options.encoding))):
                if len(term) > LONGEST_TERM or not set(term).isdisjoint(",;|\t"):
                    raise InputError(
                        f"{term[:40]!r} is not one term; put each word or phrase on its own line, "
                        f"without commas, in up to {LONGEST_TERM} characters"
                    )
                terms.append(term)
                if len(terms) > MOST_TERMS:
                    raise InputError(f"it has over {MOST_TERMS:,} terms; keep the telling ones")
    return terms


def read_labels(path: Source, options: ReadOptions) -> list[tuple[str, bool]]:
    """Each public, labelled row's text, and whether to flag it."""
    with reading(path):
        rows, _ = read_public_rows(path, _LABELS, options)
        return list(filter(None, converted(rows, _labelled)))


def _labelled(row: dict[str, Any]) -> tuple[str, bool] | None:
    if not cells.name(row.get("label")):
        return None
    text, label = cells.long_text(row.get("text")), row["label"]
    if not text:
        raise InputError("it has a label but no text; fill it in or remove the row")
    if not (cells.is_yes(label) or cells.is_no(label)):
        raise InputError(
            f"the label {cells.name(label)[:30]!r} is not understood; "
            "use 1 or yes for a post to flag, and 0 or no for one to leave"
        )
    return text, cells.is_yes(label)
