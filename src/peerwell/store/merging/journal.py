"""Notes what an import changes, so that the last one can be undone."""

import json
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from peerwell.store.access import RESTRICTED_POSTS
from peerwell.store.database import DAY, Database
from peerwell.store.merging.staging import POST_COLUMNS
from peerwell.store.revisions import current_revision
from peerwell.store.vault import Vault

KEPT_DAYS = 7
_NAMED = ("members", "groups")
OWN_TABLES = ("last_import", "undo_posts", "undo_spared", "undo_rows")
FIELDS = ["position", *(it for it in POST_COLUMNS.split(", ") if it not in ("title", "text"))]


class Table(NamedTuple):
    """One that an import writes to, beside the posts."""

    name: str
    keys: tuple[str, ...]
    values: tuple[str, ...] = ()
    people: tuple[str, ...] = ()  # the columns by which an erasure has to find a row

    @property
    def columns(self) -> tuple[str, ...]:
        return self.keys + self.values


class Start(NamedTuple):
    file_name: str
    at: float
    key: int  # the last that was given out before the import, and likewise the flag
    flag: int


TABLES = (
    Table("import_choices", ("option", "item"), ("value",)),
    Table("withdrawn", ("kind", "id"), ("as_of",)),
    Table("missing_posts", ("post_id",), ("as_of",)),
    Table("row_aliases", ("alias",), ("stored_id",)),
    Table("orphaned_threads", ("thread_id",), ("group_ids", "opened_at", "opening_id")),
    Table("members", ("id",), ("name", "url", "suggestible"), ("id",)),
    Table("groups", ("id",), ("name", "url")),
    Table("sign_ups", ("member",), ("at",), ("member",)),
    Table("memberships", ("group_id", "member"), ("earliest", "latest"), ("member",)),
    Table("group_access", ("group_id",), ("restricted", "as_of")),
    Table("group_readers", ("group_id", "member"), (), ("member",)),
    Table("snapshot", ("rowid",), ("as_of",)),
    Table("snapshot_members", ("member",), ("suggestible",), ("member",)),
    Table("thread_reads", ("member", "thread_id"), (), ("member",)),
    Table("blocks", ("member", "other"), (), ("member", "other")),
)


def begin(database: Database, file_name: str) -> Start:
    """Within the import's transaction, before it changes anything."""
    first = current_revision(database).latest
    flags = database.value("SELECT seq FROM sqlite_sequence WHERE name = 'flags'") or 0
    for table in TABLES:
        columns = ", ".join(f"{name} AS c{n}" for n, name in enumerate(table.columns))
        database.execute(
            f"CREATE TEMP TABLE was_{table.name} AS SELECT {columns} FROM {table.name}"
        )
    database.execute("CREATE TEMP TABLE was_posts AS SELECT * FROM posts LIMIT 0")
    database.execute("CREATE INDEX temp.was_posts_by_id ON was_posts (id)")
    for event in "DELETE", "UPDATE":
        database.execute(
            f"""CREATE TEMP TRIGGER note_{event} BEFORE {event} ON posts WHEN old.key <= {first}
                    AND NOT EXISTS (SELECT 1 FROM was_posts WHERE id = old.id)
                BEGIN INSERT INTO was_posts SELECT * FROM posts WHERE key = old.key; END"""
        )
    return Start(file_name, time.time(), first, flags)


def finish(database: Database, start: Start, real_ids: Mapping[str, str], removed: int) -> None:
    """It becomes the last import, unless it changed nothing, as when a file is sent twice."""
    for event in "DELETE", "UPDATE":
        database.execute(f"DROP TRIGGER note_{event}")
    latest = current_revision(database).latest
    database.execute("SAVEPOINT earlier_import")
    clear(database)
    database.execute(
        "INSERT INTO last_import VALUES (1, ?, ?, ?, ?, ?, ?)",
        [start.file_name, start.at, start.key, latest, start.flag, removed],
    )
    database.execute_many(
        "INSERT OR REPLACE INTO undo_posts VALUES (?, ?, ?, ?, ?)", _changed(database, real_ids)
    )
    for table in TABLES:
        _note_rows(database, table)
    noted = database.value("SELECT 1 FROM undo_posts UNION ALL SELECT 1 FROM undo_rows")
    if noted or removed or latest != start.key:
        _forget_removed(database)
    else:
        database.execute("ROLLBACK TO earlier_import")
    database.execute("RELEASE earlier_import")
    for name in "posts", *(table.name for table in TABLES):
        database.execute(f"DROP TABLE was_{name}")


