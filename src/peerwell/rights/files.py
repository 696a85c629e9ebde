"""Files that only their owner can read, and that appear whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from peerwell.errors import InputError
from peerwell.files import published


@contextmanager
def private_file(path: Path, replace: bool = False) -> Iterator[Path]:
    """Yields a draft to write, alone in a folder that goes afterwards."""
    try:
        if path.exists() and not replace:
            raise InputError(f"{path} exists already. Give the name of a new file.")
        with published(path) as draft:
            draft.touch(mode=0o600)
            yield draft
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
