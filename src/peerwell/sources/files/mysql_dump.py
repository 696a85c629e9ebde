"""Rows from a MySQL or MariaDB dump, as mysqldump, phpMyAdmin and phpBB write it.

No SQL is run, a column that is not declared is never decoded, and no error quotes a cell.
"""

import re
from collections.abc import Iterator, Mapping
from typing import IO, TypeVar

import msgspec

from peerwell.errors import InputError
from peerwell.sources import limits
from peerwell.sources.files.mysql_statements import AGAIN, STRING, Insert, Statements

Row = TypeVar("Row", bound=msgspec.Struct)

_VALUE = rb"(?:(?:_\w++\s*+|[xXbB])?+%s|(?:_binary\s++)?+[-+.\w]++)" % STRING
_ROW = rb"\s*+\(\s*+%s\s*+\)\s*+([,;])"
_COMMA = rb"\s*+,\s*+"
_ANY_ROW = re.compile(rb"\s*+\((?:[^'\")]++|%s)*+\)\s*+\S" % STRING, re.DOTALL)
_INTRODUCER = re.compile(rb"_\w+\s*")
_ESCAPES = {quote: re.compile(rb"\\.|%c%c" % (quote, quote), re.DOTALL) for quote in b"'\""}
_MEANINGS = {rb"\0": b"\0", rb"\b": b"\b", rb"\n": b"\n", rb"\r": b"\r", rb"\t": b"\t"}
_MEANINGS |= {rb"\Z": b"\x1a", rb"\%": rb"\%", rb"\_": rb"\_"}
_FAULTY_COLUMN = re.compile(r"at `\$\.(\w+)`$")
# MySQL's latin1 is Windows Western, and passes on the five bytes that have no letter there.
_WESTERN = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 160)}
_CODECS = {"latin7": "iso8859-13", "koi8r": "koi8-r", "koi8u": "koi8-u", "macroman": "mac-roman"}
_CODECS |= {name: name for name in ("latin2", "latin5", "greek", "hebrew", "cp850", "cp866")}
_CODECS |= {name: name for name in ("cp1250", "cp1251", "cp1256", "cp1257")}
_UNICODE = ("utf8", "utf8mb3", "utf8mb4")


def read_mysql_dump(
    stream: IO[bytes], shapes: Mapping[str, type[Row]], encoding: str | None = None
) -> Iterator[Row]:
    """The rows of the tables in `shapes`. A field with a default may be absent."""
    statements = Statements(stream)
    tables: dict[tuple[Insert, str], _Table] = {}
    for insert in statements.inserts():
        if shape := shapes.get(insert.table):
            key = (insert, statements.charset)
            if key not in tables:
                tables[key] = _Table(insert, shape, encoding or _codec(statements.charset))
            yield from tables[key].rows(statements)  # type: ignore[misc]


def _codec(charset: str) -> str:
    if charset in _UNICODE:
        return "utf-8"
    if charset in ("", "latin1", "ascii", "binary"):
        return "western"
    if charset not in _CODECS:
        raise InputError(
            f"it is in the character set {charset[:30]}; export it again, choosing utf8mb4"
        )
    return _CODECS[charset]


class _Table:
    def __init__(self, insert: Insert, shape: type[msgspec.Struct], codec: str) -> None:
        self._name, self._shape, self._codec, self._number = insert.table, shape, codec, 0
        if not insert.columns:
            raise InputError(
                f"it does not name the columns of {self._name}; export it again, with both "
                "structure and data"
            )
        required = {it.encode_name: it.required for it in msgspec.structs.fields(shape)}
        for column in required:
            if required[column] and column not in insert.columns:
                raise InputError(
                    f"the table {self._name} has no column {column}; update the forum, and "
                    "export it again"
                )
        self._wanted = [column for column in insert.columns if column in required]
        cells = (b"(%s)" % _VALUE if it in required else _VALUE for it in insert.columns)
        self._pattern = re.compile(_ROW % _COMMA.join(cells), re.DOTALL)

    def rows(self, statements: Statements) -> Iterator[msgspec.Struct]:
        """To the end of the statement."""
        ending = b","
        while ending == b",":
            self._number += 1
            *cells, ending = self._next_row(statements).groups()
            try:
                named = dict(zip(self._wanted, map(self._cell, cells), strict=True))
                row = msgspec.convert(named, self._shape, strict=False)
            except ValueError as error:
                column = _FAULTY_COLUMN.search(str(error))
                cause = f"has an unreadable {column[1] if column else 'cell'}"
                raise self._fault(f"{cause}; {AGAIN}") from None
            yield row
        statements.ended()

    def _next_row(self, statements: Statements) -> re.Match[bytes]:
        while not (row := statements.take(self._pattern)):
            if statements.sees(_ANY_ROW):
                raise self._fault(f"does not fit the table's columns; {AGAIN}")
            if statements.waiting > limits.LINE_CHARACTERS:
                raise self._fault(
                    f"is damaged, or over the limit of {limits.LINE_CHARACTERS:,} bytes; "
                    "shorten it on the forum and export again"
                )
            if not statements.read_more():
                raise self._fault(f"is cut short; {AGAIN}")
        return row

    def _fault(self, cause: str) -> InputError:
        return InputError(f"row {self._number:,} of {self._name} {cause}")

    def _cell(self, written: bytes) -> str | None:
        if written.isdigit():
            return written.decode()
        if (content := _content(written)) is None:
            return None
        try:
            return content.decode()  # forums often keep UTF-8 in columns that claim otherwise
        except UnicodeDecodeError:
            if self._codec == "western":
                return content.decode("latin-1").translate(_WESTERN)
            return content.decode(self._codec, "replace")


def _content(written: bytes) -> bytes | None:
    if escapes := _ESCAPES.get(written[0]):
        return escapes.sub(_unescaped, written[1:-1])
    if introducer := _INTRODUCER.match(written):
        return _content(written[introducer.end() :] or b"''")
    if written.startswith((b"0x", b"x'", b"X'")):
        return bytes.fromhex(written[2:].rstrip(b"'").decode())
    if written.startswith((b"b'", b"B'")):
        return b"%d" % int(written[2:-1], 2)
    return None if written.upper() == b"NULL" else written


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return _MEANINGS.get(escape[0]) or escape[0][1:]
