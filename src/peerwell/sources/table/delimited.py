"""The cells of CSV and TSV, whether quotes and line breaks are escaped as Excel or MySQL does."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice

from peerwell.errors import InputError
from peerwell.sources.table.columns import Row

_SAMPLED_ROWS = 1000
_PAIR = re.compile(r"\\(.)", re.DOTALL)
_ESCAPE = re.compile(r"\\(r\\n|.|$)")
_MEANINGS = {"n": "\n", "r\\n": "\n", "t": "\t", "\\": "\\", '"': '"', "'": "'", "0": ""}
_WINDOWS_PATH = re.compile(r"\b[C-H]:\\[^\\]")


class _Lines:
    """Remembers the lines of the current row, so that it can be read again in another way."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._rest, self._again = lines, deque[str]()
        self.of_row: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._again.popleft() if self._again else next(self._rest)
        self.of_row.append(line)
        return line

    def rewind(self) -> None:
        self._again.extendleft(reversed(self.of_row))
        self.of_row = []


def delimited_rows(text: Iterator[str], separator: str) -> Iterator[list[str]]:
    lines = _Lines(text)
    ways = _ways(lines, separator)
    width = 0
    for number in count(1):
        lines.of_row = []
        cells = _attempt(ways[0])
        if not lines.of_row:
            return
        continued = separator == "\t" and lines.of_row[-1].endswith(("\\\n", "\\\r\n"))
        if width and (cells is None or continued or (cells and len(cells) != width)):
            cells = _in_another_way(lines, ways, width)
        if cells is None:
            raise InputError(
                f"row {number} has a quote that is not closed at the end of its cell; "
                'write a quote within quoted text as "", and check that the file is complete'
            )
        if len(cells) < width and any(cells) and not lines.of_row[-1].endswith(("\n", "\r")):
            raise InputError(  # it may have lost the cell that marks it as private
                f"row {number} stops after {len(cells)} of {width} cells; "
                "check that the file is complete, and end it with a line break if it is"
            )
        width = len(cells) or width
        yield cells


def _ways(lines: _Lines, separator: str) -> list[Iterator[list[str]]]:
    """Strict, or a quote that never closes would silently swallow the rows after it."""

    def kept(pair: re.Match[str]) -> str:  # the csv module would read \n as n
        return pair[0] if pair[1] in f'"\\\n\r{separator}' else "\\" + pair[0]

    def reader(source: Iterable[str], escape: str | None = None) -> Iterator[list[str]]:
        return csv.reader(
            source, delimiter=separator, skipinitialspace=True, strict=True, escapechar=escape
        )

    ways = [reader(lines), reader(map(lambda line: _PAIR.sub(kept, line), lines), "\\")]  # noqa: C417
    if separator == "\t":  # plain TSV has no quoting, so a text may start with a quotation
        ways.append(csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    return ways


def _attempt(way: Iterator[list[str]]) -> list[str] | None:
    try:
        return next(way, None)
    except csv.Error:
        return None


def _in_another_way(lines: _Lines, ways: list[Iterator[list[str]]], width: int) -> list[str] | None:
    """The row as the first other way reads it whole, or else as the usual way does."""
    for way in ways[1:]:
        lines.rewind()
        if (cells := _attempt(way)) and len(cells) == width:
            return cells
    lines.rewind()
    return _attempt(ways[0])


def with_line_breaks(rows: Iterator[Row]) -> Iterator[Row]:
    r"""mysql, PostgreSQL and twarc write a line break as \n. Left so, it fuses with a word.

    A file that has real line breaks, or mostly other backslashes, means what it says.
    """
    top = list(islice(rows, _SAMPLED_ROWS))
    texts = [row.get("text", "") for _, row in top]
    verdicts = [_is_escaped(text) for text in texts if "\\" in text and text != "\\N"]
    escaped = 2 * sum(verdicts) >= len(verdicts) and not any("\n" in text for text in texts)
    yield from map(_unescaped, chain(top, rows)) if escaped else chain(top, rows)


def _unescaped(row: Row) -> Row:
    for column in "text", "title":
        if "\\" in (text := row[1].get(column, "")) and _is_escaped(text):
            row[1][column] = _ESCAPE.sub(lambda it: _MEANINGS.get(it[1], it[0]), text)
    return row


def _is_escaped(text: str) -> bool:
    r"""Not so a path, or LaTeX such as \alpha. Markdown's \* and a shrug's \_ tell nothing."""
    return not _WINDOWS_PATH.search(text) and not any(
        sign.isalpha() and sign not in _MEANINGS for sign in _ESCAPE.findall(text)
    )
