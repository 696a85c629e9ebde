"""The files of an export that are of one kind, going by how they start."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from peerwell.sources.files.archives import Export, Stream, base_name


class FileKind(NamedTuple):
    suffixes: tuple[str, ...]
    start: re.Pattern[bytes]  # is sought in the first bytes

    def is_in(self, export: Export) -> bool:
        if not any(map(self._may_be, export.names)):  # which saves unpacking an archive again
            return False
        return any(self.files(export, "Looking through the export"))

    def files(self, export: Export, step: str) -> Iterator[tuple[str, Stream]]:
        for name, stream in export.walk(step, self._may_be):
            if self.start.search(stream.peek()[:8192]):
                yield name, stream

    def _may_be(self, name: str) -> bool:
        return PurePosixPath(base_name(name)).suffix in self.suffixes
