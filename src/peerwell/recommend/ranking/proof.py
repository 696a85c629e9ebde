"""Keeps the result of the last replay of the history."""

import json
import time
from datetime import datetime
from typing import Any, NamedTuple

from peerwell.store.database import Database, as_time


class Proof(NamedTuple):
    made_at: datetime
    results: list[dict[str, Any]]


def save_proof(database: Database, results: list[dict[str, Any]]) -> None:
    sql = "INSERT OR REPLACE INTO proof VALUES (1, ?, ?)"
    database.write(sql, [time.time(), json.dumps(results)])


def last_proof(database: Database) -> Proof | None:
    row = database.execute("SELECT made_at, results FROM proof").fetchone()
    return Proof(as_time(row[0]), json.loads(row[1])) if row else None
