"""A workspace's screens: the shipped ones, and those that it has saved or been taught."""

import hashlib
import io
import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from peerwell.arrays import SavedModel
from peerwell.errors import InputError, NotFoundError
from peerwell.flag_kinds import URGENT
from peerwell.safety.choices import Choice, choice_of, choices, choose
from peerwell.safety.harms import KINDS, quick_judge
from peerwell.safety.screens import Screen, shipped_screens
from peerwell.safety.taught import lessons
from peerwell.safety.taught.learnt import Taught, drop_weights
from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.model_files import MODELS_FOLDER, read_model

FORMAT = 3  # to change a saved screen's fields, or what its weights mean, convert the saved ones
_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_REMOVED = SavedModel({"removed": True}, {})  # how older workspaces hold a shipped one off


class _Saved(NamedTuple):
    screen: Screen | None  # None: removed


_READ: WeakKeyDictionary[Database, dict[str, _Saved | None]] = WeakKeyDictionary()  # by checksum


def active_screens(database: Database) -> dict[str, Screen]:
    """By kind, those that are on."""
    idle = {kind for kind, choice in choices(database).items() if choice.state != "on"}
    idle.update(_removed(database))
    return {kind: each for kind, each in all_screens(database).items() if kind not in idle}


def all_screens(database: Database) -> dict[str, Screen]:
    """By kind, on or not. A damaged screen gives way to the shipped one, or else is left out."""
    saved = {kind: each.screen for kind, each in _saved(database).items() if each and each.screen}
    found = shipped_screens() | saved
    for kind, choice in choices(database).items():
        if choice.taught:
            found[kind] = replace(found.get(kind) or Screen(kind), taught=Taught(database, kind))
        if kind in found:
            found[kind] = replace(found[kind], sensitivity=choice.sensitivity)
    return found


def saved_kinds(database: Database) -> list[str]:
    return [kind for kind, each in _saved(database).items() if each and each.screen]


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
    manifest, arrays = screen.to_saved()
    manifest |= {"format": FORMAT, "taught_by": sorted(screen.taught_by)}
    _store(database, screen.kind, _as_bytes(SavedModel(manifest, arrays)))


def switch(database: Database, kind: str, on: bool) -> None:
    """A screen that is off keeps all that it knows."""
    if kind in URGENT and not on:
        raise InputError(
            f"The {kind} screen cannot be switched off. Lower its sensitivity instead."
        )
    with database.writing():
        if kind in _removed(database):
            _delete(database, kind)
        choose(database, kind, choice_of(database, kind)._replace(state="on" if on else "off"))


def remove_screen(database: Database, kind: str) -> None:
    if kind in URGENT:
        raise InputError(f"The {kind} screen cannot be removed. Train it if it flags too much.")
    with database.writing():
        if not (_delete(database, kind) or kind in KINDS or kind in choices(database)):
            raise no_such_screen(kind)
        lessons.forget(database, kind)
        choose(database, kind, Choice(state="off" if kind in KINDS else "on"))
    drop_weights(database, kind)


def reset_screen(database: Database, kind: str) -> None:
    if kind not in KINDS:
        raise InputError(f"Only a shipped screen can be reset: {', '.join(KINDS)}.")
    with database.writing():
        _delete(database, kind)
        choose(database, kind, Choice())


def no_such_screen(kind: str) -> NotFoundError:
    return NotFoundError(f"There is no screen {kind[:60]!r}. It may have been removed.")


def _removed(database: Database) -> list[str]:
    return [kind for kind, each in _saved(database).items() if each and not each.screen]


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
