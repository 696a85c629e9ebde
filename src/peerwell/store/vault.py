"""Passwords, keys and addresses that Peerwell must use again, kept out of backups in clear."""

from contextlib import suppress
from typing import TYPE_CHECKING

from peerwell.files import published
from peerwell.store.database import Database

if TYPE_CHECKING:  # slow to import, and most commands read no secret
    from cryptography.fernet import Fernet

KEY_FILE = "secrets.key"


class Cipher:
    def __init__(self, key: "Fernet | None") -> None:
        self._key = key

    def seal(self, secret: str) -> bytes:
        assert self._key, "ask for a cipher that is created if need be"
        return self._key.encrypt(secret.encode())

    def open(self, sealed: bytes) -> str:
        """Empty if it was sealed with another key."""
        from cryptography.fernet import InvalidToken

        with suppress(InvalidToken):
            return self._key.decrypt(sealed).decode() if self._key else ""
        return ""


class Vault:
    def __init__(self, database: Database) -> None:
        self._database, self._key_file = database, database.folder / KEY_FILE

    def put(self, name: str, secret: str) -> None:
        with self._database.writing():  # so that two processes cannot each make a key
            sealed = self.cipher(create=True).seal(secret)
            self._database.execute("INSERT OR REPLACE INTO secrets VALUES (?, ?)", [name, sealed])

    def get(self, name: str) -> str:
        """Empty if there is none, or if it is lost."""
        return self.cipher().open(sealed) if (sealed := self._sealed(name)) else ""

    def cipher(self, create: bool = False) -> Cipher:
        """For what is sealed in other tables. To `create` a missing key, hold the write lock."""
        return Cipher(self._key() or (self._new_key() if create else None))

    def is_lost(self, name: str) -> bool:
        """It was sealed with another key, as after a restore into a new folder."""
        return bool(self._sealed(name)) and not self.get(name)

    def remove(self, name: str) -> None:
        self._database.write("DELETE FROM secrets WHERE name = ?", [name])

    def _sealed(self, name: str) -> bytes:
        return self._database.value("SELECT sealed FROM secrets WHERE name = ?", [name]) or b""

    def _key(self) -> "Fernet | None":
        from cryptography.fernet import Fernet

        with suppress(FileNotFoundError, ValueError):
            return Fernet(self._key_file.read_bytes())
        return None

    def _new_key(self) -> "Fernet":
        from cryptography.fernet import Fernet

        key = Fernet.generate_key()
        with published(self._key_file) as draft:
            draft.touch(mode=0o600)
            draft.write_bytes(key)
        return Fernet(key)
