"""Labelled posts, from a table or from a labelling project."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from peerwell.arrays import Mask
from peerwell.errors import InputError
from peerwell.files import Location
from peerwell.frames import Frame
from peerwell.mentions.lexicon import Lexicon
from peerwell.sources.files.archives import reading, source_of
from peerwell.sources.options import DEFAULT_OPTIONS, ReadOptions
from peerwell.sources.table import cells
from peerwell.sources.table.columns import Schema, converted
from peerwell.sources.table.conventions import CLUES
from peerwell.sources.table.public_rows import AUDIENCE_COLUMNS, read_public_rows
from peerwell.stats.sampling import UNCERTAINTY

if TYPE_CHECKING:
    import polars as pl

SUBJECTS = {"author": "self", "relative": "other", "someone-else": "other"}  # by labelling option

_LABELS = Schema(
    columns={
        "text": "post tweet body message",
        "label": "personal positive option",
        "issue": "condition disease",
        "subject": "fine option",
        "drawn": "",
        **AUDIENCE_COLUMNS,
    },
    required=("text", "label"),
    clues=CLUES,
)
_WHOSE = SUBJECTS | {"self": "self", "other": "other", "relative-or-friend": "other"}
_PERSONAL = {"personal", *_WHOSE} - {"other"}  # as a label, that may mean "none of these"
_NOT_PERSONAL = {"metaphor", "viewpoint", "worry", "not-personal"}
_INCIDENTAL = re.compile(r"^rt\b|https?://\S+|@\w+:?")


class Example(NamedTuple):
    text: str
    personal: bool
    issue: str | None = None
    subject: str | None = None  # "self" or "other", if personal and known
    at_random: bool = True  # not picked because a detector was unsure


@dataclass(frozen=True)
class Corpus:
    """No text occurs twice, so none can be both learnt from and tested on."""

    examples: list[Example]
    copies: int = 0  # left out
    unlabelled: int = 0  # left out
    withheld: int = 0  # left out, as not public

    @property
    def posts(self) -> list[tuple[str, str | None]]:
        return [(example.text, example.issue) for example in self.examples]

    @property
    def labels(self) -> Mask:
        return np.array([example.personal for example in self.examples], bool)


def read_corpus(table: Location | Frame, options: ReadOptions = DEFAULT_OPTIONS) -> Corpus:
    """A table with text and label, and perhaps issue, subject and drawn."""
    with reading(path := source_of(table)):
        rows, withheld = read_public_rows(path, _LABELS, options)
        examples = list(filter(None, converted(rows, _example)))
    return replace(_distinct(examples), unlabelled=len(rows) - len(examples), withheld=withheld)


def project_corpus(labelled: "pl.DataFrame") -> Corpus:
    """From the resolved labels of a project."""
    return _distinct(
        Example(
            row["text"],
            row["positive"],
            row["issue"] or None,
            SUBJECTS.get(row["option"]) if row["positive"] else None,
            row["drawn"] != UNCERTAINTY,
        )
        for row in labelled.iter_rows(named=True)
    )


def _example(row: dict[str, Any]) -> Example | None:
    text, label = cells.long_text(row.get("text")), _word(row.get("label"))
    if not label:
        return None
    if not text:
        raise InputError("it has a label but no text; fill it in or remove the row")
    issue = issue_named(cells.name(row.get("issue")).rstrip("."))
    at_random = _word(row.get("drawn")) != UNCERTAINTY
    if label in _PERSONAL or cells.is_yes(label):
        whose = _WHOSE.get(label) or _WHOSE.get(_word(row.get("subject")))
        return Example(text, True, issue, whose, at_random)
    if label in _NOT_PERSONAL or cells.is_no(label):
        return Example(text, False, issue, None, at_random)
    raise InputError(
        f"the label {label[:30]!r} is not understood; use 1 for a personal mention and 0 for any "
        "other, or author, relative, someone-else, metaphor, viewpoint, worry or none"
    )


def _word(cell: object) -> str:
    return re.sub(r"[\s_]+", "-", cells.name(cell).casefold())


def issue_named(name: str) -> str | None:
    """The lexicon's name for it, if it has one, so that all its terms are masked."""
    whole = [m.issue for m in Lexicon.shipped().find(name) if m.end - m.start == len(name)]
    return whole[0] if whole else name.casefold() or None


def _distinct(examples: Iterable[Example]) -> Corpus:
    """Reposts differ only in their links and handles. The first is kept."""
    listed = list(examples)
    kept: dict[str, Example] = {}
    for example in listed:
        kept.setdefault(_essence(example.text), example)
    return Corpus(list(kept.values()), len(listed) - len(kept))


def text_digest(text: str) -> str:
    """Knows a text again, also with the apostrophe that guards a spreadsheet's cell."""
    return blake2b(_essence(text.lstrip("'")).encode(errors="replace"), digest_size=6).hexdigest()


def _essence(text: str) -> str:
    return " ".join(_INCIDENTAL.sub("", text.casefold()).split())
