"""The kinds of background job, and what each one's saved model was made from."""

from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from peerwell.store.database import Database
from peerwell.store.model_files import ModelFile

Kind = Literal[
    "import",
    "members",
    "library",
    "websites",
    "fit",
    "embed",
    "proof",
    "topics",
    "themes",
    "mentions",
    "sync",
    "tidy",
]

_WANTED = "wanted-"
MODELS: dict[Kind, str] = {"fit": "suggestions", "topics": "topics", "mentions": "mentions"}
RANKER_FORMAT = 2  # raise it when the ranker's features change, so that a saved one is refitted


class Fit(NamedTuple):
    revision: int  # of the content that it read
    saved_at: float
    options: dict[str, Any]


def last_removal(database: Database) -> int:
    """The last revision that deleted or reworded a text."""
    return int(database.value("SELECT coalesce(max(revision), 0) FROM retired"))


def last_fit(database: Database, kind: Kind) -> Fit | None:
    """What a job's saved model was made from. One damaged, erased or outmoded is overdue."""
    name = MODELS[kind]
    return _fit_in(database.folder, name) or _fit_in(database.folder, _WANTED + name)


def drop_model(database: Database, kind: Kind) -> None:
    """Its options are kept, so that the schedule makes it again."""
    if fit := _fit_in(database.folder, MODELS[kind]):
        marker = _manifest_of(database.folder, _WANTED + MODELS[kind])
        from peerwell.arrays import SavedModel

        marker.save(SavedModel({"options": fit.options}, {}))
    _manifest_of(database.folder, MODELS[kind]).path.unlink(missing_ok=True)


def _fit_in(folder: Path, name: str) -> Fit | None:
    file = _manifest_of(folder, name)
    try:
        manifest, saved_at = file.load(), file.path.stat().st_mtime
    except OSError:
        return None
    if manifest is None or (name == MODELS["fit"] and manifest.get("format") != RANKER_FORMAT):
        return Fit(0, 0.0, {})
    saved_at = 0.0 if name.startswith(_WANTED) else saved_at
    return Fit(manifest.get("revision", 0), saved_at, manifest.get("options", {}))


@lru_cache(2 * len(MODELS))
def _manifest_of(folder: Path, name: str) -> ModelFile[dict[str, Any]]:
    return ModelFile(folder, name, lambda saved: saved.manifest)
