"""`community.browse`: a thread, member or group, and the lists on its page, as staff see them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from peerwell.errors import NotFoundError
from peerwell.records import PAGE_SIZE, Group, Page, Post, page_of
from peerwell.store.database import DAY, LISTED, Database, as_list, as_optional_time
from peerwell.store.evidence import FIRST_POST_IS_KNOWN, TRULY_OPENS
from peerwell.store.flags import FIRST_ANSWER_AT, IS_CONDEMNED
from peerwell.store.gate import Gate, as_post

_TOP = 8  # the length of a list beside the main one


@dataclass(frozen=True)
class Thread:
    id: str
    title: str
    url: str
    opening: Post
    groups: list[Group]
    posts: int
    first_reply_at: datetime | None  # a withheld reply is none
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


class Unanswered(NamedTuple):
    thread_id: str
    created_at: float
    author_since: float | None  # the opener's first public post; None: it is not known

    def is_from_newcomer(self, newcomer_days: int) -> bool:
        """Whether the opener was new when they wrote it."""
        since = self.author_since
        return since is not None and self.created_at - since <= newcomer_days * DAY


class Browse:
    def __init__(self, database: Database) -> None:
        self._database = database

    def threads(self, ids: Sequence[str]) -> list[Thread]:
        """Those of the threads that may be shown, in the order given."""
        gate = Gate(self._database, staff=True)
        labels = gate.threads(ids)
        rows = self._database.execute(
            f"""SELECT t.*, {FIRST_ANSWER_AT} AS answered_at, {TRULY_OPENS} AS truly_opened
                FROM json_each(?) j JOIN threads t ON t.id = j.value
                JOIN posts o ON o.key = t.opening_key ORDER BY j.key""",
            [as_list(id_ for id_ in ids if id_ in labels)],
        ).fetchall()
        openings = gate.posts(row["opening_key"] for row in rows)
        groups = self._groups_of_posts(list(openings))
        return [
            Thread(
                row["id"],
                *labels[row["id"]],
                opening=as_post(openings[row["opening_key"]]),
                groups=groups[row["opening_key"]],
                posts=row["posts"],
                first_reply_at=as_optional_time(row["answered_at"]),
                waits=row["answered_at"] is None and bool(row["truly_opened"]),
            )
            for row in rows
            if row["opening_key"] in openings
        ]

    def thread(self, thread_id: str) -> Thread:
        for found in self.threads([thread_id]):
            return found
        raise NotFoundError("There is no such thread. It may have been deleted or hidden.")

    def thread_posts(self, thread_id: str, page: int, around: str = "") -> Page[Post]:
        """Oldest first. If `around` names one of the thread's posts, this gives its page."""
        keys = self._database.column(
            """SELECT p.key FROM threads t JOIN posts p ON p.thread_id = t.id WHERE t.id = ?
               ORDER BY p.key != t.opening_key, p.created_at, p.position""",
            [thread_id],
        )
        wanted = self._database.value("SELECT key FROM posts WHERE id = ?", [around])
        if wanted in keys:
            page = keys.index(wanted) // PAGE_SIZE + 1
        return self._post_page(page_of(keys, page))

    def member(self, member_id: str) -> Profile:
        row = self._database.execute(
            "SELECT id, name, url, posts, first_post_at, last_post_at FROM members WHERE id = ?",
            [member_id],
        ).fetchone()
        if row is None:
            raise NotFoundError("There is no such member.")
        id_, name, url, posts, first, last = row
        return Profile(id_, name, url, posts, as_optional_time(first), as_optional_time(last))

    def member_posts(self, member_id: str, page: int) -> Page[Post]:
        """Public posts, newest first."""
        keys = self._database.column(
            "SELECT key FROM posts WHERE author = ? AND recipient = '' ORDER BY created_at DESC",
            [member_id],
        )
        return self._post_page(page_of(keys, page))

    def member_groups(self, member_id: str) -> list[Tally]:
        """The groups in which a member has posted most."""
        counts = self._database.execute(
            """SELECT g.group_id, count(*) FROM posts p JOIN post_groups g ON g.post_key = p.key
               WHERE p.author = ? GROUP BY 1 ORDER BY 2 DESC, 1""",
            [member_id],
        ).fetchall()
        labels = Gate(self._database, staff=True).groups(id_ for id_, _ in counts)
        return [Tally(id_, labels[id_].name, posts) for id_, posts in counts if id_ in labels][
            :_TOP
        ]

    def group(self, group_id: str) -> Group:
        label = Gate(self._database, staff=True).groups([group_id]).get(group_id)
        if label is None:
            raise NotFoundError("There is no such group.")
        return Group(group_id, *label)

    def group_threads(self, group_id: str, page: int) -> Page[Thread]:
        """Newest first. A group can hold most of the forum, so only this page's are read."""
        ids = self._database.column(
            """SELECT t.id FROM post_groups g JOIN posts p ON p.key = g.post_key
               JOIN threads t ON t.id = p.thread_id AND t.opening_key = p.key
               WHERE g.group_id = ? ORDER BY g.created_at DESC LIMIT ? OFFSET ?""",
            [group_id, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE],
        )
        return Page(self.threads(ids[:PAGE_SIZE]), page, len(ids) > PAGE_SIZE)

    def group_regulars(self, group_id: str, since: datetime) -> list[Tally]:
        """The members who have posted most in a group since a time."""
        counts = self._database.execute(
            """SELECT p.author, count(*) FROM post_groups g JOIN posts p ON p.key = g.post_key
               WHERE g.group_id = ? AND g.created_at >= ? GROUP BY 1 ORDER BY 2 DESC, 1""",
            [group_id, since.timestamp()],
        ).fetchall()
        labels = Gate(self._database).people(id_ for id_, _ in counts)
        return [Tally(id_, labels[id_].name, posts) for id_, posts in counts if id_ in labels][
            :_TOP
        ]

    def has_threads(self) -> bool:
        return bool(self._database.value("SELECT EXISTS (SELECT 1 FROM threads)"))

    def unanswered_threads(self, since: float, staff: bool) -> list[Unanswered]:
        """Threads that may be shown, in which members can read nobody but the opener."""
        rows = self._database.execute(
            f"""SELECT t.id, t.created_at, iif({FIRST_POST_IS_KNOWN}, m.first_post_at, NULL)
                FROM threads t LEFT JOIN members m ON m.id = t.author
                JOIN posts o ON o.key = t.opening_key
                WHERE t.created_at >= ? AND {FIRST_ANSWER_AT} IS NULL AND {TRULY_OPENS}
                  AND o.id NOT IN (SELECT post_id FROM missing_posts)
                  AND NOT EXISTS (SELECT 1 FROM flags WHERE post_key = o.key AND {IS_CONDEMNED})""",
            [since],
        ).fetchall()
        shown = Gate(self._database, staff=staff).threads(row["id"] for row in rows)
        return [Unanswered(*row) for row in rows if row["id"] in shown]

    def answerable(self, ids: Iterable[str]) -> set[str]:
        """The threads among these that members may be asked to answer."""
        return set(Gate(self._database).answerable(ids))

    def group_names(self) -> dict[str, str]:
        """Of the groups that have posts, by id, in the order of the names."""
        sql = """SELECT id FROM groups
            WHERE EXISTS (SELECT 1 FROM post_groups WHERE group_id = groups.id)"""
        labels = Gate(self._database).groups(self._database.column(sql))
        return {id_: labels[id_].name for id_ in sorted(labels, key=lambda id_: labels[id_].name)}

    def _groups_of_posts(self, keys: list[int]) -> dict[int, list[Group]]:
        pairs = self._database.execute(
            f"""SELECT post_key, group_id FROM post_groups
               WHERE post_key {LISTED}""",
            [as_list(keys)],
        ).fetchall()
        labels = Gate(self._database, staff=True).groups(id_ for _, id_ in pairs)
        found = defaultdict(list)
        for key, id_ in pairs:
            if id_ in labels:
                found[key].append(Group(id_, *labels[id_]))
        return found

    def _post_page(self, keys: Page[int]) -> Page[Post]:
        rows = Gate(self._database, staff=True).posts(keys.items)
        return Page(
            [as_post(rows[key]) for key in keys.items if key in rows], keys.number, keys.has_next
        )
