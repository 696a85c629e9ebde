"""A table does not say who may read a board, so a new one that sounds private waits for a word."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from peerwell.imports.plans import READMIT
from peerwell.records import Board, Post, Record
from peerwell.store.database import Database
from peerwell.text.names import folded

_SOUNDS_PRIVATE = re.compile(
    r"\b(?:staff|private|mods?|moderat\w+|admins?|administrat\w+|trustees?|committee"
    r"|internal(?! medicine)|confidential|hidden|safeguarding)\b|members?.only",
    re.IGNORECASE,
)


class Doubted(Exception):
    """Ends a reading before anything is kept. Its `args` are the boards."""


def sounds_private(board: Board) -> bool:
    return board.public is None and bool(_SOUNDS_PRIVATE.search(board.name.replace("_", " ")))


class Doubts:
    """It trusts the boards that the workspace has already, and those that the user names."""

    def __init__(self, database: Database, given: Mapping[str, Any]) -> None:
        known = database.column("SELECT id FROM groups UNION SELECT name FROM groups")
        named = [*given.get(READMIT, ()), *given.get("include_groups", ())]
        self._trusted, self._trusts_all = set(map(folded, known + named)), given.get("all_groups")

    def among(self, boards: Iterable[Board]) -> list[str]:
        doubted = (it.id for it in boards if it.taken and sounds_private(it))
        return [] if self._trusts_all else [it for it in doubted if folded(it) not in self._trusted]

    def watch(self, records: Iterable[Record]) -> Iterator[Record]:
        met: set[str] = set()
        for record in records:
            if isinstance(record, Post):
                met.update(record.groups)
            yield record
        if doubted := self.among(Board(name, name, taken=True) for name in sorted(met)):
            raise Doubted(*doubted)


def leaving_out(options: Mapping[str, Any], boards: Iterable[str]) -> dict[str, Any]:
    return {**options, "exclude_groups": (*options.get("exclude_groups", ()), *boards)}
