"""The log of what staff and keys did. It holds names and ids, and never a post or a query."""

import time
from dataclasses import dataclass
from datetime import datetime

from peerwell.store.database import Database, as_time
from peerwell.store.erasures import erased_among, is_erased

_LONGEST_TARGET = 300


@dataclass(frozen=True)
class Entry:
    at: datetime
    actor: str
    action: str
    target: str


def record(database: Database, actor: str, action: str, target: str = "") -> None:
    """Give a member as their id alone, so that erasing them finds the entry."""
    with database.writing():
        if len(target) > _LONGEST_TARGET or is_erased(database, target):
            target = ""
        sql = "INSERT INTO audit VALUES (NULL, ?, ?, ?, ?)"
        database.execute(sql, [time.time(), actor, action, target])


def forget_erased(database: Database) -> None:
    with database.writing():
        members = erased_among(database, database.column("SELECT DISTINCT target FROM audit"))
        database.execute_many("UPDATE audit SET target = '' WHERE target = ?", zip(members))


def entries(database: Database, limit: int, offset: int = 0) -> list[Entry]:
    """Newest first."""
    rows = database.execute(
        "SELECT at, actor, action, target FROM audit ORDER BY serial DESC LIMIT ? OFFSET ?",
        [limit, offset],
    )
    return [Entry(as_time(at), *rest) for at, *rest in rows]
