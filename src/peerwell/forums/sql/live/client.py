"""Asks a forum's database for the columns that its program declares, and for no others."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

import msgspec
import pymysql

from peerwell.errors import InputError
from peerwell.forums.connection import ConnectionFailedError
from peerwell.forums.sql.live.account import Account
from peerwell.forums.sql.program import Program, Row

BLOCK = 250  # ids that share a checksum
CONNECT_SECONDS, ANSWER_SECONDS = 10, 60
_R = TypeVar("_R", bound=Row)
_RESTLESS = {"views", "last_posted", "last_activity", "user_lastvisit"}  # change with every visit
_REFUSED_ACCOUNT, _REFUSED_DATABASE = (1045, 1130, 1698, 1862, 3118, 4151), (1044, 1049)
_REFUSED_TABLE = (1054, 1142, 1143, 1146)


@cache
def columns(table: type[Row]) -> dict[str, str]:
    """Each field's column."""
    return {it.name: it.encode_name for it in msgspec.structs.fields(table)}


class Client:
    def __init__(self, program: Program, account: Account, connection: Any) -> None:
        self.program, self._account, self._connection = program, account, connection
        self._granted: defaultdict[str, set[str]] = defaultdict(set)
        for table, column in self._ask(
            """SELECT table_name, column_name FROM information_schema.columns
               WHERE table_schema = DATABASE()"""
        ):
            self._granted[_text(table)].add(_text(column))
        self.answer_tables = [it for it in program.answer_tables if self._readable(it)]
        self._require_columns()

    def name(self, table: type[Row]) -> str:
        return self._account.prefix + table.table

    def sees_more(self) -> bool:
        """Whether the account may read columns of the users' table that are not declared."""
        users = self.program.member_tables[0]
        return not self._granted[self.name(users)] <= set(columns(users).values())

    def rows(self, table: type[_R], field: str = "", among: Collection[int] = ()) -> list[_R]:
        """A whole table, or the rows whose field is among these ids."""
        return self._select(table, _among(table, field, among) if field else "TRUE")

    def outlines(self, table: type[_R], field: str, among: Collection[int]) -> list[_R]:
        """The same without their words, which stay on the server until they are proved public."""
        return self._select(table, _among(table, field, among), blank="markup")

    def ids_after(self, table: type[Row], field: str, id_: int, most: int) -> list[int]:
        key = _column(table, field)
        sql = f"SELECT {key} FROM `{self.name(table)}` WHERE {key} > {id_:d} ORDER BY 1"
        return [found for (found,) in self._ask(f"{sql} LIMIT {most:d}")]

    def ids_among(self, table: type[Row], field: str, among: Collection[int]) -> list[int]:
        where = _among(table, field, among)
        sql = f"SELECT {_column(table, 'id')} FROM `{self.name(table)}` WHERE {where}"
        return [found for (found,) in self._ask(sql)]

    def last_id(self, table: type[Row], field: str) -> int:
        return (
            self._ask(f"SELECT max({_column(table, field)}) FROM `{self.name(table)}`")[0][0] or 0
        )

    def block_after(self, table: type[Row], field: str, block: int, rows: int) -> int | None:
        """The first block that lies wholly beyond so many rows. None if the table ends sooner."""
        key = _column(table, field)
        found = self._ask(
            f"""SELECT {key} FROM `{self.name(table)}` WHERE {key} >= {block * BLOCK:d}
                ORDER BY 1 LIMIT 1 OFFSET {rows:d}"""
        )
        return found[0][0] // BLOCK + 1 if found else None

    def has_rows(self, table: type[Row]) -> bool:
        first = next(iter(self._readable(table).values()))
        return bool(self._ask(f"SELECT `{first}` IS NULL FROM `{self.name(table)}` LIMIT 1"))

    def checksums(
        self, table: type[Row], field: str, blocks: range, boards: Collection[int]
    ) -> dict[int, str]:
        """Worked out by the server. A thread's also depends on whether it is in these boards."""
        key, readable = _column(table, field), self._readable(table)
        parts = [f"CRC32(`{it}`)" for name, it in readable.items() if name not in _RESTLESS]
        if "board" in readable:
            parts.append(_among(table, "board", boards))
        # A sum, since two like changes would cancel out in the XOR of CRCs.
        total = f"sum(CRC32(CONCAT_WS(',', {', '.join(parts)})))"
        found = self._ask(
            f"""SELECT {key} DIV {BLOCK}, CAST({total} AS UNSIGNED) FROM `{self.name(table)}`
                WHERE {key} >= {blocks.start * BLOCK} AND {key} < {blocks.stop * BLOCK}
                GROUP BY 1"""
        )
        return {block: str(checksum) for block, checksum in found}

    def _select(self, table: type[_R], where: str, blank: str = "") -> list[_R]:
        readable = self._readable(table)
        listed = ", ".join("''" if name == blank else f"`{it}`" for name, it in readable.items())
        found = self._ask(f"SELECT {listed} FROM `{self.name(table)}` WHERE {where}")
        named = (dict(zip(readable.values(), map(_text, row), strict=True)) for row in found)
        try:
            return [msgspec.convert(row, table, strict=False) for row in named]
        except msgspec.ValidationError as error:
            raise ConnectionFailedError(
                f"The table {self.name(table)} is not as {self.program.name} writes it: {error}."
            ) from None

    def _readable(self, table: type[Row]) -> dict[str, str]:
        granted = self._granted[self.name(table)]
        return {name: it for name, it in columns(table).items() if it in granted}

    def _require_columns(self) -> None:
        """The server hides a column that is not granted. Without it, all might look withdrawn."""
        program = self.program
        if not self._readable(program.post):
            raise InputError(
                f"This account sees no table {self.name(program.post)}, where {program.name} keeps "
                "its posts. Check the database's name and the tables' prefix, and run the GRANT."
            )
        for table in (program.post, program.thread, *program.board_tables, *program.member_tables):
            granted = self._granted[self.name(table)]
            granted = granted | {new for new, old in program.renamed.items() if old in granted}
            if lacking := [it for it in current_columns(program, table) if it not in granted]:
                raise InputError(
                    f"This account may not read {', '.join(lacking)} in {self.name(table)}. "
                    "Run the GRANT again."
                )

    def _ask(self, sql: str) -> Sequence[tuple[Any, ...]]:
        with _explained(self._account), self._connection.cursor() as cursor:
            cursor.execute(sql)
            found: Sequence[tuple[Any, ...]] = cursor.fetchall()
            return found


