"""Reads what a post gains after it has arrived: its vector, and being accepted as the answer."""

import numpy as np

from peerwell.recommend.history.columns import History
from peerwell.recommend.history.meanings import THREADS_KEPT, Meanings
from peerwell.store.database import DAY, Database
from peerwell.store.preferences import load_settings

_POSTS_CONSIDERED = 100_000  # as far back as the earliest case in a replay looks
_ACCEPTED = "FROM posts WHERE accepted AND created_at >= ?"
_NEW_OPENINGS = """vectors v NOT INDEXED CROSS JOIN posts p ON p.key = v.key
    CROSS JOIN threads t ON t.id = p.thread_id AND t.opening_key = v.key"""
_LATEST_OPENINGS = f"""(SELECT id, opening_key FROM threads ORDER BY created_at DESC
    LIMIT {THREADS_KEPT}) t CROSS JOIN vectors v ON v.key = t.opening_key"""


def read_late_facts(database: Database, history: History) -> None:
    """Call it in the transaction that brought the history up to date."""
    _read_vectors(database, history)
    _read_accepted(database, history)


def _read_accepted(database: Database, history: History) -> None:
    if not len(history):
        return
    posts = history.posts
    since = [float(posts.day[-_POSTS_CONSIDERED:][0]) * DAY - 1]
    digest = tuple(
        database.execute(f"SELECT count(*), total(position) {_ACCEPTED}", since).fetchone()
    )
    if digest != history.accepted_digest:
        positions = database.column(f"SELECT position {_ACCEPTED}", since)
        history.accepted = np.flatnonzero(np.isin(posts.position, positions))
        history.accepted_digest = digest


def _read_vectors(database: Database, history: History) -> None:
    """Only those that are stored: nothing here waits for the encoder."""
    serial = database.value("SELECT coalesce(max(serial), 0) FROM vectors")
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
    )
    for thread, passages, data in rows:
        vectors = np.frombuffer(data, "<f2").reshape(passages, -1)
        meanings.put(history.threads.find(thread), vectors.sum(axis=0, dtype=np.float32))
    meanings.serial = serial
