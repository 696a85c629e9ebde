"""The sessions of members who signed in through the forum. They share nothing with staff's."""

import time
from datetime import timedelta
from typing import NamedTuple

from peerwell.store.credentials import folded, new_token, token_hash
from peerwell.store.database import Database

SESSION_LIFE = timedelta(hours=12)


class ForumUser(NamedTuple):
    """All that is kept of what the forum says about a member."""

    id: str
    username: str


class MemberSessions:
    """A token is returned once, when it is made. Only its hash is stored."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def start(self, user: ForumUser, nonce: str, nonce_expires_at: float) -> str | None:
        """Spend the nonce on a new session. None if it is too old, or has been spent."""
        with self._database.writing():
            token, now = new_token(), time.time()
            self._database.execute("DELETE FROM member_sessions WHERE expires_at <= ?", [now])
            self._database.execute("DELETE FROM spent_nonces WHERE expires_at <= ?", [now])
            if nonce_expires_at <= now or not self._spend(nonce, nonce_expires_at):
                return None
            self._database.execute(
                "INSERT INTO member_sessions VALUES (?, ?, ?, ?)",
                [token_hash(token), *user, now + SESSION_LIFE.total_seconds()],
            )
        return token

    def find(self, token: str) -> ForumUser | None:
        row = self._database.execute(
            "SELECT member, username FROM member_sessions WHERE token_hash = ? AND expires_at > ?",
            [token_hash(token), time.time()],
        ).fetchone()
        return ForumUser(*row) if row else None

    def end(self, token: str) -> None:
        with self._database.writing():
            sql = "DELETE FROM member_sessions WHERE token_hash = ?"
            self._database.execute(sql, [token_hash(token)])

    def id_is_anothers(self, user: ForumUser) -> bool:
        """Whether posts under this id may be someone else's, as after a renumbered export.

        Discourse's own records carry a profile link, and are trusted through a change of name.
        """
        name = self._database.value(
            "SELECT name FROM members WHERE id = ? AND posts > 0 AND url NOT LIKE '/u/%'", [user.id]
        )
        return name is not None and folded(name) != folded(user.username)

    def _spend(self, nonce: str, expires_at: float) -> bool:
        sql = "INSERT OR IGNORE INTO spent_nonces VALUES (?, ?)"
        return bool(self._database.execute(sql, [token_hash(nonce), expires_at]).rowcount)
