"""Walks the statements of a MySQL dump in bounded memory, however long one of them is."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import IO, NamedTuple

from peerwell.errors import InputError

AGAIN = "export or download it again"
STRING = rb"""(?:'(?:[^'\\]++|\\.|'')*+'|"(?:[^"\\]++|\\.|"")*+")"""

_BLOCK = 1 << 20
_AHEAD = 1 << 18  # holds any comment, table definition or list of columns
_MOST_COLUMNS = 1_017  # InnoDB's own limit
_FLAGS = re.DOTALL | re.IGNORECASE
_NAME = rb"""(?:`[^`]++`|"[^"]++"|[\w$]++)"""
_TABLE = rb"(?:(%s)\.)?+(%s)\s*+" % (_NAME, _NAME)
_QUOTED = rb"%s|`[^`]*+`" % STRING
_SPACE = re.compile(rb"[\s;]++")
_COMMENT = re.compile(rb"(?:--|#)[^\n]*+|/\*.*?\*/", _FLAGS)
_INSERT = re.compile(
    rb"(?:INSERT|REPLACE)\s++(?:(?:DELAYED|IGNORE|LOW_PRIORITY)\s++)*+INTO\s++"
    rb"%s(?:\(([^()]*+)\)\s*+)?+VALUES?\b" % _TABLE,
    _FLAGS,
)
_CREATE = re.compile(
    rb"CREATE\s++(?:OR REPLACE\s++)?TABLE\s++(?:IF NOT EXISTS\s++)?"
    rb"""%s\(((?:[^'"`;]++|%s)*+)""" % (_TABLE, _QUOTED),
    _FLAGS,
)
_DEFINITION_PART = re.compile(rb"""[(),]|%s|[^\s(),'"`]++""" % _QUOTED, _FLAGS)
_NO_COLUMN = b"PRIMARY KEY UNIQUE INDEX FULLTEXT SPATIAL CONSTRAINT FOREIGN CHECK PERIOD".split()
_USE = re.compile(rb"USE\s++(%s)" % _NAME, _FLAGS)
_ROUTINES = re.compile(rb"DELIMITER[ \t]++(?!;\s)\S++", _FLAGS)
_LINE = re.compile(rb"[^\n]*+\n")
_ROUTINES_END = re.compile(rb"DELIMITER ;(?=\s|\Z)", _FLAGS)
_UNTIL_END = re.compile(rb"""(?:[^'"`;]++|%s)*+""" % _QUOTED, _FLAGS)
_UNTIL_QUOTE = {
    b"'": re.compile(rb"(?:[^'\\]++|\\.)*+", _FLAGS),
    b'"': re.compile(rb'(?:[^"\\]++|\\.)*+', _FLAGS),
    b"`": re.compile(rb"[^`]*+"),
}
_CHARSET = re.compile(rb"(?:/\*!\d+ )?SET NAMES '?(\w+)", _FLAGS)
# A dump that has the first of a pair and not the second was cut between two statements.
_PAIRS = [
    (re.compile(opening), re.compile(closing))
    for opening, closing in [
        (rb"-- (?:MySQL|MariaDB) dump \d", rb"-- Dump completed"),
        (rb"/\*!\d+ SET @OLD_CHARACTER_SET_CLIENT=", rb"/\*!\d+ SET CHARACTER_SET_CLIENT=@OLD_"),
        (rb"START TRANSACTION", rb"(?i:COMMIT)"),
    ]
]
_STAMPS = [
    (re.compile(rb"-- Dump completed on ([-\d]+ +[:\d]+)"), "%Y-%m-%d %H:%M:%S"),
    (re.compile(rb"-- Generation Time: (\w+ \d+, \d+ at [:\d]+ [AP]M)"), "%b %d, %Y at %I:%M %p"),
    (re.compile(rb"# DATE : ([-\d]+ [:\d]+) GMT"), "%d-%m-%Y %H:%M:%S"),
]
_FURTHEST_ZONE = timedelta(hours=14)


class Insert(NamedTuple):
    database: str
    table: str
    columns: tuple[str, ...]  # empty if the dump does not name them


