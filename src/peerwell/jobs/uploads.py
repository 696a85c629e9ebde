"""Keeps an uploaded file until the worker has read it."""

import re
import shutil
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from peerwell.accounts.credentials import token_hash
from peerwell.errors import InputError, PeerwellError, WorkspaceError
from peerwell.jobs.history import add_job
from peerwell.records import ImportReport, Progress
from peerwell.store.database import Database
from peerwell.store.jobs import Kind

Reader = Callable[..., ImportReport]  # of a path, with a listener for `progress`

_QUEUED = ""  # the purpose of the files that jobs read
_NAME_BYTES = 255  # on most file systems


@dataclass(frozen=True, slots=True)
class Upload:
    job_id: int
    path: Path
    reader: Reader

    def read(self, progress: Progress) -> ImportReport:
        try:
            return self.reader(self.path, progress=progress)
        except PeerwellError as error:  # the uploader knows the file by its name alone
            raise InputError(str(error).replace(str(self.path), self.path.name)) from error
        finally:
            shutil.rmtree(self.path.parent, ignore_errors=True)


class Uploads:
    """One at a time. An export may hold private text, so it waits outside the workspace."""

    def __init__(self, database: Database) -> None:
        self.waiting: Upload | None = None
        self._database = database
        self._slot = threading.Lock()

    def accept(self, kind: Kind, name: str, content: BinaryIO | Path, reader: Reader) -> None:
        if not self._slot.acquire(blocking=False):
            raise InputError("Another file is still being read. Upload this one when it is done.")
        try:
            path = stage_file(self._database.folder, _QUEUED, name, content)
            self.waiting = Upload(add_job(self._database, kind, path.name), path, reader)
        except BaseException:
            self.discard()
            raise

    def discard(self) -> None:
        self.delete_files()
        self.waiting = None
        self._slot.release()

    def delete_files(self) -> None:
        delete_staged(self._database.folder, _QUEUED)


def stage_file(workspace: Path, purpose: str, name: str, content: BinaryIO | Path) -> Path:
    """Alone in a new folder outside the workspace. A file that is staged already is moved."""
    folder = None
    try:
        folder = tempfile.mkdtemp(prefix=_prefix(workspace, purpose))
        path = Path(folder, _file_name(name))
        if isinstance(content, Path):
            return content.rename(path)
        path.touch(mode=0o600)
        with path.open("wb") as staged:
            shutil.copyfileobj(content, staged)
    except OSError as error:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)
        raise WorkspaceError(
            f"Cannot keep the upload in {tempfile.gettempdir()}: {error.strerror}."
        ) from error
    return path


def delete_staged(workspace: Path, purpose: str) -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_prefix(workspace, purpose)}*"):
        shutil.rmtree(folder, ignore_errors=True)


def _prefix(workspace: Path, purpose: str) -> str:
    return f"peerwell-{purpose}{token_hash(repr(workspace.resolve()))[:16]}-"


def _file_name(name: str) -> str:
    """A library file's name is its id, so two names that differ must still differ."""
    name = re.split(r"[/\\]", name)[-1].strip(". ") or "upload"
    whole = "".join(letter if letter.isprintable() else "_" for letter in name).encode()
    if len(whole) <= _NAME_BYTES:
        return whole.decode()
    # The end is kept too, since it tells the format.
    start, end = (part.decode(errors="ignore") for part in (whole[:160], whole[-60:]))
    return f"{start} ({token_hash(whole.decode())[:12]}) {end}"