def current_columns(program: Program, table: type[Row]) -> list[str]:
    return [it for it in columns(table).values() if it not in program.renamed.values()]


@contextmanager
def connected(program: Program, account: Account) -> Iterator[Client]:
    tls = account.tls()
    with _explained(account):
        connection = pymysql.connect(
            host=account.host,
            port=account.port,
            user=account.user,
            password=account.password.encode(),  # PyMySQL would take it for Latin-1
            database=account.database,
            ssl=tls,
            ssl_disabled=tls is None,
            connect_timeout=CONNECT_SECONDS,
            read_timeout=ANSWER_SECONDS,
            write_timeout=ANSWER_SECONDS,
            autocommit=True,  # a long transaction would hold up the forum's own work
            init_command="SET SESSION TRANSACTION READ ONLY",
            use_unicode=False,  # old forums hold bytes that are not UTF-8
        )
    try:
        yield Client(program, account, connection)
    finally:
        with suppress(pymysql.Error):
            connection.close()


@contextmanager
def _explained(account: Account) -> Iterator[None]:
    try:
        yield
    except (pymysql.Error, OSError) as error:
        raise ConnectionFailedError(_explanation(error, account)) from None


def _explanation(error: Exception, account: Account) -> str:
    code, where = error.args[0] if error.args else 0, f"{account.host}:{account.port}"
    if code in _REFUSED_ACCOUNT:
        return (
            f"The database refused the account {account.user}. Check its name and password, and "
            "that it may connect from this machine."
        )
    if code in _REFUSED_DATABASE:
        return f"The account may not use {account.database}. Check that name, and run the GRANT."
    if code in _REFUSED_TABLE:
        return "A table of the forum has gone, or may no longer be read. Run the GRANT again."
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return (
            f"The certificate of {where} is not trusted, or is for another name. Give the "
            "certificate of the authority that signed it, and the name that it was made for."
        )
    if code == pymysql.constants.CR.CR_SSL_CONNECTION_ERROR:
        return f"{where} offers no encryption. Turn on TLS there, or reach it through a tunnel."
    return (
        f"The database at {where} does not answer (error {code}). Check the address, that it is "
        "running, and that its firewall lets this machine in."
    )


def _column(table: type[Row], field: str) -> str:
    return f"`{columns(table)[field]}`"


def _among(table: type[Row], field: str, ids: Iterable[int]) -> str:
    listed = ",".join(f"{it:d}" for it in ids)
    return f"{_column(table, field)} IN ({listed})" if listed else "FALSE"


def _text(value: Any) -> Any:
    return value.decode(errors="replace") if isinstance(value, bytes) else value
