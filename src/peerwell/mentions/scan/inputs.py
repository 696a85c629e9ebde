"""What each input is, and its lines in blocks."""

import io
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from peerwell.errors import InputError
from peerwell.exhibits import digest
from peerwell.frames import Frame, frame_rows, is_frame
from peerwell.sources import limits
from peerwell.sources.files.archives import Export, InMemory, reading, source_of
from peerwell.sources.social import sniff

EXPORT = "export"  # whatever only `read_export` can read, such as a table of posts
SNIFFED_BYTES = 1 << 20
_BLOCK = 1 << 20  # small enough to stay in the processor's cache

Files = str | Path | Iterable[str | Path] | Frame


@dataclass(frozen=True)
class Input:
    path: Path
    format: str
    size: int
    modified: int
    seekable: bool = False
    memory: InMemory | None = None  # a frame, which `path` only names

    def described(self) -> dict[str, object]:
        """Without its folders, which may name the person who ran the scan."""
        return {
            "name": self.path.name,
            "format": self.format,
            "bytes": self.size,
            "modified_ns": self.modified,
        }


def find_inputs(paths: Files) -> list[Input]:
    """Each file once. A folder of nothing but line archives stands for its files."""
    given: Any = [paths] if is_frame(paths) or isinstance(paths, str | Path) else paths
    sources = list(map(source_of, given))
    found: dict[Path, Input] = {}
    for source in sources:
        if isinstance(source, InMemory):
            if len(sources) > 1:
                raise InputError("A frame is scanned alone. Join several into one, or save them.")
            return [_frame(source)]
        path = source.resolve()
        with reading(path):
            inputs = _in_folder(path) if path.is_dir() else [_file(path)]
        found |= {each.path: each for each in inputs}
    if not found:
        raise InputError("There is nothing to scan. Name at least one file.")
    return list(found.values())


def _frame(memory: InMemory) -> Input:
    """Its digest stands for a time of change, so that no other frame resumes its scan."""
    size = sum(len(str(cell)) for row in frame_rows(memory.frame) for cell in row.values() if cell)
    return Input(Path(memory.name), EXPORT, size, int(digest(memory.frame)[:12], 16), memory=memory)


def _in_folder(folder: Path) -> list[Input]:
    files = [_file(folder / name) for name in Export(folder).names]
    if files and all(file.format != EXPORT for file in files):
        return files
    newest = max((file.modified for file in files), default=0)
    return [Input(folder, EXPORT, sum(file.size for file in files), newest)]


def _file(path: Path) -> Input:
    status = path.stat()
    if not path.is_file():
        raise InputError("it is not a file; to scan a stream, pipe it in and give - as the file")
    with closing(Export(path).walk("Looking")) as members:  # type: ignore[type-var]
        name, stream = next(members, ("", io.BytesIO()))
        start = stream.read(SNIFFED_BYTES) if name == path.name else b""
    found = sniff(start)
    with path.open("rb") as file:
        plain = found is not None and file.read(len(start)) == start
    return Input(path, found.name if found else EXPORT, status.st_size, status.st_mtime_ns, plain)


class Lines:
    """Reads forward through a stream. A line belongs to the range of bytes in which it starts."""

    def __init__(self, stream: IO[bytes], seekable: bool = False) -> None:
        self._stream, self._seekable = stream, seekable
        self._position = 0
        self.ended = False

    def between(self, start: int, end: int) -> Iterator[bytes | None]:
        """Blocks of whole lines, and None for a line that is over the limit."""
        if self._position < start:
            yield from self._skip_to(start - 1)
            self._skip_line()
        while self._position < end and (block := self._read(min(_BLOCK, end - self._position))):
            if block.endswith(b"\n"):
                yield block
                continue
            rest = self._read_line()
            if len(rest) == limits.LINE_CHARACTERS and not rest.endswith(b"\n"):
                self._skip_line()
                yield block[: block.rfind(b"\n") + 1]
                yield None
            else:
                yield block + (rest if rest.endswith(b"\n") else rest + b"\n")

    def _skip_to(self, position: int) -> Iterator[bytes]:
        """Yields empty blocks on the way, so that Ctrl-C need not wait for a long skip."""
        if self._seekable:
            self._position = self._stream.seek(position)
        while self._position < position and self._read(min(_BLOCK, position - self._position)):
            yield b""

    def _skip_line(self) -> None:
        while (part := self._read_line()) and not part.endswith(b"\n"):
            pass

    def _read_line(self) -> bytes:
        return self._counted(self._stream.readline(limits.LINE_CHARACTERS))

    def _read(self, size: int) -> bytes:
        return self._counted(self._stream.read(size))

    def _counted(self, data: bytes) -> bytes:
        self._position += len(data)
        self.ended = not data
        return data


@contextmanager
def open_lines(source: Input) -> Iterator[Lines]:
    with reading(source.path.name):
        if source.seekable:
            with source.path.open("rb") as file:
                yield Lines(file, seekable=True)
        else:
            for _, stream in Export(source.path).walk("Scanning"):
                yield Lines(stream)
