"""How far the forum's database has been read, and what is stored of it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec

from peerwell.forums import saved
from peerwell.forums.sql.live.client import BLOCK
from peerwell.store.database import LISTED, Database, as_list

UNREAD, DOUBTED = "", "?"  # in place of a digest
THREADS, POSTS, MEMBERS = "threads", "posts", "members"  # the kinds of digest


class Reached(msgspec.Struct):
    """Saved after each step, so that a kill costs only that step."""

    started_at: float
    history_until: int  # the forum's last post at that time
    last_post: int
    boards: list[int] = []  # those that came in at the last look
    filled: list[str] = []  # the tables that had rows then
    sweeps: dict[str, int] = {}  # the block at which each goes on


class Stored(NamedTuple):
    thread_id: str
    parent_id: str
    author: str
    created_at: float
    group_ids: str
    accepted: bool
    title: str
    text: str


def load_reached(database: Database) -> Reached | None:
    position = saved.load_position(database)
    return None if position is None else msgspec.json.decode(position, type=Reached)


def save_reached(database: Database, reached: Reached) -> None:
    with database.writing():
        saved.save_position(database, msgspec.json.encode(reached).decode())


def forget(database: Database) -> None:
    for table in "sql_digests", "sql_waiting":
        database.write(f"DELETE FROM {table}")


def digests(database: Database, kind: str, blocks: range) -> dict[int, str]:
    sql = "SELECT block, digest FROM sql_digests WHERE kind = ? AND block >= ? AND block < ?"
    return dict(database.execute(sql, [kind, blocks.start, blocks.stop]).fetchall())


def save_digests(database: Database, kind: str, found: Mapping[int, str | None]) -> None:
    """None stands for a block that has no rows."""
    with database.writing():
        for block, digest in found.items():
            database.execute("DELETE FROM sql_digests WHERE kind = ? AND block = ?", [kind, block])
            if digest is not None:
                database.execute("INSERT INTO sql_digests VALUES (?, ?, ?)", [kind, block, digest])


def doubt_digests(database: Database, kind: str, ids: Iterable[int | str]) -> None:
    """These changed after they were summed up. If they change back, the sum cannot show it."""
    database.execute_many(
        f"""INSERT INTO sql_digests VALUES (?1, ?2, ?3)
            ON CONFLICT DO UPDATE SET digest = ?3 WHERE digest != '{UNREAD}'""",
        ((kind, block, DOUBTED) for block in {it // BLOCK for it in _numbers(map(str, ids))}),
    )


def unread_blocks(database: Database, kind: str) -> list[int]:
    sql = "SELECT block FROM sql_digests WHERE kind = ? AND digest = ? ORDER BY block DESC"
    return database.column(sql, [kind, UNREAD])


def stored_thread_blocks(database: Database) -> list[int]:
    return database.column(f"SELECT DISTINCT CAST(id AS INTEGER) / {BLOCK} FROM threads")


def waiting(database: Database, most: int) -> list[int]:
    return database.column("SELECT post FROM sql_waiting ORDER BY post DESC LIMIT ?", [most])


def note_waiting(database: Database, seen: Iterable[int], still: Iterable[int]) -> set[int]:
    """Returns those of the posts seen that were waiting until now."""
    sql = f"DELETE FROM sql_waiting WHERE post {LISTED} RETURNING post"
    before = set(database.column(sql, [as_list(seen)]))
    database.execute_many("INSERT OR IGNORE INTO sql_waiting VALUES (?)", ((it,) for it in still))
    return before


def stored_posts(database: Database, ids: Iterable[int], links: str) -> dict[int, Stored]:
    """`links` is how this forum's links start. Posts that came from elsewhere are left alone."""
    sql = f"""SELECT id, {", ".join(Stored._fields)} FROM posts
              WHERE id {LISTED} AND (url = '' OR instr(url, ?) = 1)"""
    return {int(id_): Stored(*row) for id_, *row in database.execute(sql, [_ids(ids), links])}


def posts_in(database: Database, threads: Iterable[int]) -> list[int]:
    ids = database.column(f"SELECT id FROM posts WHERE thread_id {LISTED}", [_ids(threads)])
    return _numbers(ids)


def stored_among(database: Database, table: str, ids: Iterable[int]) -> set[int]:
    sql = f"SELECT id FROM {table} WHERE id {LISTED}"
    return set(_numbers(database.column(sql, [_ids(ids)])))


def newest_ids(database: Database, column: str, most: int) -> list[int]:
    """The `id` or `thread_id` of the latest posts."""
    sql = f"SELECT {column} FROM posts ORDER BY created_at DESC LIMIT ?"
    return _numbers(database.column(sql, [most]))


def witnesses(database: Database, most: int) -> dict[str, tuple[float, str]]:
    """The times and links of the oldest and the newest posts, by id."""
    sql = "SELECT id, created_at, url FROM posts ORDER BY created_at {} LIMIT ?"
    ends = (database.execute(sql.format(order), [most]).fetchall() for order in ("ASC", "DESC"))
    return {id_: (at, url) for rows in ends for id_, at, url in rows}


def stored_boards(database: Database, links: str) -> list[int]:
    sql = "SELECT id FROM groups WHERE instr(url, ?) = 1"
    return _numbers(database.column(sql, [links]))


def threads_of(database: Database, board: int) -> list[str]:
    sql = """SELECT DISTINCT thread_id FROM post_groups CROSS JOIN posts ON key = post_key
             WHERE group_id = ?"""
    return database.column(sql, [str(board)])


def reinstate(database: Database, kind: str, ids: Iterable[str]) -> None:
    """The forum shows these in public now, which outweighs any earlier withdrawal."""
    database.execute(f"DELETE FROM withdrawn WHERE kind = ? AND id {LISTED}", [kind, as_list(ids)])


def mark_live(database: Database, after_key: int, posts: Iterable[int]) -> None:
    sql = f"""INSERT OR IGNORE INTO live_posts (key)
              SELECT key FROM posts WHERE id {LISTED} AND +key > ?"""
    database.execute(sql, [_ids(posts), after_key])


def blocked_by_or_blocking(database: Database, members: Iterable[int]) -> set[int]:
    sql = f"SELECT other FROM blocks WHERE member {LISTED}"
    return set(_numbers(database.column(sql, [_ids(members)])))


def forget_blocks(database: Database, members: Iterable[int]) -> None:
    listed = _ids(members)
    database.execute(f"DELETE FROM blocks WHERE member {LISTED} OR other {LISTED}", [listed] * 2)


def _ids(numbers: Iterable[int]) -> str:
    return as_list(map(str, numbers))


def _numbers(ids: Iterable[str]) -> list[int]:
    return [int(it) for it in ids if it.isdecimal()]
