"""Everything that can be searched, posts and documents alike, and its vectors."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peerwell.records import FORUM
from peerwell.store.database import HAS_WORDS, LISTED, Database, Parameters, as_list
from peerwell.store.revisions import current_revision

_TEXTS = f"""(SELECT key, '{FORUM}' AS collection, title, text FROM posts WHERE {HAS_WORDS}
    UNION ALL SELECT key, collection, title, text FROM documents WHERE {HAS_WORDS})"""
_RECENT_KEYS = 10_000


class Text(NamedTuple):
    key: int
    collection: str
    title: str
    text: str


def texts_after(database: Database, revision: int) -> Iterator[Text]:
    return map(Text._make, database.execute(f"SELECT * FROM {_TEXTS} WHERE key > ?", [revision]))


def texts_by_key(database: Database, keys: Iterable[int]) -> list[Text]:
    rows = database.execute(f"SELECT * FROM {_TEXTS} WHERE key {LISTED}", [as_list(keys)])
    return [Text(*row) for row in rows]


def groups_called(database: Database, name: str) -> list[str]:
    sql = "SELECT id FROM groups WHERE id = :name OR name = :name COLLATE NOCASE"
    return database.column(sql, {"name": name})


def count_texts(database: Database) -> int:
    """Those with words are all, less the few without, which have an index of their own."""
    return int(
        database.value(
            f"""SELECT (SELECT count(*) FROM posts)
                + (SELECT count(*) FROM documents WHERE {HAS_WORDS})
                - (SELECT count(*) FROM posts WHERE title = '' AND text = '')"""
        )
    )


def count_vectors(database: Database, model: str) -> int:
    """All, less the few of other models: SQLite counts a whole table much faster than a part."""
    sql = """SELECT (SELECT count(*) FROM vectors)
             - (SELECT count(*) FROM vectors WHERE model < ?1 OR model > ?1)"""
    return int(database.value(sql, [model]))


def keys_without_vectors(database: Database, model: str) -> list[int]:
    """In order of use to a searcher: opening posts, documents, then replies; newest first."""
    lacking = f"""key > :after AND {HAS_WORDS}
        AND NOT EXISTS (SELECT 1 FROM vectors v WHERE v.key = t.key AND +model = :model)"""
    sql = f"""SELECT key, iif(key = (SELECT opening_key FROM threads WHERE id = t.thread_id), 0, 2)
                  AS turn, created_at FROM posts t WHERE {lacking}
              UNION ALL SELECT key, 1, key FROM documents t WHERE {lacking}
              ORDER BY turn, created_at DESC"""
    with database.reading():
        # Every live post asks, and mostly the newest are all that lack them.
        after = current_revision(database).latest - _RECENT_KEYS
        keys = database.column(sql, {"model": model, "after": after})
        if after <= 0 or len(keys) == count_texts(database) - count_vectors(database, model):
            return keys
        return database.column(sql, {"model": model, "after": 0})


def save_vectors(database: Database, model: str, vectors: dict[int, NDArray[np.float32]]) -> None:
    """A text that was removed while its vectors were being made does not get them."""
    with database.writing():
        # A REPLACE would not set off the trigger that drops their signs.
        database.execute(f"DELETE FROM vectors WHERE key {LISTED}", [as_list(vectors)])
        database.execute_many(
            """INSERT INTO vectors (key, model, passages, data) SELECT ?1, ?2, ?3, ?4
               WHERE NOT EXISTS (SELECT 1 FROM retired WHERE key = ?1)""",
            (
                (key, model, len(rows), rows.astype("<f2").tobytes())
                for key, rows in vectors.items()
            ),
        )


def vectors_of(
    database: Database, model: str, keys: Iterable[int]
) -> tuple[NDArray[np.int64], NDArray[np.float16]]:
    """The key of each passage of some texts, and the passages' vectors end to end."""
    sql = f"SELECT key, passages, data FROM vectors WHERE key {LISTED} AND +model = ?"
    return stored_vectors(database, sql, [as_list(keys), model])


def stored_vectors(
    database: Database, sql: str, parameters: Parameters
) -> tuple[NDArray[np.int64], NDArray[np.float16]]:
    """As `vectors_of`, for a query that selects key, passages and data."""
    rows = database.execute(sql, parameters).fetchall()
    keys, passages, data = zip(*rows, strict=True) if rows else ((), (), ())
    owners = np.repeat(np.array(keys, np.int64), np.array(passages, np.int64))
    return owners, np.frombuffer(b"".join(data), "<f2")
