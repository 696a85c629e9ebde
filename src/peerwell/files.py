"""Files that appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT = ".peerwell-draft-"

Location = str | os.PathLike[str]


@contextmanager
def published(path: Path) -> Iterator[Path]:
    """Yields a draft, alone in a folder that goes afterwards, and then renames it to `path`."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=DRAFT) as folder:
        draft = Path(folder, "draft")
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)


def clear_drafts(folder: Path) -> None:
    """Remove what a kill left in a folder. Hold the lock under which its files are published."""
    for draft in folder.glob(f"{DRAFT}*"):
        shutil.rmtree(draft)
