"""The log of what staff and keys did. It holds names and ids, and never a post or a query."""

import time
from datetime import datetime

from peerwell.store.database import Database, as_time
from peerwell.store.erasure.block_list import erased_among
from peerwell.store.erasure.erasures import is_erased

_LONGEST_TARGET = 300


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


def entries(
    database: Database, limit: int, offset: int = 0
) -> list[tuple[datetime, str, str, str]]:
    """The time, actor, action and target of each, newest first."""
    rows = database.execute(
        "SELECT at, actor, action, target FROM audit ORDER BY serial DESC LIMIT ? OFFSET ?",
        [limit, offset],
    )
    return [(as_time(at), actor, action, target) for at, actor, action, target in rows]
