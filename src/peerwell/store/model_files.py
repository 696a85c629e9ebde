"""Fitted models on disk: arrays and a JSON manifest in one file, with no pickles."""

import io
import json
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from peerwell.errors import WorkspaceError
from peerwell.files import clear_drafts, published

MODELS_FOLDER = "models"
_MANIFEST = "manifest"

Model = TypeVar("Model")


class SavedModel(NamedTuple):
    manifest: dict[str, Any]
    arrays: Mapping[str, NDArray[Any]]


class ModelFile(Generic[Model]):
    """Published by rename, so a reader sees the old model or the new one, in any process."""

    def __init__(self, workspace: Path, name: str, build: Callable[[SavedModel], Model]) -> None:
        self.path = workspace / MODELS_FOLDER / f"{name}.npz"
        self._workspace = workspace
        self._build = build
        self._loaded: tuple[tuple[int, int], Model] | None = None

    def save(self, saved: SavedModel) -> None:
        manifest = np.frombuffer(json.dumps(saved.manifest).encode(), np.uint8)
        try:
            self.path.parent.mkdir(exist_ok=True)
            with _lock(self._workspace), published(self.path) as draft, draft.open("wb") as file:
                np.savez(file, allow_pickle=False, **{_MANIFEST: manifest, **saved.arrays})
        except OSError as error:
            raise WorkspaceError(
                f"Cannot save a model in {self.path.parent}: {error.strerror}. The old one is kept."
            ) from error

    def load(self) -> Model | None:
        """The latest model, read again only if it has changed. None if there is none."""
        try:
            status = self.path.stat()
            version, loaded = (status.st_ino, status.st_mtime_ns), self._loaded
            if loaded is None or loaded[0] != version:
                arrays = dict(np.load(io.BytesIO(self.path.read_bytes()), allow_pickle=False))
                manifest = json.loads(arrays.pop(_MANIFEST).tobytes())
                loaded = self._loaded = version, self._build(SavedModel(manifest, arrays))
        except FileNotFoundError:
            return None
        except (zipfile.BadZipFile, ValueError, EOFError) as error:
            raise WorkspaceError(f"{self.path} is damaged. Fit the model again.") from error
        return loaded[1]


def clear_model_drafts(workspace: Path) -> None:
    """A fit that was killed as it saved can leave members' words in its draft."""
    with _lock(workspace):
        clear_drafts(workspace / MODELS_FOLDER)


def _lock(workspace: Path) -> FileLock:
    return FileLock(workspace / "models.lock")
