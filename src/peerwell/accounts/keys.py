"""API keys and what each may do."""

import sqlite3
import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from peerwell.accounts.credentials import clean_name, new_token, token_hash
from peerwell.errors import InputError, NotFoundError
from peerwell.store.database import Database, as_time
from peerwell.text.names import folded


class Scope(StrEnum):
    SEARCH = "search"
    SUGGEST = "suggest"
    WAITING = "waiting"
    POSTS = "posts"
    JOBS = "jobs"
    FEEDBACK = "feedback"
    BARS = "bars"


@dataclass(frozen=True, slots=True)
class ApiKey:
    name: str
    scopes: tuple[Scope, ...]
    created_at: datetime


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[ApiKey]:
        rows = self._database.execute("SELECT * FROM api_keys ORDER BY created_at")
        return [_key(row) for row in rows]

    def add(self, name: str, scopes: Collection[Scope]) -> str:
        """The new key itself, which cannot be read again."""
        name = clean_name(name)
        if not scopes:
            raise InputError(f"Choose at least one scope for the key: {', '.join(Scope)}.")
        token = f"pw_{new_token()}"
        listed = "|".join(scope for scope in Scope if scope in scopes)
        with self._database.writing():
            added = self._database.execute(
                "INSERT INTO api_keys VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                [token_hash(token), name, folded(name), listed, time.time()],
            )
        if not added.rowcount:
            raise InputError(f"There is already a key named {name!r}.")
        return token

    def revoke(self, name: str) -> None:
        with self._database.writing():
            sql = "DELETE FROM api_keys WHERE folded_name = ?"
            if not self._database.execute(sql, [folded(name)]).rowcount:
                raise NotFoundError(f"There is no key named {name!r}.")

    def find(self, token: str) -> ApiKey | None:
        sql = "SELECT * FROM api_keys WHERE token_hash = ?"
        row = self._database.execute(sql, [token_hash(token)]).fetchone()
        return _key(row) if row else None


def _key(row: sqlite3.Row) -> ApiKey:
    scopes = tuple(map(Scope, row["scopes"].split("|")))
    return ApiKey(row["name"], scopes, as_time(row["created_at"]))
