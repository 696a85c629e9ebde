"""How far sync has got, and what it needs to know of the stored posts."""

import time
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from peerwell.records import Member
from peerwell.store.database import LISTED, Database, as_list

_THREAD_GROUPS = "threads t CROSS JOIN posts o ON o.key = t.opening_key"
RETRY_SECONDS = 10, 300  # the shortest and the longest wait


class Forum(msgspec.Struct, frozen=True):
    address: str
    started_at: float  # of the first sync
    history_until: float | None = None  # the forum's newest post at that time
    bumped_at: float = 0  # the newest in the last list that was read to its end
    listed_at: float = 0  # when the whole list was last read
    excluded: tuple[int, ...] = ()  # until the next run makes them import choices
    listed_without: tuple[str, ...] = ()  # the groups left out when the whole list was last read
    categories: bytes = b"[]"  # as the forum last described them


def load_forum(database: Database) -> Forum | None:
    state = database.value("SELECT state FROM sync_forum")
    return None if state is None else msgspec.json.decode(state, type=Forum)


def save_forum(database: Database, forum: Forum, **changes: Any) -> Forum:
    """Apply changes to the saved forum, or to this one if there is none yet."""
    with database.writing():
        forum = msgspec.structs.replace(load_forum(database) or forum, **changes)
        state = msgspec.json.encode(forum).decode()
        database.execute("INSERT OR REPLACE INTO sync_forum VALUES (1, ?)", [state])
    return forum


def forget_forum(database: Database) -> None:
    database.execute("DELETE FROM sync_forum")
    database.execute("DELETE FROM sync_threads")


def note_marks(database: Database, marks: Mapping[str, str]) -> None:
    """A thread whose line in the list has changed is due."""
    with database.writing():
        database.execute_many(
            """INSERT INTO sync_threads (id, mark, news_at) VALUES (?, ?, ?) ON CONFLICT DO UPDATE
               SET mark = excluded.mark, news_at = excluded.news_at WHERE mark != excluded.mark""",
            ((thread, mark, time.time()) for thread, mark in marks.items()),
        )


def note_news(database: Database, threads: Iterable[str]) -> None:
    with database.writing():
        database.execute_many(
            """INSERT INTO sync_threads (id, news_at) VALUES (?, ?)
               ON CONFLICT DO UPDATE SET news_at = excluded.news_at""",
            ((thread, time.time()) for thread in threads),
        )


def note_missed(database: Database, thread: str) -> None:
    """It stays missed until it has been read after its latest news."""
    database.write(
        """INSERT INTO sync_threads (id, news_at, missed_at) VALUES (?1, ?2, ?2)
           ON CONFLICT DO UPDATE SET missed_at = coalesce(missed_at, ?2)""",
        [thread, time.time()],
    )


def forget_missed(database: Database, thread: str) -> None:
    database.write("UPDATE sync_threads SET missed_at = NULL WHERE id = ?", [thread])


def missed_threads(database: Database) -> list[str]:
    """Those that it is time to ask for again. The wait grows with the time that one has failed."""
    return database.column(
        """SELECT id FROM sync_threads WHERE missed_at IS NOT NULL
           AND ?1 - max(tried_at, missed_at) >= min(max((?1 - missed_at) / 4, ?2), ?3)
           ORDER BY tried_at""",
        [time.time(), *RETRY_SECONDS],
    )


def count_missed(database: Database, before: float) -> int:
    return int(database.value("SELECT count(*) FROM sync_threads WHERE missed_at < ?", [before]))


def note_reading(database: Database, thread: str, began: float | None) -> None:
    """`began` is None if the reading failed, which leaves the thread due."""
    with database.writing():
        database.execute("INSERT OR IGNORE INTO sync_threads (id) VALUES (?)", [thread])
        database.execute(
            """UPDATE sync_threads SET read_at = max(read_at, ?1), tried_at = ?2,
               missed_at = iif(?1 >= news_at, NULL, missed_at) WHERE id = ?3""",
            [began or 0, time.time(), thread],
        )


def note_reached(database: Database, thread: str, number: int, whole_at: float | None) -> None:
    """How far a long thread has been read. `whole_at` is None if only its end was."""
    sql = "UPDATE sync_threads SET reached = ?, whole_at = coalesce(?, whole_at) WHERE id = ?"
    database.execute(sql, [number, whole_at, thread])


def reached(database: Database, thread: str, since: float) -> int:
    """The last post number read of a long thread, or 0 if it has not been read whole since."""
    sql = "SELECT reached FROM sync_threads WHERE id = ? AND whole_at > ?"
    return int(database.value(sql, [thread, since]) or 0)


def forget_reached(database: Database) -> None:
    database.write("UPDATE sync_threads SET reached = 0 WHERE reached")


def forget_marks(database: Database, threads: Iterable[str]) -> None:
    """So that a thread which has left is read again if the list shows it."""
    database.execute(f"UPDATE sync_threads SET mark = '' WHERE id {LISTED}", [as_list(threads)])


def read_at(database: Database, thread: str) -> float:
    return float(database.value("SELECT read_at FROM sync_threads WHERE id = ?", [thread]) or 0)


