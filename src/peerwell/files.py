"""Files that appear whole or not at all."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xxhash import xxh3_64_hexdigest

DRAFT = ".peerwell-draft-"
_KEPT_SECONDS = 7 * 86_400  # another version may be running beside this one

Location = str | os.PathLike[str]


def located(path: Location) -> Path:
    """In full, with ~ for the home folder as in a shell."""
    return Path(path).expanduser().resolve()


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


def cached(name: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gives, by way of the user's cache folder. It must hold no one's words.

    The name is KIND-RECIPE, where the recipe stands for all that the content is made from.
    """
    with suppress(OSError, RuntimeError):  # not there yet, or this user has no home
        with _cache_file(name).open("rb", buffering=0) as file:  # a buffer would copy it all again
            check, content = file.read(len(_check_line(b""))), file.read()
        if check == _check_line(content):
            return content
    content = make()
    with suppress(OSError, RuntimeError):  # with nowhere to write, each process makes its own
        path = _cache_file(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with published(path) as draft:
            draft.write_bytes(_check_line(content) + content)
        for other in path.parent.glob(f"{name.partition('-')[0]}-*"):
            if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                other.unlink()
    return content


def is_cached(name: str) -> bool:
    with suppress(OSError, RuntimeError):
        return _cache_file(name).is_file()
    return False


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _check_line(content: bytes) -> bytes:
    return f"{xxh3_64_hexdigest(content)}\n".encode()  # SHA-256 would double a model's loading


def _cache_file(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "peerwell", name)
