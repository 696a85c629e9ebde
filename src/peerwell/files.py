"""Files that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def published(path: Path) -> Iterator[Path]:
    """Yields a draft, alone in a folder that goes afterwards, and then renames it to `path`."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix="peerwell-draft-") as folder:
        draft = Path(folder, "draft")
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
