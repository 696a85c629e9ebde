"""The files of the search index, and the record by which damage to any of them is noticed."""

import os
import shutil
import zlib
from pathlib import Path

import msgspec

from peerwell.files import published

INDEX_FOLDER = "index"
_STATE, _SEGMENTS = "state.json", "meta.json"
_BLOCK = 1 << 20


class State(msgspec.Struct, frozen=True):
    analyser: int = 0  # the way of making terms
    revision: int = 0
    built: int = 0  # the revision of the last whole build: words removed since are still on disk
    checksums: dict[str, int] = {}


class _Segment(msgspec.Struct):
    segment_id: str


class _Segments(msgspec.Struct):
    segments: list[_Segment]


class IndexFiles:
    def __init__(self, workspace: Path) -> None:
        self.folder = workspace / INDEX_FOLDER
        self._known: dict[str, tuple[tuple[int, int, int], int]] = {}  # stamps and checksums

    def state(self) -> State:
        """A record that cannot be read is an empty one."""
        try:
            return msgspec.json.decode((self.folder / _STATE).read_bytes(), type=State)
        except (OSError, ValueError, msgspec.MsgspecError):
            return State()

    def are_whole(self, state: State) -> bool:
        found = map(self._checksum, state.checksums)
        return bool(state.checksums) and list(found) == list(state.checksums.values())

    def are_safe_to_read(self, state: State) -> bool:
        """An open file may be deleted or replaced. One that is cut short ends the process."""
        mapped = state.checksums.items() - {(_SEGMENTS, state.checksums.get(_SEGMENTS))}
        return all(self._checksum(name) in (checksum, None) for name, checksum in mapped)

    def record(self, analyser: int, revision: int, built: int) -> State:
        """After a commit. Files that tantivy has lost track of go, with the words in them."""
        listed = msgspec.json.decode((self.folder / _SEGMENTS).read_bytes(), type=_Segments)
        in_use = {segment.segment_id.replace("-", "") for segment in listed.segments}
        names = [_SEGMENTS]
        for path in self.folder.glob("[!.]*"):
            if path.name.partition(".")[0] in in_use:
                names.append(path.name)
            elif path.name not in (_STATE, _SEGMENTS) and path.is_file():
                path.unlink()
        self._known = {name: known for name in names if (known := self._known.get(name))}
        state = State(analyser, revision, built, {n: self._checksum(n) or 0 for n in names})
        with published(self.folder / _STATE) as draft:
            draft.write_bytes(msgspec.json.encode(state))
        return state

    def clear(self) -> None:
        if self.folder.is_dir():
            for path in self.folder.iterdir():  # the folder itself may be a link to another disk
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        else:
            self.folder.unlink(missing_ok=True)
            self.folder.mkdir()

    def _checksum(self, name: str) -> int | None:
        """Every search asks, so a file is read again only when its size or time has changed."""
        path = f"{self.folder}/{name}"
        try:
            status = os.stat(path)  # noqa: PTH116
            stamp = (status.st_ino, status.st_size, status.st_ctime_ns)
            known, checksum = self._known.get(name, (None, 0))
            if known != stamp or name == _SEGMENTS:
                checksum = 0
                with Path(path).open("rb") as file:
                    while block := file.read(_BLOCK):
                        checksum = zlib.crc32(block, checksum)
                self._known[name] = stamp, checksum
        except OSError:
            return None
        return checksum