def _forget_removed(database: Database) -> None:
    """Nothing is kept of the posts that it removed."""
    # What says that a removed post must stay out is never taken back.
    database.execute(
        """DELETE FROM undo_rows WHERE source = 'withdrawn' AND later IS NOT NULL
           AND (json_extract(later, '$[0]'), json_extract(later, '$[1]')) IN (
               WITH gone AS (SELECT * FROM was_posts WHERE id NOT IN (SELECT id FROM posts))
               SELECT 'post', id FROM gone UNION SELECT 'thread', thread_id FROM gone)"""
    )
    # Nor are the names of members and groups that went, or that were made anonymous.
    database.execute(
        f"""DELETE FROM undo_rows WHERE source IN {_NAMED} AND (earlier IS NULL
               OR later IS NULL OR json_extract(later, '$[1]') GLOB 'anon[0-9]*')"""
    )


def note_removed(database: Database, count: int) -> None:
    """For the posts that it lacked, once they are known to have been deleted."""
    database.execute("UPDATE last_import SET removed = removed + ?", [count])


def spare_incoming(database: Database) -> None:
    """Within any other merge: the forum's word on a post outlasts an undo."""
    if database.value("SELECT 1 FROM last_import"):
        database.execute("DELETE FROM undo_posts WHERE id IN (SELECT id FROM incoming)")
        database.execute("INSERT OR IGNORE INTO undo_spared SELECT id FROM incoming")


def drop_wordings(database: Database, only_restricted: bool = False) -> None:
    """These posts keep their present words. An erasure drops all: any may quote the member."""
    rows = "FROM undo_posts u WHERE words IS NOT NULL"
    if not database.value(f"SELECT 1 {rows}"):
        return
    if only_restricted:
        rows += f" AND (SELECT key FROM posts WHERE id = u.id) IN {RESTRICTED_POSTS}"
    database.execute(f"INSERT OR IGNORE INTO undo_spared SELECT id {rows}")
    database.execute(f"DELETE FROM undo_posts WHERE id IN (SELECT id {rows})")


def expire(database: Database) -> None:
    old = "SELECT 1 FROM last_import WHERE at < ?", [time.time() - KEPT_DAYS * DAY]
    if database.value(*old):
        with database.writing():
            if database.value(*old):
                clear(database)
        database.flush_log()


def clear(database: Database) -> None:
    for table in OWN_TABLES:
        database.execute(f"DELETE FROM {table}")


def _changed(database: Database, real_ids: Mapping[str, str]) -> Iterator[tuple[object, ...]]:
    cipher = None
    for old in database.execute("SELECT * FROM was_posts"):
        id_ = real_ids.get(old["id"], old["id"])
        new = database.execute("SELECT * FROM posts WHERE id = ?", [id_]).fetchone()
        if new is None or tuple(new) == tuple(old) or (new["recipient"] and not old["recipient"]):
            continue
        cipher, sealed = cipher or Vault(database).cipher(create=True), None
        if (words := [old["title"], old["text"]]) != [new["title"], new["text"]]:
            sealed = cipher.seal(json.dumps(words))
        author = new["author"] and old["author"]  # a post that has lost its author stays so
        fields = {name: old[name] for name in FIELDS} | {"author": author}
        yield id_, author, old["recipient"], cipher.seal(json.dumps(fields)), sealed


def _note_rows(database: Database, table: Table) -> None:
    now = f"SELECT {', '.join(table.columns)} FROM {table.name}"
    was = f"SELECT * FROM was_{table.name}"
    later = f"{now} EXCEPT {was}"
    if table.name in _NAMED:  # of which `finish` would drop the new ones again
        later = f"{now} WHERE id IN (SELECT c0 FROM was_{table.name}) EXCEPT {was}"
    for side, rows in ("earlier", f"{was} EXCEPT {now}"), ("later", later):
        database.execute_many(
            f"""INSERT INTO undo_rows (source, row_key, {side}, member, other)
                VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET {side} = excluded.{side}""",
            (_noted(table, tuple(row)) for row in database.execute(rows)),
        )


def _noted(table: Table, row: tuple[object, ...]) -> tuple[object, ...]:
    people = [*(row[table.columns.index(name)] for name in table.people), "", ""]
    return table.name, json.dumps(row[: len(table.keys)]), json.dumps(row), *people[:2]
