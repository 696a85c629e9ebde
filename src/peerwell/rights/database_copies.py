"""Copies the database as a whole, and carries its block list from one copy to another."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from peerwell.errors import WorkspaceError
from peerwell.rights.rulings import Ruling, all_rulings, apply_rulings
from peerwell.store.database import DATABASE_NAME, Database
from peerwell.store.erasure.block_list import erased_among, list_keys
from peerwell.store.flags import STANDS
from peerwell.store.merging import journal


class BlockList(msgspec.Struct, frozen=True):
    keys: list[str]  # the workspace's own comes first
    digests: list[str]
    folders: list[str]  # that hold backups
    rulings: list[Ruling] = []


def block_list(database: Database) -> BlockList:
    with database.reading():
        return BlockList(
            list_keys(database),
            database.column("SELECT digest FROM erasures"),
            database.column("SELECT path FROM backup_folders"),
            all_rulings(database),
        )


def adopt(database: Database, other: BlockList) -> None:
    """Add another list's entries to the workspace's."""
    with database.writing():
        sql = "INSERT OR IGNORE INTO {} VALUES (?)"
        database.execute_many(sql.format("erasure_keys (key)"), zip(other.keys))
        database.execute_many(sql.format("erasures"), zip(other.digests))
        database.execute_many(sql.format("backup_folders"), zip(other.folders))
        apply_rulings(database, without_erased(database, other.rulings))


def without_erased(database: Database, rulings: list[Ruling]) -> list[Ruling]:
    erased = erased_among(database, {ruling.member for ruling in rulings})
    return [ruling for ruling in rulings if ruling.member not in erased]


def write_copy(database: Database, path: Path) -> None:
    """One moment of the database, taken without holding up readers or writers.

    It lacks what undoing an import needs, since a copy outlasts the days that this is kept.
    """
    try:
        database.execute("VACUUM INTO ?", [str(path)])
        with closing(sqlite3.connect(path)) as copy:
            copy.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA secure_delete = ON;"
                + "".join(f"DELETE FROM {table};" for table in journal.OWN_TABLES)
            )
    except sqlite3.DatabaseError as error:
        raise WorkspaceError(f"Cannot copy the database: {error}. Check the disk.") from error


def compact(database: Database) -> bool:
    """Rewrite the file, whose pages can keep scraps of rows that once moved, and empty the log.

    False if a long read or a full disk stood in the way.
    """
    try:
        database.execute("VACUUM")
    except sqlite3.OperationalError:
        return False
    return database.flush_log()


def is_sound(folder: Path) -> bool:
    """Whether a folder holds a workspace's database, with no damage."""
    if not (folder / DATABASE_NAME).is_file():
        return False
    try:
        with closing(sqlite3.connect(folder / DATABASE_NAME)) as connection:
            connection.execute("SELECT latest FROM revision")
            return bool(connection.execute("PRAGMA quick_check").fetchone()[0] == "ok")
    except sqlite3.DatabaseError:
        return False


def carry_audit(old: Database, new: Database) -> None:
    """A restore must not wipe out the record of what was done since the backup."""
    since = new.value("SELECT coalesce(max(at), 0) FROM audit")
    rows = old.execute("SELECT at, actor, action, target FROM audit WHERE at > ?", [since])
    with new.writing():
        new.execute_many("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?)", rows)


def carry_decisions(old: Database, new: Database) -> None:
    """From a later state of the same workspace: its staff, keys, dismissals and standing flags."""
    with new.writing():
        _carry_flags(old, new)
        for table in ("staff", "api_keys"):
            new.execute(f"DELETE FROM {table}")
        new.execute("DELETE FROM rulings WHERE member = ''")  # nobody decided on those deletions
        apply_rulings(new, all_rulings(old))
        for table in ("staff", "api_keys", "dismissals"):
            for row in old.execute(f"SELECT * FROM {table}"):
                _insert(new, table, dict(row))


def _carry_flags(old: Database, new: Database) -> None:
    for row in old.execute(f"SELECT * FROM flags WHERE {STANDS} AND removed_at IS NULL"):
        if (key := new.value("SELECT key FROM posts WHERE id = ?", [row["post_id"]])) is None:
            continue
        flag = dict(row) | {"post_key": key}
        about = "post_id = :post_id AND kind = :kind"
        new.execute(f"DELETE FROM flags WHERE {about}", flag)  # its decisions go with it
        if new.value("SELECT 1 FROM flags WHERE id = :id", flag):
            flag["id"] = None
        _insert(new, "flags", flag)
        for made in old.execute(
            f"SELECT * FROM flag_decisions WHERE {about} ORDER BY serial", flag
        ):
            _insert(new, "flag_decisions", dict(made) | {"serial": None})


def _insert(database: Database, table: str, row: dict[str, object]) -> None:
    sql = f"INSERT OR IGNORE INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})"
    database.execute(sql, row)


def end_sessions(database: Database) -> None:
    """Those in a backup may have been ended since."""
    tables = database.column(
        """SELECT name FROM sqlite_schema
           WHERE type = 'table' AND (name LIKE '%sessions' OR name = 'sign_in_links')"""
    )
    with database.writing():
        for table in tables:
            database.execute(f"DELETE FROM {table}")


def require_closed(folder: Path) -> None:
    """Whoever has the workspace open holds caches that a restored database would not match."""
    if (folder / DATABASE_NAME).is_file():
        _connect_alone(folder).close()


@contextmanager
def replacing(folder: Path) -> Iterator[sqlite3.Connection]:
    """The folder's database, which nobody else can open meanwhile. A damaged one is deleted."""
    require_closed(folder)
    if not is_sound(folder):
        for suffix in ("-wal", "-shm", ""):
            (folder / f"{DATABASE_NAME}{suffix}").unlink(missing_ok=True)
        Database(folder).close()
    with closing(_connect_alone(folder)) as target:
        yield target


def overwrite(source: Database, target: sqlite3.Connection) -> None:
    """In one transaction."""
    try:
        source.connection.backup(target)
        target.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    except sqlite3.DatabaseError as error:
        raise WorkspaceError(f"Cannot write the database: {error}. Check the disk.") from error


def _connect_alone(folder: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(folder / DATABASE_NAME, timeout=0.5, isolation_level=None)
    try:
        connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        connection.execute("PRAGMA secure_delete = ON")
    except sqlite3.DatabaseError as error:  # any other cause is damage, which a restore mends
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            connection.close()
            raise WorkspaceError(
                f"Another program has {folder} open. Close it, then restore."
            ) from None
    return connection
