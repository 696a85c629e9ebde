"""The fitted models that a workspace keeps on disk."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from filelock import FileLock

from peerwell.errors import WorkspaceError
from peerwell.files import clear_drafts, published

if TYPE_CHECKING:
    from peerwell.arrays import SavedModel

log = logging.getLogger(__name__)

MODELS_FOLDER = "models"
HISTORY_FOLDER = "history"  # apart from the models, which a backup holds

Model = TypeVar("Model")


def read_model(content: bytes, build: Callable[["SavedModel"], Model]) -> Model | None:
    """None if the bytes are damaged, or are not what `build` expects."""
    from peerwell.arrays import SavedModel  # NumPy is slow to import

    try:
        return build(SavedModel.from_bytes(content))
    except Exception as error:  # zipfile, NumPy and each builder have errors of their own
        log.warning("A saved model cannot be read (%s), and is not used.", type(error).__name__)
        return None


class ModelFile(Generic[Model]):
    """A cache, published by rename: a reader in any process sees the old model or the new one."""

    def __init__(self, workspace: Path, name: str, build: Callable[["SavedModel"], Model]) -> None:
        self.path = workspace / MODELS_FOLDER / f"{name}.npz"
        self._workspace = workspace
        self._build = build
        self._loaded: tuple[tuple[int, ...], Model | None] | None = None

    def save(self, saved: "SavedModel") -> None:
        try:
            self.path.parent.mkdir(exist_ok=True)
            with _lock(self._workspace), published(self.path) as draft, draft.open("wb") as file:
                saved.write(file)
        except OSError as error:
            raise WorkspaceError(
                f"Cannot save a model in {self.path.parent}: {error.strerror}. The old one is kept."
            ) from error

    def load(self) -> Model | None:
        """The latest model, read again only if it has changed. None if missing or damaged."""
        try:
            status = self.path.stat()
            version, loaded = (status.st_ino, status.st_mtime_ns, status.st_size), self._loaded
            if loaded is None or loaded[0] != version:
                loaded = self._loaded = version, read_model(self.path.read_bytes(), self._build)
        except OSError:
            return None
        return loaded[1]


def clear_model_drafts(workspace: Path) -> None:
    """A fit that was killed as it saved can leave members' words in its draft."""
    with _lock(workspace):
        clear_drafts(workspace / MODELS_FOLDER)


def _lock(workspace: Path) -> FileLock:
    return FileLock(workspace / "models.lock")
