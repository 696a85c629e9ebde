"""A copy of the store in which an import can be tried, and which leaves nothing behind."""

import sqlite3
from contextlib import closing
from pathlib import Path

from peerwell.store.database import DATABASE_NAME, Database, migrations


class Rehearsal(Database):
    """For one thread. SQLite gives its file no name, so not even a kill leaves it on the disk."""

    def __init__(self, folder: Path) -> None:
        self._start(folder, "")
        if (stored := folder / DATABASE_NAME).exists():
            with closing(sqlite3.connect(stored)) as source:
                source.backup(self.connection)
        self._migrate(migrations())
        self.execute("PRAGMA secure_delete = OFF")
