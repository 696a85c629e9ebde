"""Holds an export's records in temporary tables, so that reading it takes no write lock."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from peerwell.records import (
    AccountWithdrawn,
    Block,
    Group,
    GroupAccess,
    GroupMissing,
    Member,
    Membership,
    Notice,
    Place,
    Post,
    Record,
    Skipped,
    Snapshot,
    ThreadListing,
    ThreadRead,
    UnnamedRow,
    Unthreaded,
)
from peerwell.store.database import Database, Parameters, as_list

POST_COLUMNS = (
    "id, thread_id, parent_id, author, created_at, recipient, group_ids, channel, url, tags, "
    "views, likes, accepted, edited_at, title, text, threaded"
)
POST_MARKS = ", ".join("?" for _ in POST_COLUMNS.split(", "))
# Python binds None and True several times as slowly as text and numbers, so '' stands for NULL.
_STAGE_POST = """INSERT INTO incoming VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,
    nullif(?, ''), nullif(?, ''), ?, nullif(?, ''), ?, ?, 1)"""
_TABLES = {
    "incoming": """(serial INTEGER PRIMARY KEY, id TEXT, thread_id TEXT, parent_id TEXT,
        author TEXT, created_at REAL, recipient TEXT, group_ids TEXT, channel TEXT, url TEXT,
        tags TEXT, views INTEGER, likes INTEGER, accepted INTEGER, edited_at REAL, title TEXT,
        text TEXT, threaded INTEGER)""",
    "withdrawals": "(post_id TEXT, thread_id TEXT, edited_at REAL, created_at REAL)",
    "left_out": """(id TEXT PRIMARY KEY, thread_id TEXT, parent_id TEXT, group_ids TEXT,
        created_at REAL, titled INTEGER)""",
    "listings": "(thread_id TEXT, post_ids TEXT, as_of REAL)",
    "unnamed_rows": "(id TEXT, author TEXT, created_at REAL, words INTEGER, group_ids TEXT)",
    "renamed": "(old TEXT PRIMARY KEY, new TEXT) WITHOUT ROWID",
    "unlisted": "(id TEXT PRIMARY KEY) WITHOUT ROWID",
    "incoming_memberships": "(member TEXT, group_id TEXT, earliest REAL, latest REAL)",
    "incoming_readers": "(group_id TEXT, member TEXT)",
    "incoming_reads": "(member TEXT, thread_id TEXT)",
    "incoming_blocks": "(member TEXT, other TEXT)",
    "changes": "(serial INTEGER PRIMARY KEY, old_key INTEGER, position INTEGER, kind TEXT)",
    "touched_threads": "(id TEXT PRIMARY KEY) WITHOUT ROWID",
    "touched_members": "(id TEXT PRIMARY KEY) WITHOUT ROWID",
}


@dataclass
class Staged:
    """What an export held besides the rows that are in the temporary tables."""

    skipped: Counter[str] = field(default_factory=Counter)
    notices: list[str] = field(default_factory=list)
    members: dict[str, Member] = field(default_factory=dict)
    groups: dict[str, Group] = field(default_factory=dict)
    access: dict[str, GroupAccess] = field(default_factory=dict)
    snapshot: Snapshot | None = None
    threaded: bool = True
    missing_groups: list[str] = field(default_factory=list)
    withdrawn_authors: set[str] = field(default_factory=set)
    author_names: dict[str, tuple[datetime, str]] = field(default_factory=dict)  # the latest


@contextmanager
def staging(database: Database, records: Iterable[Record]) -> Iterator[Staged]:
    """Fill this thread's temporary tables from `records`, and empty them afterwards."""
    database.execute("PRAGMA temp.cache_size = -64000")  # KB, taken only as they are needed
    for name, columns in _TABLES.items():
        database.execute(f"CREATE TEMP TABLE IF NOT EXISTS {name} {columns}")
    database.execute("CREATE INDEX IF NOT EXISTS temp.incoming_by_id ON incoming (id)")
    staged = Staged()
    try:
        with database.reading():
            _empty(database)
            database.execute_many(
                _STAGE_POST,
                _post_rows(database, records, staged),
            )
        yield staged
    finally:
        with suppress(sqlite3.OperationalError):  # on a full disk, the next use empties them
            _empty(database)


def _empty(database: Database) -> None:
    for name in _TABLES:
        database.execute(f"DELETE FROM {name}")


def _post_rows(
    database: Database, records: Iterable[Record], staged: Staged
) -> Iterator[tuple[Any, ...]]:
    for record in records:
        match record:
            case Post():
                if record.author_name:
                    _note_name(record, staged.author_names)
                if record.unstated:
                    record = _completed(database, record)
                yield _post_row(record)
            case Skipped():
                _stage_skipped(database, record, staged)
            case UnnamedRow(post_id, author, created_at, words, groups):
                row: tuple[Any, ...] = (post_id, author, created_at.timestamp(), words)
                sql = "INSERT INTO unnamed_rows VALUES (?, ?, ?, ?, ?)"
                database.execute(sql, (*row, "|".join(groups)))
            case Unthreaded():
                staged.threaded = False
            case GroupMissing(name):
                staged.missing_groups.append(name)
            case ThreadListing(thread_id, post_ids, as_of):
                row = (thread_id, as_list(post_ids), as_of.timestamp())
                database.execute("INSERT INTO listings VALUES (?, ?, ?)", row)
            case Member():
                staged.members[record.id] = record
            case Membership(member, group, earliest, latest):
                row = (member, group, _seconds(earliest), _seconds(latest))
                database.execute("INSERT INTO incoming_memberships VALUES (?, ?, ?, ?)", row)
            case Group():
                staged.groups[record.id] = record
            case GroupAccess():
                _stage_access(database, record, staged)
            case ThreadRead(member, thread_id):
                database.execute("INSERT INTO incoming_reads VALUES (?, ?)", (member, thread_id))
            case Block(member, other):
                database.execute("INSERT INTO incoming_blocks VALUES (?, ?)", (member, other))
            case Snapshot():
                staged.snapshot = record
            case Notice(text):
                staged.notices.append(text)


