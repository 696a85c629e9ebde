"""Everything that can be searched, posts and documents alike, and its vectors."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from peerwell.records import FORUM
from peerwell.store.database import HAS_WORDS, LISTED, Database, as_list

_TEXTS = f"""(SELECT key, '{FORUM}' AS collection, title, text FROM posts WHERE {HAS_WORDS}
    UNION ALL SELECT key, collection, title, text FROM documents WHERE {HAS_WORDS})"""
_SPAN = "BETWEEN coalesce(:start, -1e18) AND coalesce(:end, 1e18)"
_IN_GROUPS = "group_id IN (SELECT value FROM json_each(:groups))"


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
    rows = database.execute(f"SELECT * FROM {_TEXTS} WHERE key {LISTED}", [as_list(keys)])
    return [Text(*row) for row in rows]


class Within(NamedTuple):
    """Some groups and a span of time. No document is in a group, or undated in a span."""

    groups: list[str] | None
    start: float | None
    end: float | None


def keys_within(database: Database, within: Within, limit: int = -1) -> list[int]:
    sql = f"""SELECT key FROM posts WHERE created_at {_SPAN}
              UNION ALL SELECT key FROM documents WHERE published_at {_SPAN}"""
    if within.groups is not None:
        sql = f"SELECT post_key AS key FROM post_groups WHERE {_IN_GROUPS} AND created_at {_SPAN}"
    return _keys(database, f"{sql} LIMIT :limit", within, limit=limit)


def those_within(database: Database, within: Within, keys: Iterable[int]) -> list[int]:
    given = "SELECT value AS key FROM json_each(:keys) j CROSS JOIN"
    sql = f"""{given} posts p INDEXED BY post_times_by_key ON p.key = value
              WHERE +created_at {_SPAN}
              UNION ALL {given} documents d ON d.key = value WHERE +published_at {_SPAN}"""
    if within.groups is not None:
        sql = f"""{given} post_groups ON post_key = value
                  WHERE +{_IN_GROUPS} AND +created_at {_SPAN}"""
    return _keys(database, sql, within, keys=as_list(sorted(keys)))


def _keys(database: Database, sql: str, within: Within, **more: object) -> list[int]:
    """As one JSON list, which spares a row object for every key."""
    values = within._asdict() | {"groups": as_list(within.groups or [])} | more
    written = database.value(f"SELECT json_group_array(key) FROM ({sql})", values)
    return msgspec.json.decode(written, type=list[int])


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
    lacking = f"{HAS_WORDS} AND key NOT IN (SELECT key FROM vectors WHERE model = :model)"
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


def vectors_of(
    database: Database, model: str, keys: Iterable[int]
) -> tuple[NDArray[np.int64], NDArray[np.float16]]:
    """The key of each passage of some texts, and the passages' vectors end to end."""
    rows = database.execute(
        f"""SELECT key, passages, data FROM vectors
           WHERE key {LISTED} AND +model = ?""",
        [as_list(keys), model],
    ).fetchall()
    owners = np.array([key for key, passages, _ in rows for _ in range(passages)], np.int64)
    return owners, np.frombuffer(b"".join(row["data"] for row in rows), "<f2")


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
