"""One thread, member, group or document, and the lists on its page, as staff see them."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

from peerwell.errors import NotFoundError
from peerwell.records import Group, Post
from peerwell.store.database import LISTED, Database, as_list, as_optional_time, as_time
from peerwell.store.evidence import TRULY_OPENS
from peerwell.store.gate import Gate

PAGE_SIZE = 20
_TOP = 8  # the length of a list beside the main one

Item = TypeVar("Item")


@dataclass(frozen=True)
class Page(Generic[Item]):
    """Part of a long list. The first page is number 1."""

    items: list[Item]
    number: int
    has_next: bool


@dataclass(frozen=True)
class Thread:
    id: str
    title: str
    url: str
    opening: Post
    groups: list[Group]
    posts: int
    first_reply_at: datetime | None
    waits: bool  # for a first reply. It does not if its first post may itself be one.


@dataclass(frozen=True)
class Profile:
    """What a member has done in public."""

    id: str
    name: str
    url: str
    posts: int
    first_post_at: datetime | None
    last_post_at: datetime | None


class Tally(NamedTuple):
    """A group or member, with a count of posts."""

    id: str
    name: str
    posts: int


def page_of(everything: Sequence[Item], number: int) -> Page[Item]:
    """A number past the end gives the last page, as the list may have shrunk since."""
    last = max(1, -(-len(everything) // PAGE_SIZE))
    number = min(number, last)
    start = (number - 1) * PAGE_SIZE
    return Page(list(everything[start : start + PAGE_SIZE]), number, number < last)


def threads(database: Database, ids: Sequence[str]) -> list[Thread]:
    """Those of the threads that may be shown, in the order given."""
    gate = Gate(database, staff=True)
    labels = gate.threads(ids)
    rows = database.execute(
        f"""SELECT t.*, t.first_reply_at IS NULL AND {TRULY_OPENS} AS waits
            FROM json_each(?) j JOIN threads t ON t.id = j.value
            JOIN posts o ON o.key = t.opening_key ORDER BY j.key""",
        [as_list(id_ for id_ in ids if id_ in labels)],
    ).fetchall()
    openings = gate.posts(row["opening_key"] for row in rows)
    groups = _groups_of_posts(database, list(openings))
    return [
        Thread(
            row["id"],
            *labels[row["id"]],
            opening=as_post(openings[row["opening_key"]]),
            groups=groups[row["opening_key"]],
            posts=row["posts"],
            first_reply_at=as_optional_time(row["first_reply_at"]),
            waits=bool(row["waits"]),
        )
        for row in rows
        if row["opening_key"] in openings
    ]


def thread(database: Database, thread_id: str) -> Thread:
    for found in threads(database, [thread_id]):
        return found
    raise NotFoundError("There is no such thread. It may have been deleted or hidden.")


def thread_posts(database: Database, thread_id: str, page: int, around: str = "") -> Page[Post]:
    """Oldest first. If `around` names one of the thread's posts, the page is the one it is on."""
    keys = database.column(
        """SELECT p.key FROM threads t JOIN posts p ON p.thread_id = t.id WHERE t.id = ?
           ORDER BY p.key != t.opening_key, p.created_at, p.position""",
        [thread_id],
    )
    wanted = database.value("SELECT key FROM posts WHERE id = ?", [around])
    if wanted in keys:
        page = keys.index(wanted) // PAGE_SIZE + 1
    return _post_page(database, page_of(keys, page))


def member(database: Database, member_id: str) -> Profile:
    row = database.execute(
        "SELECT id, name, url, posts, first_post_at, last_post_at FROM members WHERE id = ?",
        [member_id],
    ).fetchone()
    if row is None:
        raise NotFoundError("There is no such member.")
    id_, name, url, posts, first, last = row
    return Profile(id_, name, url, posts, as_optional_time(first), as_optional_time(last))


def member_posts(database: Database, member_id: str, page: int) -> Page[Post]:
    """Public posts, newest first."""
    keys = database.column(
        "SELECT key FROM posts WHERE author = ? AND recipient = '' ORDER BY created_at DESC",
        [member_id],
    )
    return _post_page(database, page_of(keys, page))


def member_groups(database: Database, member_id: str) -> list[Tally]:
    """The groups in which a member has posted most."""
    counts = database.execute(
        """SELECT g.group_id, count(*) FROM posts p JOIN post_groups g ON g.post_key = p.key
           WHERE p.author = ? GROUP BY 1 ORDER BY 2 DESC, 1""",
        [member_id],
    ).fetchall()
    labels = Gate(database, staff=True).groups(id_ for id_, _ in counts)
    return [Tally(id_, labels[id_].name, posts) for id_, posts in counts if id_ in labels][:_TOP]


def group(database: Database, group_id: str) -> Group:
    label = Gate(database, staff=True).groups([group_id]).get(group_id)
    if label is None:
        raise NotFoundError("There is no such group.")
    return Group(group_id, *label)


def group_threads(database: Database, group_id: str, page: int) -> Page[Thread]:
    """Newest first. A group can hold most of the forum, so only this page's are read."""
    ids = database.column(
        """SELECT t.id FROM post_groups g JOIN posts p ON p.key = g.post_key
           JOIN threads t ON t.id = p.thread_id AND t.opening_key = p.key
           WHERE g.group_id = ? ORDER BY g.created_at DESC LIMIT ? OFFSET ?""",
        [group_id, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE],
    )
    return Page(threads(database, ids[:PAGE_SIZE]), page, len(ids) > PAGE_SIZE)


def group_regulars(database: Database, group_id: str, since: datetime) -> list[Tally]:
    """The members who have posted most in a group since a time."""
    counts = database.execute(
        """SELECT p.author, count(*) FROM post_groups g JOIN posts p ON p.key = g.post_key
           WHERE g.group_id = ? AND g.created_at >= ? GROUP BY 1 ORDER BY 2 DESC, 1""",
        [group_id, since.timestamp()],
    ).fetchall()
    labels = Gate(database).people(id_ for id_, _ in counts)
    return [Tally(id_, labels[id_].name, posts) for id_, posts in counts if id_ in labels][:_TOP]


def has_threads(database: Database) -> bool:
    return bool(database.value("SELECT EXISTS (SELECT 1 FROM threads)"))


def has_documents(database: Database) -> bool:
    return bool(database.value("SELECT EXISTS (SELECT 1 FROM documents)"))


def _groups_of_posts(database: Database, keys: list[int]) -> dict[int, list[Group]]:
    pairs = database.execute(
        f"""SELECT post_key, group_id FROM post_groups
           WHERE post_key {LISTED}""",
        [as_list(keys)],
    ).fetchall()
    labels = Gate(database, staff=True).groups(id_ for _, id_ in pairs)
    found = defaultdict(list)
    for key, id_ in pairs:
        if id_ in labels:
            found[key].append(Group(id_, *labels[id_]))
    return found


def _post_page(database: Database, keys: Page[int]) -> Page[Post]:
    rows = Gate(database, staff=True).posts(keys.items)
    return Page(
        [as_post(rows[key]) for key in keys.items if key in rows], keys.number, keys.has_next
    )


def as_post(row: sqlite3.Row) -> Post:
    """Replies take their thread's title, to say where they belong."""
    return Post(
        id=row["id"],
        author=row["author"],
        author_name=row["author_name"],
        created_at=as_time(row["created_at"]),
        thread_id=row["thread_id"],
        title=row["thread_title"],
        text=row["text"],
        url=row["url"],
    )
