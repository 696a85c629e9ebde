"""What the user told earlier imports."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from peerwell.store.database import Database


class Choice(NamedTuple):
    option: str
    item: str  # the column or group, for an option that takes several
    value: Any


def load_choices(database: Database) -> list[Choice]:
    rows = database.execute("SELECT option, item, value FROM import_choices")
    return [Choice(option, item, json.loads(value)) for option, item, value in rows]


def save_choices(database: Database, choices: Iterable[Choice]) -> None:
    rows = [(option, item, json.dumps(value)) for option, item, value in choices]
    with database.writing():
        database.execute_many("INSERT OR REPLACE INTO import_choices VALUES (?, ?, ?)", rows)


def forget_choices(database: Database, choices: Iterable[Choice]) -> None:
    sql = "DELETE FROM import_choices WHERE option = ? AND item = ?"
    with database.writing():
        database.execute_many(sql, [choice[:2] for choice in choices])
