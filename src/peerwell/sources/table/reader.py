"""Numbered rows from any table: CSV, TSV, JSON, Parquet or xlsx, told apart by content."""

import csv
import re
import shutil
import tempfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from peerwell.errors import InputError
from peerwell.frames import frame_rows
from peerwell.sources import limits
from peerwell.sources.files.archives import Export, Stream, base_name, damaged
from peerwell.sources.files.lines import read_lines
from peerwell.sources.options import ReadOptions
from peerwell.sources.table.columns import Columns, Row
from peerwell.sources.table.delimited import delimited_rows, with_line_breaks
from peerwell.sources.table.json_tables import json_table
from peerwell.sources.table.workbooks import sheet_rows

_SUFFIXES = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".parquet", ".xlsx")
_VAGUE_SUFFIXES = (".json", ".txt")
# How web pages, XML, SQL dumps, databases, PDFs and pictures begin.
_NO_TABLE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<[!?a-zA-Z]|--\s|SQLite|PGDMP|%PDF|\x89PNG|\xff\xd8|Rar!)"
)
_JSON = re.compile(r"\{|\[\s*(?:$|[{\]])")
_SEPARATORS = ",\t;|"
_PARQUET_BATCH = 10_000


def has_table(export: Export) -> bool:
    names = _table_names(export)
    if len(names) != 1:
        return bool(names)
    files = export.walk("Looking through the export", names[0].__eq__)
    return any(not _NO_TABLE.match(stream.peek(16)) for _, stream in files)


def read_table(export: Export, columns: Columns, options: ReadOptions) -> Iterator[Row]:
    """The rows of the one table in an export, under the names of a schema."""
    if export.frame is not None:
        yield from columns.from_objects(enumerate(frame_rows(export.frame), 1))
        return
    names = _table_names(export)
    if len(names) != 1:
        listed = f" ({', '.join(names[:5])})" if names else ""
        raise InputError(f"it holds {len(names)} tables{listed}; give one table at a time")
    for name, stream in export.walk("Reading rows", names[0].__eq__):
        start = stream.peek(8)
        if start.startswith((b"PAR1", b"PK\x03\x04")):
            with tempfile.TemporaryFile() as file:  # both keep their index at the end
                shutil.copyfileobj(stream, file)
                file.seek(0)
                if start.startswith(b"PAR1"):
                    yield from columns.from_objects(enumerate(_parquet_rows(file), 1))
                else:
                    yield from sheet_rows(file, columns, options.sheet)
        elif start.startswith(b"\xd0\xcf\x11\xe0"):
            raise InputError("it is an old or password-protected workbook; save it as plain .xlsx")
        else:
            yield from _text_rows(name, stream, columns, options.encoding)


def _table_names(export: Export) -> list[str]:
    for suffixes in _SUFFIXES, _VAGUE_SUFFIXES:
        if names := [name for name in export.names if base_name(name).endswith(suffixes)]:
            return names
    return export.names if len(export.names) == 1 else []  # alone, it may be called anything


def _text_rows(name: str, stream: Stream, columns: Columns, encoding: str | None) -> Iterator[Row]:
    rest = read_lines(stream, encoding)
    top = list(islice(rest, limits.HEADER_ROWS))
    lines = chain(top, rest)
    first = next((line.strip() for line in top if line.strip()), "")
    if _JSON.match(first) or (first and base_name(name).endswith((".jsonl", ".ndjson"))):
        return json_table(first, lines, columns)
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))

    def fit(separator: str) -> tuple[tuple[bool, int], int]:
        rows = csv.reader(top, delimiter=separator, skipinitialspace=True)
        return max(map(columns.fit, rows), default=(False, 0)), first.count(separator)

    try:
        separator = max(_SEPARATORS, key=fit)
    except csv.Error as error:
        raise damaged(error) from None
    return with_line_breaks(columns.from_grid(delimited_rows(lines, separator)))


def _parquet_rows(file: IO[bytes]) -> Iterator[dict[str, Any]]:
    import polars as pl  # slow to import, and only this format needs it

    try:
        for batch in pl.scan_parquet(file).collect_batches(chunk_size=_PARQUET_BATCH):
            yield from batch.iter_rows(named=True)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise damaged(error) from None
