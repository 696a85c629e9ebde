"""Reads what a post gains after it has arrived: its vector, and being accepted as the answer."""

from sqlite3 import Row

import numpy as np

from peerwell.arrays import Floats
from peerwell.recommend.history.columns import History
from peerwell.recommend.history.meanings import THREADS_KEPT, Meanings
from peerwell.store.database import DAY, Database
from peerwell.store.preferences import load_settings

_POSTS_CONSIDERED = 100_000  # as far back as the earliest case in a replay looks
_ACCEPTED = "FROM posts WHERE accepted AND created_at >= ?"
_LAST_VECTOR = "SELECT coalesce(max(serial), 0) FROM vectors"
_NEW_OPENINGS = """vectors v NOT INDEXED CROSS JOIN posts p ON p.key = v.key
    CROSS JOIN threads t ON t.id = p.thread_id AND t.opening_key = v.key"""
_LATEST_OPENINGS = f"""(SELECT id, opening_key FROM threads ORDER BY created_at DESC
    LIMIT {THREADS_KEPT}) t CROSS JOIN vectors v ON v.key = t.opening_key"""


def read_late_facts(database: Database, history: History) -> None:
    """Call it in the transaction that brought the history up to date, before it is shared."""
    _read_vectors(database, history)
    _read_accepted(database, history)


def has_late_facts(database: Database, history: History) -> bool:
    """Whether the store has any that the history lacks."""
    new_vectors = database.value(_LAST_VECTOR) != history.meanings.serial
    return new_vectors or _accepted_digest(database, history) != history.accepted_digest


def _accepted_since(history: History) -> float:
    return float(history.posts.day[-_POSTS_CONSIDERED:][0]) * DAY - 1 if len(history) else 0.0


def _accepted_digest(database: Database, history: History) -> tuple[float, ...]:
    sql = f"SELECT count(*), total(position) {_ACCEPTED}"
    return tuple(database.execute(sql, [_accepted_since(history)]).fetchone())


def _read_accepted(database: Database, history: History) -> None:
    if (digest := _accepted_digest(database, history)) != history.accepted_digest:
        posts, since = history.posts, _accepted_since(history)
        positions = database.column(f"SELECT position {_ACCEPTED}", [since])
        start = int(np.searchsorted(posts.day, since / DAY))
        history.accepted = start + np.flatnonzero(np.isin(posts.position[start:], positions))
        history.accepted_digest = digest


def _read_vectors(database: Database, history: History) -> None:
    """Only those that are stored: nothing here waits for the encoder."""
    serial = database.value(_LAST_VECTOR)
    if serial == history.meanings.serial:
        return
    model = load_settings(database).embedding_model
    if model != history.meanings.model:
        history.meanings = Meanings(model, len(history.threads))
    meanings = history.meanings
    source = _NEW_OPENINGS if serial - meanings.serial < THREADS_KEPT else _LATEST_OPENINGS
    rows = database.execute(
        f"SELECT t.id, v.passages, v.data FROM {source} WHERE v.serial > ? AND +v.model = ?",
        [meanings.serial, model],
    ).fetchall()
    threads = np.array([history.threads.find(thread) for thread, _, _ in rows], np.int64)
    history.meanings = meanings.extended(threads, _summed(rows), serial)


def _summed(rows: list[Row]) -> Floats:
    """For each thread, the sum of its passages' vectors."""
    if not rows:
        return np.zeros((0, 0), np.float32)
    passages = np.array([row["passages"] for row in rows])
    data = np.frombuffer(b"".join(row["data"] for row in rows), "<f2")
    vectors = data.reshape(passages.sum(), -1).astype(np.float32)
    starts = np.cumsum(passages) - passages
    sums: Floats = vectors[starts]
    for passage in range(1, passages.max()):
        sums[passages > passage] += vectors[starts[passages > passage] + passage]
    return sums
