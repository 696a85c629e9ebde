"""Reads the SQL dump of a XenForo or phpBB forum.

It is read three times: for its tables, for what is public, and only then for the posts, which
come before their threads in a dump.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import IO

from peerwell.errors import InputError
from peerwell.forums.phpbb.tables import PHPBB
from peerwell.forums.sql.boards import Boards
from peerwell.forums.sql.mapping import Forum
from peerwell.forums.sql.program import (
    AnswerRow,
    Audience,
    Board,
    PostRow,
    Program,
    Row,
    ThreadRow,
    moment,
)
from peerwell.forums.xenforo.tables import XENFORO
from peerwell.records import Notice, Record, Snapshot
from peerwell.sources.files.archives import Export, base_name
from peerwell.sources.files.mysql_dump import read_mysql_dump
from peerwell.sources.files.mysql_statements import Statements
from peerwell.sources.options import ReadOptions

_PROGRAMS = (XENFORO, PHPBB)
_SIGNS = re.compile(
    rb"^(?:\xef\xbb\xbf)?(?:-- (?:MySQL|MariaDB) dump|-- phpMyAdmin|# phpBB Backup Script"
    rb"|/\*M?!\d|CREATE TABLE |(?:INSERT(?: +IGNORE)?|REPLACE) +INTO )",
    re.MULTILINE,
)
_WHOLE = "export all of the forum's tables, with structure and data"
_NO_TIES = "message:"  # private messages are never read, so no id starts like this


def is_forum_dump(export: Export) -> bool:
    files = export.walk("Looking through the export", _is_sql)
    return any(
        _SIGNS.search(stream.peek()) and (len(export.names) == 1 or _has_boards(stream))
        for _, stream in files
    )


def _has_boards(stream: IO[bytes]) -> bool:
    """Any other SQL may lie beside an export of another kind."""
    endings = tuple(program.board_tables[0].table for program in _PROGRAMS)
    with suppress(InputError):
        return any(insert.table.endswith(endings) for insert in Statements(stream).inserts())
    return False


def read_forum_dump(export: Export, options: ReadOptions) -> Iterator[Record]:
    dump = _survey(export, options)
    program = dump.program
    board_rows, member_rows, answers = [], [], set()
    threads: dict[int, ThreadRow] = {}
    shapes = (*program.board_tables, *program.member_tables, program.thread, *program.answer_tables)
    for row in dump.rows("Finding what is public", shapes):
        if isinstance(row, ThreadRow):
            threads[row.id] = row
        elif isinstance(row, AnswerRow):
            answers.add(row.post)
        elif isinstance(row, program.member_tables):
            member_rows.append(row)
        else:
            board_rows.append(row)
    # What a dump lacks is removed, so part of one must not pass for the whole.
    if not (threads and member_rows and (boards := dump.boards(board_rows))):
        raise InputError(f"it has no boards, threads or members; {_WHOLE}")
    forum = Forum(program, Boards(program, boards, options))
    yield from forum.boards.missing
    yield from forum.boards.records()
    yield from forum.members(member_rows, dump.as_of)
    del member_rows
    counts: Counter[int] = Counter()
    for row in dump.rows("Reading posts", [program.post]):
        assert isinstance(row, PostRow)
        thread = threads.get(row.thread)
        if thread and not (thread.reason_to_withhold() or row.reason_to_withhold()):
            counts[thread.board] += 1
        yield forum.post(row, thread, answers, dump.as_of)
    if not dump.read[program.post]:
        raise InputError(f"it has no posts; {_WHOLE}")
    yield Snapshot(dump.as_of, program.link_prefix, _NO_TIES)
    if lacking := dump.lacking(program.board_tables):
        yield Notice(f"Without {', '.join(lacking)}, no board is proved public; {_WHOLE}.")
    yield from forum.boards.left_out(counts)


def _is_sql(name: str) -> bool:
    return base_name(name).endswith(".sql")


def _streams(export: Export, step: str) -> Iterator[IO[bytes]]:
    for number, (_, stream) in enumerate(export.walk(step, _is_sql)):
        if number:
            raise InputError("it holds several SQL files; give the forum's newest dump alone")
        yield stream


@dataclass
class _Dump:
    export: Export
    encoding: str | None
    program: Program
    prefix: str
    tables: set[str]
    as_of: datetime  # grows with the rows that are read
    read: Counter[type[Row]] = field(default_factory=Counter)

    def lacking(self, shapes: Sequence[type[Row]]) -> list[str]:
        return [name for it in shapes if (name := self.prefix + it.table) not in self.tables]

    def rows(self, step: str, shapes: Sequence[type[Row]]) -> Iterator[Row]:
        named = {self.prefix + shape.table: shape for shape in shapes}
        latest, now = self.as_of.timestamp(), datetime.now(UTC).timestamp()
        for stream in _streams(self.export, step):
            for row in read_mysql_dump(stream, named, self.encoding):
                self.read[type(row)] += 1
                if latest < (seconds := row.latest()) <= now:
                    latest, self.as_of = seconds, moment(seconds)
                yield row

    def boards(self, rows: Sequence[Row]) -> list[Board]:
        boards = self.program.boards(rows)
        if self.lacking(self.program.board_tables):  # it may be the one that closes a board
            return [board._replace(audience=Audience.UNKNOWN) for board in boards]
        return boards


def _survey(export: Export, options: ReadOptions) -> _Dump:
    for stream in _streams(export, "Checking the dump"):
        statements = Statements(stream)
        for _ in statements.inserts():
            pass
    program, prefix = _find_forum(list(statements.tables))
    stamp = statements.made_after
    as_of = stamp if stamp and moment(0) < stamp < datetime.now(UTC) else moment(0)
    tables = {table for _, table in statements.tables}
    dump = _Dump(export, options.encoding, program, prefix, tables, as_of)
    # phpBB's backup has no last line. Tables come by name, and ours end with the members'.
    unmarked = statements.defines_tables and not statements.marks_its_end
    if unmarked and (lacking := dump.lacking(program.member_tables[-1:])):
        raise InputError(f"it is cut short, or leaves out {lacking[0]}; {_WHOLE}")
    return dump


def _find_forum(tables: list[tuple[str, str]]) -> tuple[Program, str]:
    present = set(tables)
    found = []
    for program in _PROGRAMS:
        needed = (program.thread, program.board_tables[0], program.member_tables[0])
        for database, table in tables:
            prefix = table.removesuffix(program.post.table)
            if prefix != table and all((database, prefix + it.table) in present for it in needed):
                found.append((program, prefix))
    if not found:
        raise InputError(
            f"it lacks the boards, threads, posts or members of a XenForo or phpBB forum; {_WHOLE}"
        )
    if len(found) > 1:
        prefixes = ", ".join(repr(prefix[:30]) for _, prefix in found[:5])
        raise InputError(
            f"it holds {len(found)} forums, whose tables start with {prefixes}; export one of them"
        )
    return found[0]
