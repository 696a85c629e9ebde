"""The files of an export, be it a folder, an archive, or one file that may be compressed.

Nothing is unpacked under its own name, so an archive's paths and links can reach nothing.
"""

import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeAlias

from xopen import xopen

from peerwell.errors import InputError
from peerwell.files import Location
from peerwell.frames import Frame, is_frame
from peerwell.records import Progress, no_progress
from peerwell.sources import limits

Stream: TypeAlias = "io.BufferedReader[Any]"
Opener = Callable[[], AbstractContextManager[IO[bytes]]]

_BUFFER = 1 << 16
_COMPRESSIONS = {b"\x1f\x8b": "gz", b"BZh": "bz2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zst"}
_DAMAGE = (EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True, eq=False)
class InMemory:
    """A frame, which stands where a table's path would. It is never written to disk."""

    frame: Frame
    name: str = "the frame"

    def __str__(self) -> str:
        return self.name


Source = Path | InMemory


def source_of(table: Location | Frame | InMemory) -> Source:
    """What a public call was given to read."""
    if isinstance(table, InMemory):
        return table
    if isinstance(table, str | os.PathLike):
        return Path(table).expanduser()
    if not is_frame(table):
        raise InputError(f"Give a path, or a pandas or polars frame, not {type(table).__name__}.")
    return InMemory(table)


@contextmanager
def reading(name: str | Source) -> Iterator[None]:
    """Put a file's name before whatever goes wrong while it is read."""
    try:
        yield
    except InputError as error:
        raise InputError(" ".join(f"{name}: {error}".splitlines())) from None
    except _DAMAGE as error:
        raise InputError(f"{name}: {damaged(error)}") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None


def damaged(cause: BaseException) -> InputError:
    detail = str(cause).partition("\n")[0][:120]
    return InputError(f"it is damaged or cut short ({detail}); download or save it again")


def base_name(name: str) -> str:
    """A file's name in lower case, without its folders or the suffix of its compression."""
    path = PurePosixPath(name.lower())
    return path.stem if path.suffix[1:] in _COMPRESSIONS.values() else path.name


