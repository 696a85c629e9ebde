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


def only_posts_since(database: Database, revision: int) -> bool:
    """Whether every later revision went to a post that is stored, or to retiring a wording."""
    return bool(
        database.value(
            """SELECT reshaped <= ?1 AND latest - ?1 = (SELECT count(*) FROM posts WHERE key > ?1)
                   + (SELECT count(DISTINCT revision) FROM retired WHERE revision > ?1)
               FROM revision""",
            [revision],
        )
    )


def retired_since(database: Database, revision: int) -> list[int]:
    return database.column("SELECT key FROM retired WHERE revision > ?", [revision])
