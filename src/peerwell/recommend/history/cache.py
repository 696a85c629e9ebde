"""A long History's columns on disk, so that a start need not read every post.

It holds members' ids and hashed words, so a tidy takes removed posts out of it, and no backup
holds it. One that is damaged, outmoded or of another database is passed over and replaced.
"""

import logging
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from peerwell.arrays import Ints, SavedModel
from peerwell.files import clear_drafts, published
from peerwell.recommend.history import tracking
from peerwell.recommend.history.columns import History
from peerwell.recommend.history.tracking import TrackedHistory
from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.jobs import last_removal
from peerwell.store.model_files import HISTORY_FOLDER
from peerwell.store.revisions import current_revision

log = logging.getLogger(__name__)

FORMAT = 1  # raise it when the columns change, or how they are worked out from the posts
_WITNESSES = 64


def open_history(database: Database) -> TrackedHistory:
    """Up to date: from the file and what has changed since, or else from every post."""
    if (saved := _load(database)) is None:
        tracked = TrackedHistory.read(database)
    else:
        tracked = saved.caught_up(database)
        if len(tracked.history) - len(saved.history) <= tracking.SHORT_HISTORY:
            return tracked
    save_history(database, tracked)
    return tracked


def save_history(database: Database, tracked: TrackedHistory) -> None:
    """Nothing is lost if it cannot be saved but the time of the next start."""
    if tracked.is_short and not _path(database).exists():
        return
    try:
        with _locked(database):
            _write(database, tracked)
    except OSError as error:
        log.warning("The history cannot be saved (%s), so a start will be slow.", error.strerror)


def forget_removed_posts(database: Database) -> None:
    """Afterwards the file holds nothing of a post that was deleted, reworded or erased."""
    if not _path(database).parent.exists():
        return
    with _locked(database) as path:
        if not path.exists() or _is_clean(database):
            return
        saved = _load(database)
        path.unlink(missing_ok=True)
        if saved:
            try:
                _write(database, saved)
            except OSError as error:
                log.warning("The history cannot be saved (%s).", error.strerror)


def _path(database: Database) -> Path:
    return database.folder / HISTORY_FOLDER / "columns.npz"


@contextmanager
def _locked(database: Database) -> Iterator[Path]:
    """An erasure's clean-up waits here for any writer that began before the erasure."""
    path = _path(database)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with FileLock(path.with_name("lock"), mode=0o600):
        clear_drafts(path.parent)
        yield path


def _write(database: Database, tracked: TrackedHistory) -> None:
    with database.reading():
        if current_revision(database).latest != tracked.exact_at:
            tracked = tracked.settled(database)
        spread = np.linspace(1, tracked.revision, _WITNESSES).astype(int).tolist()
        latest = database.column(f"SELECT key FROM posts ORDER BY key DESC LIMIT {_WITNESSES}")
        witnesses = _checksums(database, spread + latest)
    if tracked.is_short:
        _path(database).unlink(missing_ok=True)
        return
    manifest, arrays = tracked.history.saved()
    facts = {
        "made": np.array([FORMAT, tracked.revision]),
        "witnesses": _as_table(witnesses),
        "positions": _as_table(tracked.positions),
    }
    with published(_path(database)) as draft, draft.open("wb") as file:
        SavedModel(manifest, {**arrays, **facts}).write(file)


def _load(database: Database) -> TrackedHistory | None:
    try:
        with _path(database).open("rb") as file:
            saved = SavedModel.read(file)
        if revision := _revision_of(database, saved.arrays):
            positions = dict(saved.arrays["positions"].tolist())
            return TrackedHistory(History.from_saved(saved), revision, positions, revision)
    except FileNotFoundError:
        pass
    except Exception as error:  # zipfile and NumPy have errors of their own
        log.warning("The saved history cannot be read (%s), and is remade.", type(error).__name__)
    return None


def _is_clean(database: Database) -> bool:
    try:
        with _path(database).open("rb") as file:
            revision = _revision_of(database, np.lib.npyio.NpzFile(file))
    except Exception:  # as above
        return False
    return bool(revision) and last_removal(database) <= revision


def _revision_of(database: Database, arrays: Mapping[str, Any]) -> int:
    """What the file had got to, or 0 if it is not of this database's past.

    The counter cannot tell, if the database was made anew or an old copy was put back. So some
    posts bear witness: each must be as it was, or have been retired since.
    """
    format_, revision = map(int, arrays["made"])
    then = dict(arrays["witnesses"].tolist())
    with database.reading():
        if format_ != FORMAT or revision > current_revision(database).latest:
            return 0
        now = _checksums(database, list(then))
        sql = f"SELECT key FROM retired WHERE key {LISTED} AND +revision > ?"
        now |= {key: then[key] for key in database.column(sql, [as_list(then), revision])}
    return revision if now == then else 0


def _checksums(database: Database, keys: list[int]) -> dict[int, int]:
    sql = f"SELECT key, id, author, thread_id, created_at FROM posts WHERE key {LISTED}"
    rows = database.execute(sql, [as_list(keys)])
    return {row[0]: zlib.crc32(repr(row[1:]).encode()) for row in rows}


def _as_table(pairs: dict[int, int]) -> Ints:
    return np.array(list(pairs.items()), np.int64).reshape(-1, 2)
