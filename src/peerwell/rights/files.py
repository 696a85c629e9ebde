"""Files that only their owner can read, and that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from peerwell.errors import InputError


@contextmanager
def private_file(path: Path, replace: bool = False) -> Iterator[Path]:
    """Yields a draft to write, alone in a folder that goes afterwards."""
    try:
        if path.exists() and not replace:
            raise InputError(f"{path} exists already. Give the name of a new file.")
        with tempfile.TemporaryDirectory(dir=path.parent, prefix="peerwell-draft-") as folder:
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
