"""Which theme is which from one fit to the next, and what staff chose for each."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from peerwell.arrays import Ints
from peerwell.errors import InputError, NotFoundError
from peerwell.store.database import LISTED, Database, as_list

LONGEST_NAME = 80
_ANCHORS = 200
_SAME_THEME = 0.4  # the share of threads in common, of the larger


class Known(NamedTuple):
    id: int
    name: str  # the one that staff gave, or ''
    hidden: bool
    current: bool
    anchors: Ints  # a sample of its threads, as their opening posts' positions
    size: int
    newest: int  # the last position that its fit read


def known_themes(database: Database) -> dict[int, Known]:
    rows = database.execute("SELECT id, name, hidden, current, anchors, size, newest FROM themes")
    return {
        id_: Known(id_, name, bool(hidden), bool(current), np.array(json.loads(anchors)), *rest)
        for id_, name, hidden, current, anchors, *rest in rows
    }


def likeness(known: Known, positions: Ints) -> float:
    """Threads that came after the earlier fit count neither way."""
    common = np.isin(known.anchors, positions).mean() * known.size
    return float(common / max(known.size, np.sum(positions <= known.newest)))


def recognise(known: Sequence[Known], themes: Sequence[Ints]) -> dict[int, Known]:
    """For each theme's number, the known one that it is, if any."""
    pairs = [(likeness(old, new), n, old) for n, new in enumerate(themes) for old in known]
    matched: dict[int, Known] = {}
    alike = [pair for pair in pairs if pair[0] >= _SAME_THEME]
    for _, number, old in sorted(alike, key=lambda pair: (pair[2].current, -pair[0])):
        if number not in matched and all(old.id != taken.id for taken in matched.values()):
            matched[number] = old
    return matched


def identify(database: Database, themes: Sequence[Ints], newest: int) -> list[int]:
    """Give each theme its id. One that was renamed or hidden is remembered, should it return."""
    rng, ids = np.random.default_rng(0), []
    with database.writing():
        matched = recognise(list(known_themes(database).values()), themes)
        for number, positions in enumerate(themes):
            anchors = as_list(rng.permutation(positions)[:_ANCHORS].tolist())
            ids += database.column(
                """INSERT INTO themes (id, anchors, size, newest) VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT DO UPDATE SET anchors = ?2, size = ?3, newest = ?4 RETURNING id""",
                [
                    matched[number].id if number in matched else None,
                    anchors,
                    len(positions),
                    newest,
                ],
            )
        database.execute(f"UPDATE themes SET current = id {LISTED}", [as_list(ids)])
        database.execute("DELETE FROM themes WHERE NOT (current OR hidden OR name != '')")
    return ids


def rename(database: Database, theme: int, name: str) -> None:
    name = " ".join(name.split())
    if len(name) > LONGEST_NAME or not name.isprintable():
        raise InputError(f"A theme's name is plain text of up to {LONGEST_NAME} characters.")
    _choose(database, theme, "name", name)


def hide(database: Database, theme: int, hidden: bool) -> None:
    _choose(database, theme, "hidden", hidden)


def _choose(database: Database, theme: int, column: str, value: str | bool) -> None:
    with database.writing():
        if theme not in known_themes(database):
            raise NotFoundError(f"There is no theme {theme}. The themes may have been found again.")
        database.execute(f"UPDATE themes SET {column} = ? WHERE id = ?", [value, theme])
