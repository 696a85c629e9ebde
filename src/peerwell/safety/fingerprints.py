"""What tells a screen from its earlier versions. It loads no model, since every start asks."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from peerwell.files import digest
from peerwell.flag_kinds import SHIPPED
from peerwell.safety.choices import choices
from peerwell.store.database import Database

DATA_FOLDER = Path(__file__).parent / "data"
JOINS = DATA_FOLDER / "joins.json"
_STANDARD_THRESHOLD = 0.5


@cache
def of_judge(name: str) -> str:
    """The joins are fitted last, so they change with any other weight."""
    return digest(name.encode() + JOINS.read_bytes())


def of_screen(described: Sequence[object]) -> str:
    return digest(json.dumps(described).encode())


def if_as_shipped(database: Database) -> dict[str, str] | None:
    """The active screens' fingerprints, by kind. None if the community has added or changed one."""
    if choices(database) or database.value("SELECT 1 FROM screens"):
        return None
    return {kind: of_screen([kind, _STANDARD_THRESHOLD, of_judge("quick")]) for kind in SHIPPED}
