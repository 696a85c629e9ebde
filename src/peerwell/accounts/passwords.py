"""Passwords, and the limit on guessing them."""

import math
import threading
import time
import unicodedata
from collections import deque
from typing import NamedTuple

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from peerwell.accounts.staff import Account, Staff
from peerwell.errors import InputError
from peerwell.store.database import Database
from peerwell.text.names import folded

MIN_LENGTH = 12
MAX_LENGTH = 200
ATTEMPTS_PER_NAME = 5
ATTEMPTS_PER_ADDRESS = 20
ATTEMPT_WINDOW_SECONDS = 15 * 60

_hasher = PasswordHasher()
_hashing = threading.Semaphore(2)  # each hash takes 64 MB


class TooManyAttemptsError(InputError):
    def __init__(self, seconds: float) -> None:
        super().__init__(
            f"Too many wrong passwords. Try again in {math.ceil(seconds / 60)} min, "
            "or ask an admin for a sign-in link."
        )


class _Attempt(NamedTuple):
    at: float
    name: str
    address: str


class Passwords:
    """Attempts are counted in memory: people type passwords into the name box by mistake."""

    def __init__(self, database: Database) -> None:
        self._staff = Staff(database)
        self._lock = threading.Lock()
        self._attempts: deque[_Attempt] = deque()

    def set(self, account: Account, password: str) -> None:
        if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
            raise InputError(
                f"A password needs {MIN_LENGTH} to {MAX_LENGTH} characters. "
                "A few unrelated words make a good one."
            )
        with _hashing:
            password_hash = _hasher.hash(_normal(password))
        self._staff.set_password_hash(account, password_hash)

    def check(self, name: str, password: str, address: str) -> Account | None:
        """The account, if the password is its own. An unknown name is treated like any other."""
        attempt = _Attempt(time.monotonic(), folded(name), address)
        self._count(attempt)  # before the slow check, so that guesses in parallel count too
        account = self._staff.find(name)
        if not _matches(account.password_hash if account else "", _normal(password)):
            return None
        with self._lock:
            self._attempts = deque(past for past in self._attempts if past.name != attempt.name)
        return account

    def _count(self, attempt: _Attempt) -> None:
        with self._lock:
            cutoff = attempt.at - ATTEMPT_WINDOW_SECONDS
            while self._attempts and self._attempts[0].at <= cutoff:
                self._attempts.popleft()
            by_name = [past for past in self._attempts if past.name == attempt.name]
            by_address = [past for past in self._attempts if past.address == attempt.address]
            for earlier, limit in (by_name, ATTEMPTS_PER_NAME), (by_address, ATTEMPTS_PER_ADDRESS):
                if len(earlier) >= limit:
                    raise TooManyAttemptsError(earlier[0].at - cutoff)
            self._attempts.append(attempt)


def _normal(password: str) -> str:
    """Keyboards differ in how they compose an accented letter."""
    return unicodedata.normalize("NFKC", password)


def _matches(password_hash: str, password: str) -> bool:
    with _hashing:
        if not password_hash:
            _hasher.hash(password)  # take as long as for a real account
            return False
        try:
            return _hasher.verify(password_hash, password)
        except VerifyMismatchError:
            return False