class Statements:
    def __init__(self, stream: IO[bytes]) -> None:
        self.charset = ""
        self.tables: dict[tuple[str, str], tuple[str, ...]] = {}  # by database and name
        self.defines_tables = False
        self.marks_its_end = False
        self.made_after: datetime | None = None  # the stamp has no zone, so this is its earliest
        self._stream, self._buffer, self._position = stream, b"", 0
        self._database = ""
        self._awaited: set[re.Pattern[bytes]] = set()
        self._in_rows = False

    def inserts(self) -> Iterator[Insert]:
        """Stops before the rows of each. They are passed over, unless the caller takes them all."""
        self._look_ahead()
        self._buffer = self._buffer.removeprefix(codecs.BOM_UTF8)
        while self._look_ahead():
            if self.take(_SPACE):
                continue
            if found := self.take(_INSERT):
                self._in_rows = True
                yield self._insert(found)
                if self._in_rows:
                    self._pass_statement()
            else:
                self._other()
        if self._awaited:
            raise _cut_short()

    def ended(self) -> None:
        self._in_rows = False

    def sees(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        return pattern.match(self._buffer, self._position)

    def take(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        if found := pattern.match(self._buffer, self._position):
            self._position = found.end()
        return found

    @property
    def waiting(self) -> int:
        return len(self._buffer) - self._position

    def read_more(self) -> bool:
        block = self._stream.read(max(_BLOCK, self.waiting))
        if block:
            self._buffer, self._position = self._buffer[self._position :] + block, 0
        return bool(block)

    def _look_ahead(self) -> bool:
        while self.waiting < _AHEAD and self.read_more():
            pass
        return self.waiting > 0

    def _insert(self, found: re.Match[bytes]) -> Insert:
        key = self._key(found)
        defined = self.tables.setdefault(key, ())
        columns = tuple(_name(it).lower() for it in found[3].split(b",")) if found[3] else defined
        if len(columns) > _MOST_COLUMNS:
            raise InputError(f"a table has over {_MOST_COLUMNS:,} columns; {AGAIN}")
        return Insert(*key, columns)

    def _key(self, found: re.Match[bytes]) -> tuple[str, str]:
        return _name(found[1]) if found[1] else self._database, _name(found[2])

    def _other(self) -> None:
        self._note_marks()
        if self.take(_COMMENT):
            return
        if self._buffer.startswith(b"/*", self._position):
            raise _cut_short()
        if self.take(_ROUTINES):
            self._pass_routines()
            return
        if found := self.take(_CREATE):
            self.tables[self._key(found)] = tuple(_columns(found[3]))
            self.defines_tables = True
        elif found := self.take(_USE):
            self._database = _name(found[1])
        self._pass_statement()

    def _note_marks(self) -> None:
        if found := self.sees(_CHARSET):
            self.charset = found[1].decode().lower()
        for opening, closing in _PAIRS:
            if self.sees(opening):
                self._awaited.add(closing)
                self.marks_its_end = True
            elif self.sees(closing):
                self._awaited.discard(closing)
        for stamp, form in _STAMPS:
            if found := self.sees(stamp):
                with suppress(ValueError, OverflowError):
                    written = datetime.strptime(found[1].decode(), form).replace(tzinfo=UTC)
                    self.made_after = written - _FURTHEST_ZONE

    def _pass_statement(self) -> None:
        while (stop := self._pass(_UNTIL_END, b";'\"`")) != b";":
            self._pass(_UNTIL_QUOTE[stop], stop)  # a string that runs past the buffer

    def _pass(self, pattern: re.Pattern[bytes], stops: bytes) -> bytes:
        while True:
            self.take(pattern)
            stop = self._buffer[self._position : self._position + 1]
            if stop and stop in stops:
                self._position += 1
                return stop
            if not self.read_more():
                raise _cut_short()

    def _pass_routines(self) -> None:
        """Triggers and procedures, whose own INSERTs are no rows."""
        while self._look_ahead() and self.take(_LINE):
            if self.take(_ROUTINES_END):
                return
        raise _cut_short()


def _cut_short() -> InputError:
    return InputError(f"it is cut short; {AGAIN}")


def _name(written: bytes) -> str:
    return written.strip().strip(b'`"').decode(errors="replace")


def _columns(definition: bytes) -> Iterator[str]:
    depth, starts = 0, True
    for part in _DEFINITION_PART.findall(definition):
        if starts and part.upper() not in _NO_COLUMN:
            yield _name(part).lower()
        depth += (part == b"(") - (part == b")")
        if depth < 0:
            return
        starts = part == b"," and not depth
