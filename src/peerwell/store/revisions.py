"""The revision counter, by which indexes and models learn what changed since they last looked."""

from typing import NamedTuple

from peerwell.store.database import Database


class Revision(NamedTuple):
    latest: int
    reshaped: int


def current_revision(database: Database) -> Revision:
    return Revision(*database.execute("SELECT latest, reshaped FROM revision").fetchone())


def reserve_keys(database: Database, count: int) -> int:
    """Take `count` new keys, which are the numbers that follow the one returned."""
    latest: int = database.column(
        "UPDATE revision SET latest = latest + ? RETURNING latest", [count]
    )[0]
    return latest - count


def retire(database: Database, table: str, keys: list[int]) -> None:
    """Delete posts or documents, with their vectors, and leave word for the caches."""
    if not keys:
        return
    revision = reserve_keys(database, 1) + 1
    database.execute_many("INSERT INTO retired VALUES (?, ?)", ((key, revision) for key in keys))
    for source in (table, "vectors"):
        database.execute_many(f"DELETE FROM {source} WHERE key = ?", zip(keys))


def mark_reshaped(database: Database) -> None:
    database.execute("UPDATE revision SET reshaped = latest")


def retired_since(database: Database, revision: int) -> list[int]:
    return database.column("SELECT key FROM retired WHERE revision > ?", [revision])
