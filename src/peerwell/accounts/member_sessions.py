"""The sessions of members who signed in through the forum. They share nothing with staff's."""

import time
from datetime import timedelta
from typing import NamedTuple

from peerwell.accounts.credentials import new_token, token_hash
from peerwell.store.database import Database
from peerwell.store.erasure.erasures import is_erased
from peerwell.text.names import folded

SESSION_LIFE = timedelta(minutes=15)  # then the forum is asked again who is signed in there
_FROM_DISCOURSE = "(url LIKE '/u/%')"


class ForumUser(NamedTuple):
    """All that is kept of what the forum says about a member."""

    id: str
    username: str


class AuthorIds(NamedTuple):
    """How many authors there are, and how many of them no sign-in could be matched to."""

    authors: int
    named: int  # their id is no number
    nameless: int  # their id is a number, but there is no username to check it by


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
        sql = "DELETE FROM member_sessions WHERE token_hash = ?"
        self._database.write(sql, [token_hash(token)])

    def end_all(self, member: str) -> None:
        self._database.write("DELETE FROM member_sessions WHERE member = ?", [member])

    def was_erased(self, user: ForumUser) -> bool:
        """Where authors are usernames, that is what was erased."""
        names = [] if self._name_on_posts(user) else [user.username, user.username.lower()]
        ids = [user.id, *(name for name in names if not name.isdecimal())]
        return any(is_erased(self._database, id_) for id_ in ids)

    def is_mismatched(self, user: ForumUser) -> bool:
        """Whether the posts under this id may be another's, or the user's may be under another.

        Discourse's own records carry a profile link, and are trusted through a change of name.
        """
        own = self._name_on_posts(user)
        if self._database.value(
            f"""SELECT 1 FROM members WHERE id != ?1 AND NOT {_FROM_DISCOURSE}
                AND (id = ?2 COLLATE NOCASE OR (?3 AND name = ?2 COLLATE NOCASE))""",
            [*user, own is None],
        ):
            return True
        if own is None:
            ids = self.author_ids()
            return 2 * ids.named > ids.authors
        name, trusted = own
        return not trusted and folded(name) != folded(user.username)

    def author_ids(self) -> AuthorIds:
        row = self._database.execute(
            f"""SELECT count(*), total(id GLOB '*[^0-9]*'),
                    total(id NOT GLOB '*[^0-9]*' AND name = id AND NOT {_FROM_DISCOURSE})
                FROM members WHERE posts > 0"""
        ).fetchone()
        return AuthorIds(*map(int, row))

    def _name_on_posts(self, user: ForumUser) -> tuple[str, bool] | None:
        sql = f"SELECT name, {_FROM_DISCOURSE} FROM members WHERE id = ? AND posts > 0"
        row = self._database.execute(sql, [user.id]).fetchone()
        return (row[0], bool(row[1])) if row else None

    def _spend(self, nonce: str, expires_at: float) -> bool:
        sql = "INSERT OR IGNORE INTO spent_nonces VALUES (?, ?)"
        return bool(self._database.execute(sql, [token_hash(nonce), expires_at]).rowcount)
