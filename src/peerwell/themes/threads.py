"""Reads the threads that themes are made of. Only those that any member may see are read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.gate import Gate

READ_CHARACTERS = 600  # of an opening post, for phrases
_OPENINGS = """threads t CROSS JOIN vectors v ON v.key = t.opening_key AND +v.model = :model"""


class Opening(NamedTuple):
    """A thread, by its first post."""

    key: int
    thread: str
    title: str
    member: str  # each thread with no author counts as another member's
    at: float
    answered: bool


@dataclass(frozen=True)
class Threads:
    """Rows in order of time."""

    keys: Ints
    positions: Ints  # which, unlike keys, outlast an edit
    members: Ints
    times: Floats
    vectors: Floats  # of unit length


def unit(vectors: Floats, out: Floats | None = None) -> Floats:
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    scaled: Floats = np.divide(vectors, np.maximum(lengths, 1e-9), out=out)
    return scaled


def spread(rows: Ints, most: int) -> Ints:
    """An even sample."""
    return rows[:: -(-len(rows) // most) or 1]


def shown(database: Database, keys: Iterable[int]) -> dict[int, Opening]:
    """Through the gate. A key whose post has been edited or removed since is left out."""
    rows = database.execute(
        f"""SELECT o.key, t.id, t.title, iif(t.author = '', '#' || o.key, t.author), t.created_at,
                t.first_reply_at IS NOT NULL
            FROM posts o CROSS JOIN threads t ON t.id = o.thread_id AND t.opening_key = o.key
            WHERE o.key {LISTED}""",
        [as_list(keys)],
    )
    openings = [Opening._make(row) for row in rows]
    allowed = Gate(database).threads(opening.thread for opening in openings)
    return {opening.key: opening for opening in openings if opening.thread in allowed}


def read_threads(database: Database, model: str, start: float, end: float) -> Threads:
    """Those with vectors that began from `start` to `end`."""
    with database.reading():
        keys = database.column(
            f"SELECT v.key FROM {_OPENINGS} WHERE t.created_at BETWEEN :start AND :end",
            {"model": model, "start": start, "end": end},
        )
        openings = sorted(shown(database, keys).values(), key=lambda it: (it.at, it.key))
        rows = {opening.key: row for row, opening in enumerate(openings)}
        positions, vectors = np.zeros(len(rows), np.int64), np.zeros((0, 1), np.float32)
        sql = f"""SELECT key, position, passages, data FROM vectors CROSS JOIN posts USING (key)
                  WHERE key {LISTED}"""
        for key, position, passages, data in database.execute(sql, [as_list(rows)]):
            parts = np.frombuffer(data, "<f2").reshape(passages, -1)
            if not len(vectors):
                vectors = np.zeros((len(rows), parts.shape[1]), np.float32)
            vectors[rows[key]] = parts[0] if passages == 1 else parts.sum(0, dtype=np.float32)
            positions[rows[key]] = position
    members = np.unique([opening.member for opening in openings], return_inverse=True)[1]
    times = np.array([opening.at for opening in openings])
    vectors = unit(vectors, out=vectors)
    return Threads(np.array(list(rows), np.int64), positions, members, times, vectors)


def count_threads(database: Database, model: str) -> tuple[int, int, int]:
    """How many threads have words, how many have vectors, and a number that changes with them."""
    sql = f"SELECT count(*), coalesce(sum(v.key), 0) FROM {_OPENINGS}"
    embedded, stamp = database.execute(sql, {"model": model}).fetchone()
    return database.value("SELECT count(*) FROM threads WHERE title != ''"), embedded, stamp


def wordings(database: Database, keys: Iterable[int]) -> dict[int, str]:
    """Each post's title, and on the next line the start of its text."""
    sql = f"""SELECT key, title || char(10) || substr(text, 1, {READ_CHARACTERS}) FROM posts
              WHERE key {LISTED}"""
    return dict(database.execute(sql, [as_list(keys)]).fetchall())


def member_names(database: Database) -> list[str]:
    return database.column("SELECT name FROM members UNION SELECT id FROM members")
