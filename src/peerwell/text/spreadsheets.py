"""CSV whose cells a spreadsheet will not run as formulas."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TextIO

_SIGNS = "[=+@\uff1d\uff0b\uff0d\uff20-]"  # some locales also run the full-width forms
_FORMULA = re.compile(rf"[\t\r\n]|[\s\x00\ufeff]*{_SIGNS}")


def safe_cell(cell: object) -> object:
    """Text that could start a formula gets an apostrophe before it. Numbers stay numbers."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Open the file with `newline=""`.

    All text is quoted, so that a program which also splits on ";" finds no new cell in it.
    """
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(safe_cell, row) for row in chain([header], rows))


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    write_csv(text, header, rows)
    return text.getvalue()
