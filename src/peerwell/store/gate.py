"""The one visibility check. Every list passes it at request time, however stale its source.

Each function takes ids in any order and returns those that may be shown, with what to show.
`viewer` is a member's id, or None for what any signed-in member may see.
"""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from peerwell.store.database import Database, as_list

_LISTED = "IN (SELECT value FROM json_each(:ids))"


class Label(NamedTuple):
    name: str
    url: str


class Gate:
    def __init__(self, database: Database, viewer: str | None = None) -> None:
        self._database = database
        self._viewer = viewer

    def posts(self, keys: Iterable[int]) -> dict[int, sqlite3.Row]:
        """Rows of the posts table, with their `thread_title` and `author_name`."""
        rows = self._select(
            f"""SELECT p.*, t.title AS thread_title, coalesce(m.name, '') AS author_name
                FROM posts p JOIN threads t ON t.id = p.thread_id
                LEFT JOIN members m ON m.id = p.author
                WHERE p.key {_LISTED} AND p.recipient = ''""",
            keys,
        )
        return {row["key"]: row for row in rows}

    def documents(self, keys: Iterable[int]) -> dict[int, sqlite3.Row]:
        rows = self._select(f"SELECT * FROM documents WHERE key {_LISTED}", keys)
        return {row["key"]: row for row in rows}

    def threads(self, ids: Iterable[str]) -> dict[str, Label]:
        return self._labels(f"SELECT id, title, url FROM threads WHERE id {_LISTED}", ids)

    def groups(self, ids: Iterable[str]) -> dict[str, Label]:
        return self._labels(f"SELECT id, name, url FROM groups WHERE id {_LISTED}", ids)

    def people(self, ids: Iterable[str]) -> dict[str, Label]:
        """Members who may be suggested to the viewer."""
        return self._labels(
            f"""SELECT id, name, url FROM members
                WHERE id {_LISTED} AND suggestible AND id IS NOT :viewer""",
            ids,
        )

    def _labels(self, sql: str, ids: Iterable[str]) -> dict[str, Label]:
        return {id_: Label(name, url) for id_, name, url in self._select(sql, ids)}

    def _select(self, sql: str, ids: Iterable[str | int]) -> sqlite3.Cursor:
        return self._database.execute(sql, {"ids": as_list(ids), "viewer": self._viewer})
