"""Keeps who may read a group, who has read a thread, and who has blocked whom."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from peerwell.records import GroupAccess, Snapshot
from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.merging.staging import Staged
from peerwell.store.revisions import mark_reshaped, reserve_keys

_RESTRICTED = "SELECT group_id FROM group_access WHERE restricted"
RESTRICTED_POSTS = f"(SELECT post_key FROM post_groups WHERE group_id IN ({_RESTRICTED}))"
"""SQL for the keys that stay out of whatever is made for everyone, such as topics' words."""


def closed_groups(database: Database, viewer: str | None) -> set[str]:
    """The groups that a member may not read. For None, every restricted group."""
    sql = f"""{_RESTRICTED} AND NOT EXISTS
        (SELECT 1 FROM group_readers WHERE group_id = group_access.group_id AND member = ?)"""
    return set(database.column(sql, [viewer]))


def restricted_homes(database: Database, thread: str) -> set[str]:
    """The restricted groups that a thread is in."""
    sql = f"""SELECT group_id FROM threads t JOIN post_groups ON post_key = t.opening_key
              WHERE t.id = ? AND group_id IN ({_RESTRICTED})"""
    return set(database.column(sql, [thread]))


@contextmanager
def noting_closures(database: Database) -> Iterator[None]:
    """Round a merge: note if an open group leaves or is restricted, or a thread moves into one."""
    open_groups = f"SELECT id FROM groups WHERE id NOT IN ({_RESTRICTED})"
    restricted = _is_restricted("opening_key")
    groups = set(database.column(open_groups))
    threads = database.column(
        f"""SELECT id FROM threads WHERE NOT {restricted}
            AND id IN (SELECT thread_id FROM incoming UNION ALL SELECT thread_id FROM left_out)"""
    )
    yield
    moved = f"SELECT 1 FROM threads WHERE id {LISTED} AND {restricted}"
    if groups.difference(database.column(open_groups)) or database.value(moved, [as_list(threads)]):
        reserve_keys(database, 1)
        database.execute("UPDATE revision SET closed = latest")


def last_closure(database: Database) -> int:
    """A model of an earlier revision may hold words that not every member may now read."""
    return int(database.value("SELECT closed FROM revision"))


def count_read(database: Database, member: str | None) -> int:
    return int(database.value("SELECT count(*) FROM thread_reads WHERE member = ?", [member]))


def count_blocked(database: Database, member: str | None) -> int:
    return int(database.value("SELECT count(*) FROM blocks WHERE member = ?", [member]))


def is_superseded(database: Database, snapshot: Snapshot | None) -> bool:
    """Whether a later whole copy has been imported, which leaves this one nothing to add."""
    sql = "SELECT as_of > ? FROM snapshot"
    return snapshot is not None and bool(database.value(sql, [snapshot.as_of.timestamp()]))


def expand_snapshot(database: Database, snapshot: Snapshot) -> None:
    """List each of the forum's stored threads as empty, so that only what is incoming stays."""
    given = {
        "as_of": snapshot.as_of.timestamp(),
        "links": snapshot.link_prefix,
        "ties": snapshot.tie_prefix,
    }
    database.execute(
        """INSERT INTO listings SELECT id, '[]', :as_of FROM threads
           WHERE instr(url, :links) = 1 OR id IN (SELECT thread_id FROM orphaned_threads
               WHERE opening_id IS NULL  -- these lost their links
                 AND group_ids IN (SELECT group_id FROM group_access))
           UNION ALL SELECT NULL, '[]', :as_of""",  # dates the export even if nothing is stored
        given,
    )
    database.execute(
        """INSERT INTO withdrawals (post_id) SELECT id FROM posts
           WHERE recipient != '' AND instr(id, :ties) = 1 AND created_at <= :as_of
             AND id NOT IN (SELECT id FROM incoming)""",
        given,
    )
    # Moving a thread does not date its posts, so a copy that lags the store cannot open one up.
    database.execute(
        f"""UPDATE incoming SET group_ids = o.group_ids
            FROM threads t JOIN posts o ON o.key = t.opening_key
            WHERE t.id = incoming.thread_id AND o.key IN {RESTRICTED_POSTS}
              AND EXISTS (SELECT 1 FROM posts WHERE created_at > :as_of)""",
        given,
    )


def keep_restricted(database: Database) -> None:
    """A post leaves a restricted group only by naming another, and not by naming none."""
    database.execute(
        f"""UPDATE incoming SET group_ids = (SELECT group_ids FROM posts WHERE id = incoming.id)
            WHERE EXISTS ({_RESTRICTED}) AND group_ids = ''
              AND {_is_restricted("(SELECT key FROM posts WHERE id = incoming.id)")}"""
    )


def apply_access(database: Database, staged: Staged) -> None:
    """Store what was staged, once the threads are up to date."""
    before = closed_groups(database, None)
    for access in staged.access.values():
        _save_readers(database, access)
    if closed_groups(database, None) != before:
        reserve_keys(database, 1)
        mark_reshaped(database)
    if staged.snapshot:
        _replace_members(database, staged)
        database.execute("UPDATE snapshot SET as_of = ?", [staged.snapshot.as_of.timestamp()])
        database.execute("DELETE FROM thread_reads")
        database.execute("DELETE FROM blocks")
    database.execute(
        """INSERT OR IGNORE INTO thread_reads SELECT member, thread_id FROM incoming_reads
           WHERE EXISTS (SELECT 1 FROM threads WHERE id = thread_id)"""
    )
    database.execute(
        """INSERT OR IGNORE INTO blocks SELECT member, other FROM incoming_blocks
           UNION ALL SELECT other, member FROM incoming_blocks"""
    )


def _is_restricted(key: str) -> str:
    """Unlike `RESTRICTED_POSTS`, this SQL looks at one post alone."""
    return f"""EXISTS (SELECT 1 FROM post_groups CROSS JOIN group_access USING (group_id)
        WHERE post_key = {key} AND restricted)"""


def _save_readers(database: Database, access: GroupAccess) -> None:
    """An older word can close an open group, since an export is newer than it can prove."""
    as_of = access.as_of.timestamp() if access.as_of else time.time()
    is_newest = database.execute(
        """INSERT INTO group_access VALUES (?1, ?2, ?3)
           ON CONFLICT DO UPDATE SET restricted = ?2, as_of = ?3
           WHERE as_of <= ?3 OR (?2 AND NOT restricted)""",
        [access.group, access.readers is not None, as_of],
    ).rowcount
    if is_newest:
        database.execute("DELETE FROM group_readers WHERE group_id = ?", [access.group])
        database.execute(
            "INSERT OR IGNORE INTO group_readers SELECT * FROM incoming_readers WHERE group_id = ?",
            [access.group],
        )


def _replace_members(database: Database, staged: Staged) -> None:
    """An account that the last copy had and this one lacks was deleted."""
    listed = database.column("SELECT member FROM snapshot_members")
    gone = [(member,) for member in listed if member not in staged.members]
    for table in "sign_ups", "memberships":
        database.execute_many(f"DELETE FROM {table} WHERE member = ?", gone)
    database.execute("DELETE FROM snapshot_members")
    database.execute_many(
        "INSERT INTO snapshot_members VALUES (?, ?)",
        ((member.id, member.suggestible is not False) for member in staged.members.values()),
    )


def dismissed(database: Database, member: str | None, kind: str) -> set[str]:
    sql = "SELECT item FROM dismissals WHERE member = ? AND kind = ?"
    return set(database.column(sql, [member, kind]))
