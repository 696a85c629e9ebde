"""The files of a .7z archive, which cannot be read as a stream."""

import io
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

import py7zr
from py7zr.io import Py7zIO, WriterFactory

from peerwell.errors import InputError
from peerwell.sources import limits


def seven_zip_members(
    file: IO[bytes],
    size: int,
    wanted: Callable[[str], bool],
    progress: Callable[[int, int], None],
) -> Iterator[tuple[str, Callable[[], IO[bytes]]]]:
    """The wanted files. Opening the first unpacks them all into one nameless temporary file."""
    with _attempt(partial(py7zr.SevenZipFile, file)) as archive, tempfile.TemporaryFile() as spool:
        limits.check_expansion(size, sum(item.uncompressed for item in archive.list()))
        items = [item for item in archive.list() if item.is_file and wanted(item.filename)]
        names = [item.filename for item in items]
        total = sum(item.uncompressed for item in items)
        unpacked = _Spool(spool, lambda done: progress(done, total))

        def open_member(name: str) -> IO[bytes]:
            if not unpacked.parts:
                _attempt(partial(archive.extract, targets=names, factory=unpacked))
            if name not in unpacked.parts:
                raise InputError(f"the path {name!r} is unusual; unpack the archive yourself")
            return io.BufferedReader(unpacked.parts[name])

        for name in names:
            yield name, partial(open_member, name)


def _attempt(action: Callable[[], Any]) -> Any:
    try:
        return action()
    except py7zr.PasswordRequired:
        raise InputError("it has a password; unpack it and import what it holds") from None
    except Exception as error:  # py7zr passes on whatever its decoders raise
        raise InputError(f"it cannot be unpacked ({error!r:.120}); download it again") from None


class _Part(io.RawIOBase):
    """One file's stretch of the spool: py7zr writes it, then a reader reads it."""

    def __init__(self, spool: IO[bytes], progress: Callable[[int], None]) -> None:
        self._spool = spool
        self._progress = progress
        self._position = self.end = spool.seek(0, io.SEEK_END)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._spool.seek(self._position)
        data = self._spool.read(min(len(buffer), self.end - self._position))
        buffer[: len(data)] = data
        self._position += len(data)
        self._progress(self._position)
        return len(data)


class _Spool(WriterFactory):
    def __init__(self, spool: IO[bytes], progress: Callable[[int], None]) -> None:
        self._spool = spool
        self._progress = progress
        self.parts: dict[str, _Part] = {}

    def create(self, filename: str) -> Py7zIO:
        part = self.parts[filename] = _Part(self._spool, self._progress)
        return _PartWriter(self._spool, part)


class _PartWriter(py7zr.io.NullIO):
    """py7zr writes one file after another when it is given an open archive."""

    def __init__(self, spool: IO[bytes], part: _Part) -> None:
        self._spool = spool
        self._part = part

    def write(self, data: bytes | bytearray) -> int:
        self._part.end += len(data)
        return self._spool.write(data)
