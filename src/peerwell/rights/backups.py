"""Backs a workspace up into one zip file, and restores it without those erased since."""

import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from sqlite3 import Connection
from typing import IO

from filelock import FileLock, Timeout

from peerwell.errors import InputError, WorkspaceError
from peerwell.rights import database_copies, erasing, erasure_lists
from peerwell.rights.database_copies import BlockList
from peerwell.rights.files import drafting_in, private_file, scratch_file
from peerwell.search.index_files import INDEX_FOLDER
from peerwell.store import audit, forum_actions
from peerwell.store.database import DATABASE_NAME, Database
from peerwell.store.erasure import erasures
from peerwell.store.erasure.block_list import list_keys
from peerwell.store.model_files import HISTORY_FOLDER, MODELS_FOLDER, clear_model_drafts

_MODEL = re.compile(rf"{MODELS_FOLDER}/[\w-]+\.npz")
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError)


@dataclass(frozen=True)
class Restored:
    erased: int  # members of the backup who have been erased since
    notices: list[str]


def back_up(database: Database, path: Path) -> Path:
    """Returns the erasure list, which is kept up to date beside the backup."""
    folder = path.parent.resolve()
    if folder.is_relative_to(database.folder.resolve()):
        raise InputError("A backup inside the workspace would be lost with it. Put it elsewhere.")
    lock = erasing.erasure_lock(database.folder)
    with drafting_in(database, folder), private_file(path) as draft, lock:
        database_copies.adopt(database, BlockList([], [], [str(folder)]))
        erasure_lists.write_list(database, database.folder)
        erasure_list = erasure_lists.write_list(database, folder)
        _pack(database, draft)
    return erasure_list


def open_backup(database: Database) -> IO[bytes]:
    """A backup to send away, in a file that has no name, so that nothing of it is left behind."""
    folder, lock = Path(tempfile.gettempdir()), erasing.erasure_lock(database.folder)
    try:
        with drafting_in(database, folder), scratch_file(folder) as draft, lock:
            erasure_lists.write_list(database, database.folder)
            _pack(database, draft)
            return draft.open("rb")
    except OSError as error:
        raise WorkspaceError(f"Cannot make a backup in {folder}: {error.strerror}.") from error


def _pack(database: Database, draft: Path) -> None:
    database_copies.write_copy(database, copy := draft.with_name(DATABASE_NAME))
    with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(copy, DATABASE_NAME)
        for model in (database.folder / MODELS_FOLDER).glob("*.npz"):
            archive.writestr(f"{MODELS_FOLDER}/{model.name}", model.read_bytes())


def restore(
    backup: Path,
    folder: Path,
    *,
    replace: bool = False,
    erasure_list: Path | None = None,
    without_erasures: bool = False,
    actor: str = "Python",
) -> Restored:
    """The backup is unpacked, checked and cleared of erased members before anything is replaced."""
    with _staging(folder) as staged:
        if (folder / DATABASE_NAME).exists() and not replace:
            raise InputError(
                f"{folder} holds a workspace, and what it has gained since the backup would be "
                "lost. Add --replace, or name a new folder with -w."
            )
        database_copies.require_closed(folder)
        _unpack(backup, staged)
        with closing(Database(staged)) as database:
            name = erasure_lists.list_name(database_copies.block_list(database))
            own_key = list_keys(database)[0]
            beside = {backup.with_name(name), *erasure_lists.lists_for(own_key, backup.parent)}
            files = [*sorted(beside), *folder.glob(erasure_lists.PATTERN)]
            files = [*filter(Path.is_file, files), *([erasure_list] if erasure_list else [])]
            lists = [*map(erasure_lists.read_list, files), *_take_over(folder, database)]
            if not (without_erasures or any(own_key in each.keys for each in lists)):
                raise InputError(
                    f"The erasure list {name} is not beside the backup, so members who have been "
                    "erased since would come back. Name it with --erasures FILE. If it is lost, "
                    "add --without-erasures, and erase those members again."
                )
            ages = [*map(_age_of, files)]
            here = BlockList([], [], [str(backup.parent.resolve())])
            restored = _apply(database, [*lists, here])
            audit.record(database, actor, "restore", f"file {backup.name}")
            erasure_lists.write_list(database, folder)
            with database_copies.replacing(folder) as target:
                _swap_in(database, folder, target)
    return Restored(restored.erased, ages + restored.notices)


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """An empty folder in the workspace, which meanwhile cannot be served or erased from."""
    staged = folder / erasing.RESTORING_FOLDER
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        serving = FileLock(folder / "worker.lock", mode=0o600, blocking=False)
        with serving, erasing.erasure_lock(folder):
            shutil.rmtree(staged, ignore_errors=True)
            staged.mkdir(mode=0o700)
            try:
                yield staged
            finally:
                shutil.rmtree(staged)
    except Timeout:
        raise WorkspaceError(f"Peerwell is serving {folder}. Stop it, then restore.") from None
    except OSError as error:
        raise WorkspaceError(f"Cannot restore: {error.strerror}: {error.filename}.") from error


def _unpack(backup: Path, staged: Path) -> None:
    with suppress(*_UNREADABLE), zipfile.ZipFile(backup) as archive:
        names = [DATABASE_NAME, *filter(_MODEL.fullmatch, archive.namelist())]
        if sum(archive.getinfo(name).file_size for name in names) > shutil.disk_usage(staged).free:
            raise WorkspaceError(f"There is no room to unpack {backup}. Free some disk space.")
        archive.extractall(staged, names)
        if database_copies.is_sound(staged):
            return
    raise InputError(f"{backup} is damaged, or is no Peerwell backup. Nothing was changed.")


def _take_over(folder: Path, database: Database) -> list[BlockList]:
    """The present workspace's audit log, decisions and block list, if it can be read."""
    if not database_copies.is_sound(folder):
        return []
    with closing(Database(folder)) as present:
        database_copies.carry_audit(present, database)
        if list_keys(present)[0] == list_keys(database)[0]:
            database_copies.carry_decisions(present, database)
        return [database_copies.block_list(present)]


def _apply(database: Database, lists: list[BlockList]) -> Restored:
    erased = erasing.apply_lists(database, lists)
    database_copies.end_sessions(database)
    forum_actions.doubt_unsent(database)
    with database.writing():
        erasures.owe_clean_ups(database, [erasures.FILES])
    return Restored(erased, erasing.finish(database, tidy=database.flush_log))


def _swap_in(database: Database, folder: Path, target: Connection) -> None:
    """In an order that leaves a workspace with its screens, and no cache of another, if killed."""
    models, staged = folder / MODELS_FOLDER, database.folder / MODELS_FOLDER
    for cache in filter(Path.exists, [folder / INDEX_FOLDER, folder / HISTORY_FOLDER]):
        shutil.rmtree(cache)
    for model in set(models.glob("*.npz")) - set(models.glob("screen-*.npz")):
        model.unlink()
    clear_model_drafts(folder)
    database_copies.overwrite(database, target)
    models.mkdir(exist_ok=True)
    kept = {model.replace(models / model.name) for model in list(staged.glob("*.npz"))}
    for model in set(models.glob("*.npz")) - kept:
        model.unlink()


def _age_of(path: Path) -> str:
    written = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    return f"Applied the erasure list {path}, last written {written:%Y-%m-%d %H:%M} UTC."
