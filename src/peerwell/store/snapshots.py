"""Copies the database as a whole, and carries its block list from one copy to another."""

import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec

from peerwell.errors import WorkspaceError
from peerwell.store.database import DATABASE_NAME, Database


class BlockList(msgspec.Struct, frozen=True):
    keys: list[str]  # the workspace's own comes first
    digests: list[str]
    folders: list[str]  # that hold backups


def block_list(database: Database) -> BlockList:
    with database.reading():
        return BlockList(
            database.column("SELECT key FROM erasure_keys ORDER BY serial"),
            database.column("SELECT digest FROM erasures"),
            database.column("SELECT path FROM backup_folders"),
        )


def adopt(database: Database, other: BlockList) -> None:
    """Add another list's entries to the workspace's."""
    with database.writing():
        sql = "INSERT OR IGNORE INTO {} VALUES (?)"
        database.execute_many(sql.format("erasure_keys (key)"), zip(other.keys))
        database.execute_many(sql.format("erasures"), zip(other.digests))
        database.execute_many(sql.format("backup_folders"), zip(other.folders))


def write_snapshot(database: Database, path: Path) -> None:
    """One moment of the database, taken without holding up readers or writers."""
    try:
        database.execute("VACUUM INTO ?", [str(path)])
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


def end_sessions(database: Database) -> None:
    """Those in a backup may have been ended since."""
    tables = database.column(
        """SELECT name FROM sqlite_schema
           WHERE type = 'table' AND (name LIKE '%sessions' OR name = 'sign_in_links')"""
    )
    with database.writing():
        for table in tables:
            database.execute(f"DELETE FROM {table}")


def overwrite(source: Database, folder: Path) -> None:
    """In one transaction. A database that cannot be read is deleted first."""
    if not is_sound(folder):
        for suffix in ("-wal", "-shm", ""):
            (folder / f"{DATABASE_NAME}{suffix}").unlink(missing_ok=True)
    with closing(Database(folder)) as target:
        try:
            source.connection.backup(target.connection)
        except sqlite3.DatabaseError as error:
            raise WorkspaceError(f"Cannot write to {folder}: {error}. Check the disk.") from error
        target.flush_log()