class Export:
    """Walks the files at a path as streams of unpacked bytes, as often as a reader needs."""

    def __init__(self, source: Source, progress: Progress = no_progress) -> None:
        self.frame = source.frame if isinstance(source, InMemory) else None
        self.path = Path(source.name) if isinstance(source, InMemory) else source
        self._progress = progress

    @cached_property
    def names(self) -> list[str]:
        return [name for name, _ in self._members("Looking through the export")]

    def walk(self, step: str, wanted: Callable[[str], bool] = bool) -> Iterator[tuple[str, Stream]]:
        """Each wanted file's name and bytes. A stream closes when the next is asked for."""
        unpacked = _Meter(partial(limits.check_expansion, self._size))
        for name, opener in self._members(step, wanted):
            if wanted(name):
                with opener() as packed, _decompressed(packed, unpacked) as stream:
                    yield name, stream

    @cached_property
    def _size(self) -> int:
        return sum(file.stat().st_size for file in self._on_disk.values())

    @cached_property
    def _on_disk(self) -> dict[str, Path]:
        if not self.path.is_dir():
            return {self.path.name: self.path}
        files = {file.relative_to(self.path).as_posix(): file for file in self.path.rglob("*")}
        return {
            name: files[name]
            for name in sorted(files)
            if _is_content(name) and files[name].is_file()
        }

    def _members(
        self, step: str, wanted: Callable[[str], bool] = bool
    ) -> Iterator[tuple[str, Opener]]:
        if self.frame is not None:
            return
        if self.path.is_dir():
            files = {name: file for name, file in self._on_disk.items() if wanted(name)}
            read = self._meter(step, sum(file.stat().st_size for file in files.values()))
            for name, path in files.items():
                yield name, partial(_metered, partial(io.FileIO, path), read)
            return
        if self.path.is_fifo():
            raise InputError("it is a pipe, which cannot be read twice; save it as a file first")
        with self.path.open("rb") as file:
            start = file.peek(6)
            if start.startswith(b"PK\x03\x04") and not _is_workbook(file):
                members = self._zip_members(file, step, wanted)
            elif start.startswith(b"7z\xbc\xaf\x27\x1c"):
                from peerwell.sources.files.seven_zip import seven_zip_members

                members = seven_zip_members(file, self._size, wanted, partial(self._progress, step))
            else:
                yield from self._tar_or_file(step)
                return
            yield from (member for member in members if _is_content(member[0]))

    def _zip_members(
        self, file: IO[bytes], step: str, wanted: Callable[[str], bool]
    ) -> Iterator[tuple[str, Opener]]:
        with open_zip(file) as archive:
            items = [i for i in archive.infolist() if not i.is_dir() and wanted(i.filename)]
            total = sum(item.file_size for item in items)
            limits.check_expansion(self._size, total)
            read = self._meter(step, total)
            for item in items:
                yield item.filename, partial(_metered, partial(open_zipped, archive, item), read)

    def _tar_or_file(self, step: str) -> Iterator[tuple[str, Opener]]:
        opener = partial(_metered, partial(io.FileIO, self.path), self._meter(step, self._size))
        unpacked = _Meter(partial(limits.check_expansion, self._size))
        with opener() as packed, _decompressed(packed, unpacked) as stream:
            if stream.peek(262)[257:262] != b"ustar":
                yield self.path.name, lambda: stream
                return
            with tarfile.open(fileobj=stream, mode="r|") as archive:
                for item in archive:
                    if item.isfile() and _is_content(item.name):
                        yield item.name, partial(archive.extractfile, item)  # type: ignore[misc]
            # A compressed stream's checksum comes after the archive's last file.
            while stream.read(_BUFFER):
                pass

    def _meter(self, step: str, total: int) -> "_Meter":
        return _Meter(lambda done: self._progress(step, done, total))


class _Meter:
    """Counts the bytes that pass through any number of streams."""

    def __init__(self, listener: Callable[[int], None]) -> None:
        self._listener = listener
        self._count = 0

    def add(self, count: int) -> None:
        self._count += count
        self._listener(self._count)


class _MeteredStream(io.RawIOBase):
    def __init__(self, stream: IO[bytes], meter: _Meter) -> None:
        self._stream = stream
        self._meter = meter

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._stream.readinto(buffer)  # type: ignore[attr-defined]
        except InputError:
            raise
        except Exception as error:  # each decompressor has an error class of its own
            raise damaged(error) from None
        self._meter.add(count)
        return count


@contextmanager
def _metered(opener: Opener, meter: _Meter) -> Iterator[Stream]:
    with opener() as stream, io.BufferedReader(_MeteredStream(stream, meter), _BUFFER) as metered:
        yield metered


def _decompressed(packed: Any, meter: _Meter) -> AbstractContextManager[Stream]:
    # By content and not by name: browsers unpack downloads and keep the suffix.
    start = packed.peek(6)
    for magic, compression in _COMPRESSIONS.items():
        if start.startswith(magic):
            unpack: Any = partial(xopen, packed, "rb", threads=0, format=compression)
            return _metered(unpack, meter)
    return _metered(lambda: packed, meter)


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except (NotImplementedError, ValueError) as error:  # a garbled version or name
        raise damaged(error) from None


def open_zipped(archive: zipfile.ZipFile, item: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(item)
    except (RuntimeError, ValueError):
        raise InputError(
            "it has a password or an unusual compression; unpack it and import what it holds"
        ) from None


def _is_workbook(file: IO[bytes]) -> bool:
    with open_zip(file) as archive:
        found = "xl/workbook.xml" in archive.namelist()
    file.seek(0)
    return found


def _is_content(name: str) -> bool:
    """False for what macOS, Office and git leave beside a user's files."""
    parts = PurePosixPath(name).parts
    return not any(part != ".." and part.startswith((".", "__MACOSX", "~$")) for part in parts)
