"""The screens in force in a workspace: the shipped ones, and those that it has saved."""

import hashlib
import io
import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from peerwell.arrays import SavedModel
from peerwell.errors import InputError, NotFoundError
from peerwell.safety.harms import KINDS, quick_judge
from peerwell.safety.screens import Screen, shipped_screens
from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.model_files import MODELS_FOLDER, read_model

FORMAT = 3  # to change a saved screen's fields, or what its weights mean, convert the saved ones
_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_REMOVED = SavedModel({"removed": True}, {})  # stands in for a shipped screen that is not wanted


class _Saved(NamedTuple):
    screen: Screen | None  # None: removed


_READ: WeakKeyDictionary[Database, dict[str, _Saved | None]] = WeakKeyDictionary()  # by checksum


def active_screens(database: Database) -> dict[str, Screen]:
    """By kind. A damaged screen gives way to the shipped one, or else is left out."""
    saved = {kind: each.screen for kind, each in _saved(database).items() if each}
    return {kind: each for kind, each in (shipped_screens() | saved).items() if each}


def saved_kinds(database: Database) -> list[str]:
    return database.column("SELECT kind FROM screens ORDER BY kind")


def damaged_kinds(database: Database) -> list[str]:
    return [kind for kind, each in _saved(database).items() if each is None]


def adopt_files(database: Database) -> None:
    """Move in the screens that older workspaces and backups keep as files.

    A file never replaces a sound screen. A damaged one is taken as it is, so that it is reported.
    """
    for path in sorted((database.folder / MODELS_FOLDER).glob("screen-*.npz")):
        kind = path.stem.removeprefix("screen-")
        if not _NAME.fullmatch(kind):
            continue
        with suppress(OSError):  # as when another process has just done it
            with database.writing():
                if _saved(database).get(kind) is None:
                    _store(database, kind, path.read_bytes())
            path.unlink()


def check_name(kind: str) -> None:
    if not _NAME.fullmatch(kind):
        raise InputError(
            f"{kind[:60]!r} will not do as a screen's name. Use up to 40 small letters, digits "
            "and underscores, starting with a letter, as in misinformation."
        )


def save_screen(database: Database, screen: Screen) -> None:
    check_name(screen.kind)
    manifest, arrays = screen.to_saved()
    manifest |= {"format": FORMAT, "taught_by": sorted(screen.taught_by)}
    _store(database, screen.kind, _as_bytes(SavedModel(manifest, arrays)))


def remove_screen(database: Database, kind: str) -> None:
    if kind in ("crisis", "emergency"):
        raise InputError(f"The {kind} screen cannot be removed. Train it if it flags too much.")
    if kind in KINDS:
        _store(database, kind, _as_bytes(_REMOVED))
    elif not _delete(database, kind):
        raise no_such_screen(kind)


def reset_screen(database: Database, kind: str) -> None:
    if kind not in KINDS:
        raise InputError(f"Only a shipped screen can be reset: {', '.join(KINDS)}.")
    _delete(database, kind)


def no_such_screen(kind: str) -> NotFoundError:
    return NotFoundError(f"There is no screen {kind[:60]!r}. See `peerwell screens list`.")


def _as_bytes(saved: SavedModel) -> bytes:
    saved.write(file := io.BytesIO())
    return file.getvalue()


def _store(database: Database, kind: str, content: bytes) -> None:
    with database.writing():
        row = [kind, hashlib.sha256(content).hexdigest(), content]
        database.execute("INSERT OR REPLACE INTO screens VALUES (?, ?, ?)", row)


def _delete(database: Database, kind: str) -> bool:
    with database.writing():
        return bool(database.execute("DELETE FROM screens WHERE kind = ?", [kind]).rowcount)


def _saved(database: Database) -> dict[str, _Saved | None]:
    """None for one that is damaged. Cheap to call: each is read again only when it has changed."""
    known = _READ.get(database, {}) | {"": None}  # no checksum: its file has not been found
    rows = database.execute(
        f"SELECT kind, checksum, iif(checksum {LISTED}, NULL, content) FROM screens ORDER BY kind",
        [as_list(known)],
    ).fetchall()
    read = _READ[database] = {
        checksum: known[checksum] if content is None else read_model(content, _build)
        for _, checksum, content in rows
    }
    return {kind: read[checksum] for kind, checksum, _ in rows}


def _build(saved: SavedModel) -> _Saved:
    if saved.manifest == _REMOVED.manifest:
        return _Saved(None)
    if saved.manifest.pop("format") != FORMAT:
        raise ValueError("another format")
    taught_by = frozenset(saved.manifest.pop("taught_by"))
    screen = replace(Screen.from_saved(saved), taught_by=taught_by)
    ungated = replace(screen, words=screen.words and replace(screen.words, gated=False))
    ungated.scores(["A trial"], quick_judge())  # so that it cannot fail beside the others
    return _Saved(screen)
