"""The connection as the workspace keeps it."""

import json
import time
from collections.abc import Mapping
from typing import NamedTuple

from peerwell.errors import WorkspaceError
from peerwell.store.database import Database


class Saved(NamedTuple):
    kind: str
    fields: dict[str, str]  # those that are no secret
    connected_at: float
    synced_at: float | None


def secret_name(field: str) -> str:
    return f"connection.{field}"


def load(database: Database) -> Saved | None:
    sql = "SELECT kind, fields, connected_at, synced_at FROM connection"
    row = database.execute(sql).fetchone()
    return Saved(row[0], json.loads(row[1]), row[2], row[3]) if row else None


def save(database: Database, kind: str, fields: Mapping[str, str]) -> None:
    """A change of fields keeps the position, and the fields that it does not name."""
    database.write(
        """INSERT INTO connection (id, kind, fields, connected_at) VALUES (1, ?, ?, ?)
           ON CONFLICT DO UPDATE SET fields = json_patch(fields, excluded.fields)""",
        [kind, json.dumps(fields), time.time()],
    )


def remove(database: Database) -> None:
    database.write("DELETE FROM connection")


def note_sync(database: Database) -> None:
    database.write("UPDATE connection SET synced_at = ?", [time.time()])


def load_position(database: Database) -> str | None:
    position: str | None = database.value("SELECT position FROM connection")
    return position


def save_position(database: Database, position: str) -> None:
    if not database.execute("UPDATE connection SET position = ?", [position]).rowcount:
        raise WorkspaceError("The forum has been disconnected.")


def mark_live(database: Database, after_key: int, written: float, edited: float) -> None:
    """Only the posts that were written or edited after those times may raise an alert."""
    database.execute(
        """INSERT OR IGNORE INTO live_posts (key) SELECT key FROM posts
           WHERE key > ? AND (created_at > ? OR edited_at > ?)""",
        [after_key, written, edited],
    )
