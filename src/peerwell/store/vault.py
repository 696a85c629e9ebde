"""Passwords, keys and addresses that Peerwell must use again, kept out of backups in clear."""

from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken

from peerwell.files import published
from peerwell.store.database import Database

KEY_FILE = "secrets.key"


class Vault:
    def __init__(self, database: Database) -> None:
        self._database, self._key_file = database, database.folder / KEY_FILE

    def put(self, name: str, secret: str) -> None:
        with self._database.writing():  # so that two processes cannot each make a key
            sealed = (self._cipher() or self._new_cipher()).encrypt(secret.encode())
            self._database.execute("INSERT OR REPLACE INTO secrets VALUES (?, ?)", [name, sealed])

    def get(self, name: str) -> str:
        """Empty if there is none, or if it is lost."""
        if (sealed := self._sealed(name)) and (cipher := self._cipher()):
            with suppress(InvalidToken):
                return cipher.decrypt(sealed).decode()
        return ""

    def is_lost(self, name: str) -> bool:
        """It was sealed with another key, as after a restore into a new folder."""
        return bool(self._sealed(name)) and not self.get(name)

    def remove(self, name: str) -> None:
        self._database.write("DELETE FROM secrets WHERE name = ?", [name])

    def _sealed(self, name: str) -> bytes:
        return self._database.value("SELECT sealed FROM secrets WHERE name = ?", [name]) or b""

    def _cipher(self) -> Fernet | None:
        with suppress(FileNotFoundError, ValueError):
            return Fernet(self._key_file.read_bytes())
        return None

    def _new_cipher(self) -> Fernet:
        key = Fernet.generate_key()
        with published(self._key_file) as draft:
            draft.touch(mode=0o600)
            draft.write_bytes(key)
        return Fernet(key)
