"""Staff accounts, their sessions and their sign-in links."""

import sqlite3
import time
from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum

from peerwell.accounts.credentials import clean_name, new_token, token_hash
from peerwell.errors import InputError, NotFoundError
from peerwell.store.database import Database
from peerwell.text.names import folded

SESSION_LIFE = timedelta(hours=12)


class Role(StrEnum):
    ADMIN = "admin"
    MODERATOR = "moderator"
    LABELLER = "labeller"


@dataclass(frozen=True, slots=True)
class Account:
    id: int
    name: str
    role: Role
    password_hash: str = field(repr=False)
    by_link: bool = False  # this session began with a sign-in link

    @property
    def has_password(self) -> bool:
        return bool(self.password_hash)


class Staff:
    """Tokens are returned once, when they are made. Only their hashes are stored."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def accounts(self) -> list[Account]:
        return [_account(row) for row in self._database.execute("SELECT * FROM staff ORDER BY id")]

    def find(self, name: str) -> Account | None:
        sql = "SELECT * FROM staff WHERE folded_name = ?"
        row = self._database.execute(sql, [folded(name)]).fetchone()
        return _account(row) if row else None

    def named(self, name: str) -> Account:
        if account := self.find(name):
            return account
        raise NotFoundError(f"There is no staff account named {name!r}.")

    def add(self, name: str, role: Role) -> Account:
        name = clean_name(name)
        with self._database.writing():
            if taken := self.find(name):
                raise InputError(f"There is already an account named {taken.name!r}.")
            self._database.execute(
                "INSERT INTO staff (name, folded_name, role) VALUES (?, ?, ?)",
                [name, folded(name), role],
            )
            return self.named(name)

    def remove(self, name: str) -> None:
        """Its sessions and links go with it."""
        with self._database.writing():
            account = self.named(name)
            if self._admins() == [account]:
                raise InputError(f"{account.name} is the only admin. Add another admin first.")
            self._database.execute("DELETE FROM staff WHERE id = ?", [account.id])

    def owner(self) -> Account:
        """The longest-standing admin. A workspace that has none gets one, with no password."""
        with self._database.writing():
            if admins := self._admins():
                return admins[0]
            name = "owner"
            while self.find(name):
                name += "+"
            return self.add(name, Role.ADMIN)

    def set_password_hash(self, account: Account, password_hash: str) -> None:
        """Ends the account's sessions and links, any of which may be in the wrong hands."""
        with self._database.writing():
            sql = "UPDATE staff SET password_hash = ? WHERE id = ?"
            self._database.execute(sql, [password_hash, account.id])
            self._database.execute("DELETE FROM sessions WHERE staff_id = ?", [account.id])
            self._database.execute("DELETE FROM sign_in_links WHERE staff_id = ?", [account.id])

    def new_link(self, account: Account, life: timedelta) -> str:
        """It replaces the account's earlier link, which may have gone astray."""
        token, now = new_token(), time.time()
        with self._database.writing():
            sql = "DELETE FROM sign_in_links WHERE expires_at <= ? OR staff_id = ?"
            self._database.execute(sql, [now, account.id])
            self._database.execute(
                "INSERT INTO sign_in_links VALUES (?, ?, ?)",
                [token_hash(token), account.id, now + life.total_seconds()],
            )
        return token

    def use_link(self, token: str) -> Account | None:
        """The account of a live link, which then stops working."""
        hashed = token_hash(token)
        row = self._database.execute(
            """SELECT s.* FROM sign_in_links l JOIN staff s ON s.id = l.staff_id
               WHERE token_hash = ? AND expires_at > ?""",
            [hashed, time.time()],
        ).fetchone()
        if row is None:  # a wrong token never waits for the write lock
            return None
        with self._database.writing():
            sql = "DELETE FROM sign_in_links WHERE token_hash = ?"
            first_use = self._database.execute(sql, [hashed]).rowcount
        return _account(row, by_link=True) if first_use else None

    def start_session(self, account: Account, by_link: bool = False) -> str:
        token, now = new_token(), time.time()
        with self._database.writing():
            self._database.execute("DELETE FROM sessions WHERE expires_at <= ?", [now])
            self._database.execute(
                "INSERT INTO sessions SELECT ?, id, ?, ? FROM staff WHERE id = ?",
                [token_hash(token), by_link, now + SESSION_LIFE.total_seconds(), account.id],
            )
        return token

    def in_session(self, token: str) -> Account | None:
        row = self._database.execute(
            """SELECT s.*, by_link FROM sessions JOIN staff s ON s.id = staff_id
               WHERE token_hash = ? AND expires_at > ?""",
            [token_hash(token), time.time()],
        ).fetchone()
        return _account(row, bool(row["by_link"])) if row else None

    def end_session(self, token: str) -> None:
        self._database.write("DELETE FROM sessions WHERE token_hash = ?", [token_hash(token)])

    def site_address(self) -> str:
        """Where the site was last served, or '' if it never was."""
        return self._database.value("SELECT address FROM site") or ""

    def save_site_address(self, address: str) -> None:
        self._database.write("INSERT OR REPLACE INTO site VALUES (1, ?)", [address])

    def _admins(self) -> list[Account]:
        return [account for account in self.accounts() if account.role is Role.ADMIN]


def _account(row: sqlite3.Row, by_link: bool = False) -> Account:
    return Account(row["id"], row["name"], Role(row["role"]), row["password_hash"], by_link)
