"""Everything that can be searched, posts and documents alike, and its vectors."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peerwell.records import FORUM
from peerwell.store.database import Database, as_list

_HAS_WORDS = "(title != '' OR text != '')"
_TEXTS = f"""(SELECT key, '{FORUM}' AS collection, title, text FROM posts WHERE {_HAS_WORDS}
    UNION ALL SELECT key, collection, title, text FROM documents WHERE {_HAS_WORDS})"""


class Text(NamedTuple):
    key: int
    collection: str
    title: str
    text: str


class StoredVectors(NamedTuple):
    serial: int
    key: int
    collection: str
    vectors: NDArray[np.float16]  # a row for each passage


def texts_after(database: Database, revision: int) -> Iterator[Text]:
    return map(Text._make, database.execute(f"SELECT * FROM {_TEXTS} WHERE key > ?", [revision]))


def texts_by_key(database: Database, keys: Iterable[int]) -> list[Text]:
    rows = database.execute(
        f"SELECT * FROM {_TEXTS} WHERE key IN (SELECT value FROM json_each(?))", [as_list(keys)]
    )
    return [Text(*row) for row in rows]


def keys_within(
    database: Database, groups: list[str] | None, start: float | None, end: float | None
) -> list[int]:
    """Texts in some groups and a span of time. No document is in a group, or undated in a span."""
    span = "BETWEEN coalesce(:start, -1e18) AND coalesce(:end, 1e18)"
    sql = f"""SELECT key FROM posts WHERE created_at {span}
              UNION ALL SELECT key FROM documents WHERE published_at {span}"""
    if groups is not None:
        sql = f"""SELECT post_key FROM post_groups
                  WHERE group_id IN (SELECT value FROM json_each(:groups)) AND created_at {span}"""
    return database.column(sql, {"groups": as_list(groups or []), "start": start, "end": end})


def groups_called(database: Database, name: str) -> list[str]:
    sql = "SELECT id FROM groups WHERE id = :name OR name = :name COLLATE NOCASE"
    return database.column(sql, {"name": name})


def groups_with_posts(database: Database) -> list[str]:
    return database.column(
        "SELECT id FROM groups WHERE EXISTS (SELECT 1 FROM post_groups WHERE group_id = groups.id)"
    )


def count_texts(database: Database) -> int:
    """Those with words are all, less the few without, which have an index of their own."""
    return int(
        database.value(
            f"""SELECT (SELECT count(*) FROM posts)
                + (SELECT count(*) FROM documents WHERE {_HAS_WORDS})
                - (SELECT count(*) FROM posts WHERE title = '' AND text = '')"""
        )
    )


def count_vectors(database: Database, model: str) -> int:
    return int(database.value("SELECT count(*) FROM vectors WHERE model = ?", [model]))


def keys_without_vectors(database: Database, model: str) -> list[int]:
    """In order of use to a searcher: opening posts, documents, then replies; newest first."""
    lacking = f"{_HAS_WORDS} AND key NOT IN (SELECT key FROM vectors WHERE model = :model)"
    return database.column(
        f"""SELECT key, iif(key IN (SELECT opening_key FROM threads), 0, 2) AS turn, created_at
            FROM posts WHERE {lacking}
            UNION ALL SELECT key, 1, key FROM documents WHERE {lacking}
            ORDER BY turn, created_at DESC""",
        {"model": model},
    )


def save_vectors(database: Database, model: str, vectors: dict[int, NDArray[np.float32]]) -> None:
    """A text that was removed while its vectors were being made does not get them."""
    with database.writing():
        database.execute_many(
            """INSERT OR REPLACE INTO vectors (key, model, passages, data) SELECT ?1, ?2, ?3, ?4
               WHERE NOT EXISTS (SELECT 1 FROM retired WHERE key = ?1)""",
            (
                (key, model, len(rows), rows.astype("<f2").tobytes())
                for key, rows in vectors.items()
            ),
        )


def vectors_after(database: Database, model: str, serial: int) -> Iterator[StoredVectors]:
    rows = database.execute(
        """SELECT serial, key, coalesce(collection, ?), passages, data
           FROM vectors LEFT JOIN documents USING (key)
           WHERE serial > ? AND model = ? ORDER BY serial""",
        [FORUM, serial, model],
    )
    for number, key, collection, passages, data in rows:
        yield StoredVectors(
            number, key, collection, np.frombuffer(data, "<f2").reshape(passages, -1)
        )
