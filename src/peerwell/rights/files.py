"""Files that only their owner can read, and that appear whole or not at all."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from peerwell.errors import InputError
from peerwell.files import DRAFT, published
from peerwell.store.database import Database

_LOCK = "lock"
_UNLOCKED_SECONDS = 3600


@contextmanager
def private_file(path: Path, replace: bool = False) -> Iterator[Path]:
    """Yields a draft to write, in a folder that goes afterwards."""
    try:
        clear_dead_drafts(path.parent)
        if path.exists() and not replace:
            raise InputError(f"{path} exists already. Give the name of a new file.")
        with published(path) as draft, FileLock(draft.with_name(_LOCK), mode=0o600):
            draft.touch(mode=0o600)
            yield draft
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


@contextmanager
def scratch_file(folder: Path) -> Iterator[Path]:
    """Yields a draft that is never published."""
    with tempfile.TemporaryDirectory(dir=folder, prefix=DRAFT) as own, FileLock(Path(own, _LOCK)):
        yield Path(own, "draft")


def clear_dead_drafts(folder: Path) -> bool:
    """Remove those that killed processes left. False if one is still being written."""
    cleared = True
    for draft in folder.glob(f"{DRAFT}*"):
        try:
            if (draft / _LOCK).exists() or time.time() - draft.stat().st_mtime > _UNLOCKED_SECONDS:
                with FileLock(draft / _LOCK, blocking=False):
                    shutil.rmtree(draft)
        except OSError:  # its writer holds the lock, or it is another user's
            cleared = False
    return cleared


@contextmanager
def drafting_in(database: Database, folder: Path) -> Iterator[None]:
    """If the process is killed meanwhile, the next one to open the workspace clears the draft."""
    with database.writing():
        sql = "INSERT INTO draft_folders (path) VALUES (?)"
        serial = database.execute(sql, [str(folder.resolve())]).lastrowid
    try:
        yield
    finally:
        _forget(database, serial)


def clear_noted_drafts(database: Database) -> None:
    for serial, path in database.execute("SELECT serial, path FROM draft_folders").fetchall():
        with suppress(OSError):
            if clear_dead_drafts(Path(path)):
                _forget(database, serial)


def _forget(database: Database, serial: int | None) -> None:
    database.write("DELETE FROM draft_folders WHERE serial = ?", [serial])
