"""Rows from a plain-text PostgreSQL dump. No SQL is run, and no error quotes a cell."""

import re
from collections.abc import Iterator, Mapping
from typing import IO, TypeVar

import msgspec

from peerwell.errors import InputError
from peerwell.sources import limits
from peerwell.sources.files.lines import byte_lines

Row = TypeVar("Row", bound=msgspec.Struct)

_COPY = re.compile(rb'COPY (?:"?(\w+)"?\.)?("[^"]+"|[^ ]+) +(?:\((.*)\) )?FROM stdin;')
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))", re.DOTALL)
_CONTROLS = {b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}
_FAULTY_COLUMN = re.compile(r"at `\$\.(\w+)`$")
_NULL, _END = rb"\N", rb"\."
_AGAIN = "download the backup again"


def read_dump(stream: IO[bytes], shapes: Mapping[str, type[Row]]) -> Iterator[Row]:
    """The rows of the tables in `shapes`, from the schema `public`.

    A shape's fields are the only columns that are decoded. One with a default may be absent.
    """
    # A line over the limit is None, which matters only in a table that is wanted.
    lines = (line and line.rstrip(b"\r\n") for line in byte_lines(stream))
    for line in lines:
        if not (header := _COPY.fullmatch(line or b"")):
            continue
        table = _name(header[2])
        rows = _block(lines, table)
        if table in shapes and header[1] in (None, b"public"):
            columns = [_name(name) for name in (header[3] or b"").split(b",")]
            yield from _decoded(rows, table, columns, shapes[table])
        else:
            for _ in rows:  # a row of text could look like a header
                pass


def _name(written: bytes) -> str:
    return written.strip(b' "').decode(errors="replace")


def _block(lines: Iterator[bytes | None], table: str) -> Iterator[bytes | None]:
    for line in lines:
        if line == _END:
            return
        yield line
    raise InputError(f"it is cut short in the table {table[:63]!r}; {_AGAIN}")


def _decoded(
    rows: Iterator[bytes | None], table: str, columns: list[str], shape: type[Row]
) -> Iterator[Row]:
    fields = msgspec.structs.fields(shape)
    if missing := [field.name for field in fields if field.required and field.name not in columns]:
        raise InputError(
            f"the table {table} has no column {missing[0]}; update the forum, and back it up"
        )
    places = {field.name: columns.index(field.name) for field in fields if field.name in columns}
    for number, row in enumerate(rows, 1):
        if row is None:
            raise InputError(
                f"row {number} of {table} is over the limit of {limits.LINE_CHARACTERS:,} bytes; "
                "shorten it on the forum and make a new backup"
            )
        cells = row.split(b"\t")
        if len(cells) != len(columns):
            raise InputError(
                f"row {number} of {table} has {len(cells)} cells, not {len(columns)}; {_AGAIN}"
            )
        try:
            named = {name: _cell(cells[place]) for name, place in places.items()}
            decoded = msgspec.convert(named, shape, strict=False)
        except (UnicodeDecodeError, msgspec.ValidationError) as error:
            column = _FAULTY_COLUMN.search(str(error))
            raise InputError(
                f"row {number} of {table} has an unreadable {column[1] if column else 'text'}; "
                + _AGAIN
            ) from None
        yield decoded


def _cell(written: bytes) -> str | None:
    if b"\\" not in written:
        return written.decode()
    return None if written == _NULL else _ESCAPE.sub(_unescaped, written).decode()


def _unescaped(escape: re.Match[bytes]) -> bytes:
    octal, hexadecimal, letter = escape.groups()
    if letter is not None:
        return _CONTROLS.get(letter, letter)
    return bytes([int(octal, 8) & 0xFF if octal else int(hexadecimal, 16)])
