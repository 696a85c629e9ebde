"""A sample to label in a notebook, and its labels on the way back."""

import re
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import polars as pl

from peerwell.errors import InputError
from peerwell.exhibits.saving import write
from peerwell.files import Location
from peerwell.frames import Frame, as_frame, as_ids
from peerwell.mentions.corpus import SUBJECTS
from peerwell.mentions.report.design import LABELS
from peerwell.mentions.scan import read_scan
from peerwell.mentions.scan.output import Manifest
from peerwell.sources.files.archives import Export, reading, source_of
from peerwell.sources.options import ReadOptions
from peerwell.sources.table import cells
from peerwell.sources.table.columns import Columns, Schema, converted
from peerwell.sources.table.reader import read_table
from peerwell.stats.sampling import STRATIFIED, stratified
from peerwell.text.spreadsheets import csv_text

_WHOSE = SUBJECTS | {"self": "self"}
_MEANINGS = dict.fromkeys(("1", "true", "yes", *_WHOSE), True) | dict.fromkeys(
    ("0", "false", "no", "metaphor", "viewpoint", "worry", "none"), False
)
_LABELS = Schema(
    {"id": "source", "issue": "", "label": "positive", "option": "", "drawn": "", "text": ""},
    required=("id", "issue", "label"),
)
_LONGEST_QUOTED = 12


def sample_mentions(
    scan: Location | Frame,
    per_issue: int = 100,
    *,
    issues: Sequence[str] | None = None,
    seed: int = 0,
    out: Location | None = None,
) -> pl.DataFrame:
    """Posts drawn at random from each issue: id, issue, text, drawn and an empty label.

    The detector's verdicts are left out, so that they sway nobody. The rows are shuffled, so the
    first ones are a random sample too. A larger draw with the same seed includes this one.
    `out` is a CSV file for a spreadsheet, in which no post runs as a formula.
    """
    if not (isinstance(per_issue, Integral) and per_issue >= 1):
        raise InputError(f"per_issue must be a whole number from 1, not {per_issue!r}.")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise InputError(f"The seed must be a whole number from 0, not {seed!r}.")
    rows, manifest = open_scan(scan, ["id", "issue", "text"], issues)
    if manifest and not manifest["with_text"]:
        raise InputError(f"The scan in {scan} has no texts. Scan again with --with-text.")
    if manifest and not manifest["complete"]:
        raise InputError(f"The scan in {scan} is unfinished. Run it again to finish it.")
    strata = rows.select("issue").collect()["issue"]
    size = int(strata.unique_counts().clip(upper_bound=per_issue).sum())
    drawn = pl.Series("index", stratified(strata.rank("dense"), size, seed), pl.UInt32)
    found = rows.with_row_index().filter(pl.col("index").is_in(drawn.implode()))
    texts = found.select("index", "id", "issue", "text").collect(engine="streaming")
    ordered = drawn.to_frame().join(texts, "index", maintain_order="left").drop("index")
    sample = ordered.with_columns(drawn=pl.lit(STRATIFIED), label=pl.lit(None, pl.String))
    if out is not None:
        _save(sample, Path(out).expanduser())
    return sample


def _save(sample: pl.DataFrame, path: Path) -> None:
    """Running a notebook again must not wipe the labels that were typed into the file."""
    content = csv_text(sample.columns, sample.iter_rows()).encode("utf-8-sig")
    if path.is_file() and path.read_bytes() != content:
        raise InputError(f"{path} holds something else, perhaps your labels. Give another name.")
    write(path, content)


def open_scan(
    scan: Location | Frame, needs: Sequence[str], issues: Sequence[str] | None
) -> tuple[pl.LazyFrame, Manifest]:
    """A scan's rows and manifest. A frame of such rows must have `needs`, and has no manifest."""
    if isinstance(scan, str | Path):
        rows, manifest = read_scan(Path(scan))
    else:
        frame, manifest = as_frame(scan, needs, "The scan"), {}
        frame = frame.with_columns(as_ids(frame["id"]), pl.col("issue").cast(pl.String))
        keys = frame.select("id", "issue")
        if keys.is_duplicated().any() or len(keys.drop_nulls()) < len(keys):
            raise InputError("The scan needs an id and an issue in each row, and each pair once.")
        rows = frame.lazy()
    if issues is None:
        return rows, manifest
    wanted = [issues] if isinstance(issues, str) else list(issues)
    held = rows.select(pl.col("issue").unique().sort()).collect()["issue"].to_list()
    if unknown := [issue for issue in wanted if issue not in held]:
        raise InputError(f"The scan has no post on {unknown[0]!r}. It has: {', '.join(held)}.")
    return rows.filter(pl.col("issue").is_in(wanted)), manifest


def read_labels(labels: Location | Frame, issues: pl.Series) -> pl.DataFrame:
    """The columns of `design.LABELS` and text, from a labelled sample or a project's labels.

    `positive` is null where the label is empty. An issue takes its case from `issues`.
    """
    source, columns = source_of(labels), Columns(_LABELS, {})
    with reading(source):
        rows = list(converted(read_table(Export(source), columns, ReadOptions()), _label))
    if rows and not columns.found("drawn"):
        raise InputError(
            "The table of labels has no column drawn, so it may not be a random sample. Keep the "
            f'column, or set it to "{STRATIFIED}" if you drew at random in each issue.'
        )
    read = pl.DataFrame(rows, LABELS | {"text": pl.String()}, orient="row")
    read = read.filter((pl.col("id") != "") | pl.col("positive").is_not_null())
    read = read.with_columns(_spelt_as(read["issue"], issues.unique().to_list()))
    if read.select("id", "issue", "positive").drop_nulls().unique()[:, :2].is_duplicated().any():
        raise InputError("A post has two labels that disagree. Settle them, and give it one row.")
    return read


def _spelt_as(given: pl.Series, known: list[str]) -> pl.Series:
    """Of known names that differ only in case, each answers to its exact spelling alone."""
    spellings = {}
    for name in set(given):
        alike = [issue for issue in known if issue.casefold() == name.casefold()]
        spellings[name] = alike[0] if len(alike) == 1 else name
    return given.replace(spellings)


def _label(row: dict[str, Any]) -> tuple[object, ...]:
    label, option, drawn = (_word(row.get(name)) for name in ("label", "option", "drawn"))
    if label and label not in _MEANINGS:
        # More than one short word may be a post's text in the wrong column.
        named = f" {label!r}" if label.isalnum() and len(label) <= _LONGEST_QUOTED else ""
        raise InputError(
            f"the label{named} is not understood. Use 1 for a personal mention, 0 for any other, "
            "or author, relative, someone-else, metaphor, viewpoint, worry or none."
        )
    whose = _WHOSE.get(label) or _WHOSE.get(option)
    post, issue = cells.identifier(row.get("id")), cells.name(row.get("issue"))
    return post, issue, _MEANINGS.get(label), whose, drawn == STRATIFIED, _text(row.get("text"))


def _text(cell: object) -> str | None:
    """As it is written, since a model knows the posts that it learnt from by their text."""
    return cell if isinstance(cell, str) else None


def _word(cell: object) -> str:
    word = "" if (written := cells.text(cell)) in cells.MISSING else written
    return re.sub(r"[\s_]+", "-", cells.without_decimal_zero(word).lower())