def due_threads(database: Database) -> list[str]:
    return database.column(
        "SELECT id FROM sync_threads WHERE news_at > read_at ORDER BY CAST(id AS INTEGER) DESC"
    )


def longest_unread(database: Database, active_since: float = float("-inf")) -> list[str]:
    return database.column(
        """SELECT id FROM threads LEFT JOIN sync_threads USING (id) WHERE last_post_at >= ?
           ORDER BY tried_at, id""",
        [active_since],
    )


def thread_groups(database: Database) -> dict[str, str]:
    """Each stored thread's group, oldest thread first."""
    sql = f"SELECT t.id, o.group_ids FROM {_THREAD_GROUPS} ORDER BY t.created_at"
    return dict(database.execute(sql).fetchall())


def thread_tags(database: Database) -> dict[str, set[str]]:
    rows = database.execute(f"SELECT t.id, o.tags FROM {_THREAD_GROUPS} WHERE o.tags != ''")
    return {thread: set(tags.split("|")) for thread, tags in rows}


def group_of(database: Database, thread: str) -> str | None:
    sql = f"SELECT o.group_ids FROM {_THREAD_GROUPS} WHERE t.id = ?"
    group: str | None = database.value(sql, [thread])
    return group


def thread_of(database: Database, post: str) -> str | None:
    thread: str | None = database.value("SELECT thread_id FROM posts WHERE id = ?", [post])
    return thread


def post_numbered(database: Database, thread: str, number: int) -> str:
    """A post's number in its thread is the end of its link."""
    sql = "SELECT id FROM posts WHERE thread_id = ? AND url LIKE ?"
    return str(database.value(sql, [thread, f"%/{thread}/{number}"]) or "")


def post_times(database: Database, thread: str) -> dict[str, float]:
    sql = "SELECT id, created_at FROM posts WHERE thread_id = ?"
    return dict(database.execute(sql, [thread]).fetchall())


def is_withdrawn(database: Database, kind: str, id_: str) -> bool:
    return bool(database.value("SELECT 1 FROM withdrawn WHERE kind = ? AND id = ?", [kind, id_]))


def reinstate(database: Database, thread: str, posts: Iterable[str], seen_at: float) -> None:
    """The forum showed these in public, which outweighs any earlier withdrawal."""
    for kind, ids in (("thread", [thread]), ("post", posts)):
        database.execute(
            f"DELETE FROM withdrawn WHERE kind = ? AND as_of < ? AND id {LISTED}",
            [kind, seen_at, as_list(ids)],
        )


def member_names(database: Database, members: Iterable[str]) -> dict[str, str]:
    sql = f"SELECT id, name FROM members WHERE id {LISTED}"
    return dict(database.execute(sql, [as_list(members)]).fetchall())


def rename(database: Database, members: Iterable[Member]) -> None:
    database.execute_many(
        "UPDATE members SET name = ?, url = ? WHERE id = ?",
        ((member.name, member.url, member.id) for member in members if member.name),
    )


def hold(database: Database, member: str) -> None:
    """Keep a member out of suggestions until their profile shows no reason to."""
    with database.writing():
        sql = "UPDATE members SET suggestible = 0 WHERE id = ? AND suggestible"
        if database.execute(sql, [member]).rowcount:
            database.execute("INSERT OR REPLACE INTO sync_members VALUES (?, 1, 0)", [member])


def note_profile(database: Database, member: str, suggestible: bool | None) -> None:
    """`suggestible` is None if the profile could not be read."""
    with database.writing():
        if suggestible:
            database.execute(
                """UPDATE members SET suggestible = 1
                   WHERE id = ?1 AND (SELECT held FROM sync_members WHERE member = ?1)""",
                [member],
            )
        elif suggestible is not None:
            hold(database, member)
        database.execute(
            """INSERT INTO sync_members (member, tried_at) SELECT id, ? FROM members WHERE id = ?
               ON CONFLICT DO UPDATE SET tried_at = excluded.tried_at""",
            [time.time(), member],
        )


def profiles_to_read(database: Database, others: int | None) -> dict[str, str]:
    """Names by id: all who were held since the last run, and the `others` longest unread."""
    rows = database.execute(
        """SELECT id, name, coalesce(held AND NOT tried_at, 0) AS waiting
           FROM members LEFT JOIN sync_members ON member = id WHERE url != ''
           ORDER BY waiting DESC, tried_at, last_post_at DESC"""
    ).fetchall()
    count = None if others is None else others + sum(row["waiting"] for row in rows)
    return {row["id"]: row["name"] for row in rows[:count]}


def named_groups(database: Database) -> set[str]:
    """The restricted groups that a backup import was told to take in.

    It marks the others as restricted too, but leaves them with no readers and no posts.
    """
    sql = """SELECT group_id FROM group_access a WHERE restricted AND (
        EXISTS (SELECT 1 FROM group_readers WHERE group_id = a.group_id) OR
        EXISTS (SELECT 1 FROM post_groups WHERE group_id = a.group_id AND created_at <= a.as_of))"""
    return set(database.column(sql))