def _stage_skipped(database: Database, skipped: Skipped, staged: Staged) -> None:
    staged.skipped[skipped.reason] += skipped.count
    if isinstance(skipped, AccountWithdrawn) and skipped.author:
        staged.withdrawn_authors.add(skipped.author)
    if skipped.post_id or skipped.thread_id:
        times = map(_seconds, (skipped.edited_at, skipped.created_at))
        row = (skipped.post_id or None, skipped.thread_id or None, *times)
        database.execute("INSERT INTO withdrawals VALUES (?, ?, ?, ?)", row)
    if skipped.place:
        sql = "INSERT OR IGNORE INTO left_out VALUES (?, ?, ?, ?, ?, ?)"
        database.execute(sql, _place_row(skipped.place))


def _place_row(place: Place) -> tuple[Any, ...]:
    thread = place.thread_id or ("" if place.parent_id else place.id)
    groups, at = "|".join(place.groups), _seconds(place.created_at)
    return place.id or None, thread, place.parent_id, groups, at, place.titled


def _stage_access(database: Database, access: GroupAccess, staged: Staged) -> None:
    if access.group in staged.access:
        database.execute("DELETE FROM incoming_readers WHERE group_id = ?", [access.group])
    staged.access[access.group] = access
    readers = ((access.group, member) for member in access.readers or ())
    database.execute_many("INSERT INTO incoming_readers VALUES (?, ?)", readers)


def _note_name(post: Post, names: dict[str, tuple[datetime, str]]) -> None:
    seen = (post.created_at, post.author_name)
    names[post.author] = max(names.get(post.author, seen), seen)


def _completed(database: Database, post: Post) -> Post:
    """An update, with the stored values of the fields that it does not state."""
    sql = "SELECT *, group_ids AS groups FROM posts WHERE id = ?"
    if not (stored := database.execute(sql, [post.id]).fetchone()):
        return post
    kept = {name: stored[name] for name in post.unstated if name in stored.keys()}  # noqa: SIM118
    for name in kept.keys() & {"groups", "tags"}:
        kept[name] = tuple(filter(None, kept[name].split("|")))
    return replace(post, **kept)


def _post_row(post: Post) -> tuple[Any, ...]:
    if post.recipient:  # whatever a reader passed on, a private tie is who, whom and when
        post = Post(
            post.id, post.author, post.created_at, channel=post.channel, recipient=post.recipient
        )
    return (
        post.id,
        post.thread_id or ("" if post.parent_id or post.recipient else post.id),
        post.parent_id,
        post.author,
        post.created_at.timestamp(),
        post.recipient,
        "|".join(post.groups),
        post.channel,
        post.url,
        "|".join(post.tags),
        "" if post.views is None else post.views,
        "" if post.likes is None else post.likes,
        1 if post.accepted else 0,
        "" if post.edited_at is None else post.edited_at.timestamp(),
        post.title,
        post.text,
    )


def _seconds(moment: datetime | None) -> float | None:
    return None if moment is None else moment.timestamp()


def stage_again(database: Database, where: str, parameters: Parameters = ()) -> None:
    """Stored posts come in again, so that every cache learns of what is then changed in them."""
    database.execute(
        f"""INSERT INTO incoming ({POST_COLUMNS}) SELECT {POST_COLUMNS} FROM posts p
            WHERE {where} AND id NOT IN (SELECT id FROM incoming)""",
        parameters,
    )


def resolve_threads(database: Database) -> None:
    """Give a reply that names no thread the thread of its parent, even one that is left out.

    A chain that ends at an absent post, or in a loop, takes the id at which it ends.
    """
    parents = dict(
        database.execute(
            """SELECT id, parent_id FROM left_out WHERE thread_id = '' AND id IS NOT NULL UNION ALL
               SELECT id, parent_id FROM incoming WHERE thread_id = '' AND recipient = ''"""
        ).fetchall()
    )
    threads: dict[str, str] = {}
    for start in sorted(parents):
        chain: set[str] = set()
        post = start
        while post in parents and post not in threads and post not in chain:
            chain.add(post)
            post = parents[post]
        threads.update(dict.fromkeys(chain, threads.get(post) or _thread_of(database, post)))
    database.execute_many("UPDATE incoming SET thread_id = ?2 WHERE id = ?1", threads.items())
    _adopt_early_replies(database)


def _adopt_early_replies(database: Database) -> None:
    """Replies that arrived before their parent stood as a thread of their own until now."""
    columns = ", ".join(f"p.{name}" for name in POST_COLUMNS.split(", "))
    database.execute(
        f"""INSERT INTO incoming ({POST_COLUMNS})
            SELECT {columns.replace("p.thread_id", "parent.thread_id")}
            FROM incoming parent CROSS JOIN threads t ON t.id = parent.id
            CROSS JOIN posts o ON o.key = t.opening_key CROSS JOIN posts p ON p.thread_id = t.id
            WHERE o.parent_id = parent.id AND parent.thread_id NOT IN ('', parent.id)
              AND p.id NOT IN (SELECT id FROM incoming)"""
    )


def _thread_of(database: Database, post_id: str) -> str:
    named = database.value(
        """SELECT thread_id FROM incoming WHERE id = ?1 AND thread_id != ''
           UNION ALL SELECT thread_id FROM posts WHERE id = ?1
           UNION ALL SELECT thread_id FROM left_out WHERE id = ?1""",
        [post_id],
    )
    return named or post_id
