"""The screens in force in a workspace: the shipped ones, and those that it has saved."""

import re
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from peerwell.errors import InputError, NotFoundError, WorkspaceError
from peerwell.safety.screens import KINDS, Screen, shipped_screens
from peerwell.store.database import Database
from peerwell.store.model_files import MODELS_FOLDER, ModelFile, SavedModel

FORMAT = 3  # raise it when a saved screen's fields, or the meaning of its weights, change
_PREFIX = "screen-"
_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_REMOVED = SavedModel({"removed": True}, {})  # stands in for a shipped screen that is not wanted


def active_screens(database: Database) -> dict[str, Screen]:
    """By kind. Cheap to call: a file is read again only when it has changed."""
    saved = {kind: _file(database.folder, kind).load() for kind in saved_kinds(database)}
    return {kind: each for kind, each in (shipped_screens() | saved).items() if each}


def saved_kinds(database: Database) -> list[str]:
    paths = (database.folder / MODELS_FOLDER).glob(f"{_PREFIX}*.npz")
    return sorted(path.stem.removeprefix(_PREFIX) for path in paths)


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
    _file(database.folder, screen.kind).save(SavedModel(manifest, arrays))


def remove_screen(database: Database, kind: str) -> None:
    if kind == "crisis":
        raise InputError("The crisis screen cannot be removed. Train it if it flags too much.")
    if kind in KINDS:
        _file(database.folder, kind).save(_REMOVED)
    elif kind in saved_kinds(database):
        _file(database.folder, kind).path.unlink()
    else:
        raise no_such_screen(kind)


def no_such_screen(kind: str) -> NotFoundError:
    return NotFoundError(f"There is no screen {kind[:60]!r}. See `peerwell screens list`.")


@lru_cache(maxsize=64)
def _file(workspace: Path, kind: str) -> ModelFile[Screen | None]:
    return ModelFile(workspace, _PREFIX + kind, partial(_build, kind))


def _build(kind: str, saved: SavedModel) -> Screen | None:
    if saved.manifest == _REMOVED.manifest:
        return None
    manifest = dict(saved.manifest)
    if manifest.pop("format", None) != FORMAT:
        raise WorkspaceError(
            f"The screen {kind} was saved by a version of Peerwell with another format. Delete "
            f"{MODELS_FOLDER}/{_PREFIX}{kind}.npz in the workspace, then make it again with "
            "`peerwell screens add` or `train`. Moderators' decisions are kept."
        )
    taught_by = frozenset(manifest.pop("taught_by"))
    return replace(Screen.from_saved(SavedModel(manifest, saved.arrays)), taught_by=taught_by)
