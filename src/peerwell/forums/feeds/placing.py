"""Finds the thread and the author of each item, among the stored posts and the other items."""

import time
from collections.abc import Collection, Iterator

from peerwell.forums.feeds.items import OWN, Item, digest
from peerwell.records import Group, Post, Record, Skipped
from peerwell.sources.exclusions import EXCLUDED
from peerwell.store.database import DAY, LISTED, Database, as_list, as_time
from peerwell.store.erasure.namesakes import has_erased_name, id_by_name
from peerwell.store.preferences import load_settings


class Placer:
    """Takes items oldest first."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._openers: dict[str, str] = {}  # by thread
        self._titled: dict[str, str] = {}  # threads, by title
        self.met_stored = False

    def place(self, item: Item, changed: bool) -> tuple[str, list[Record]]:
        """The item's thread, and what to store. A stored post stays unless it has `changed`."""
        sql = "SELECT * FROM posts WHERE id = ?"
        id_, old = item.id, self._database.execute(sql, [item.id]).fetchone()
        if old and not id_.startswith(OWN) and item.at and abs(old["created_at"] - item.at) > DAY:
            id_ = OWN + id_  # an export gave that id to another post
            old = self._database.execute(sql, [id_]).fetchone()
        self.met_stored |= bool(old)
        if old:
            thread, parent = old["thread_id"], old["parent_id"]
            if not changed or (old["text"] == item.text and old["title"] in ("", item.title)):
                return thread, []
        else:
            thread = self._thread_of(item, id_)
            opener = self._opener_of(thread)
            if opener and item.replies is not None:  # an export has it, and has it whole
                return thread, []
            parent = opener or (OWN + digest("opener", thread) if item.is_reply else "")
            self._openers.setdefault(thread, parent or id_)
            self._titled[item.title] = thread
        now = time.time()
        post = Post(
            id_,
            old["author"] if old else item.author or self._member_named(item.author_name),
            as_time(old["created_at"] if old else min(item.at or now, now)),
            thread,
            parent,
            groups=(item.board,) if item.board else (),
            title="" if parent else item.title,
            text=item.text,
            author_name=item.author_name,
            url=item.url,
            edited_at=as_time(now) if old else None,
        )
        return thread, [post, *([Group(item.board, item.board_name)] if item.board else [])]

    def _thread_of(self, item: Item, id_: str) -> str:
        title = self._database.value("SELECT title FROM threads WHERE id = ?", [item.thread])
        if item.thread and not item.thread.startswith(OWN):
            is_another = title not in (None, item.title) and not item.is_reply
            return OWN + item.thread if is_another and item.replies is not None else item.thread
        if title is not None or item.thread in self._openers:
            return item.thread
        if item.is_reply or item.replies:
            sql = "SELECT id FROM threads WHERE title = ? ORDER BY last_post_at DESC"
            found = self._titled.get(item.title) or self._database.value(sql, [item.title])
            if found and not (item.thread and found.startswith(OWN)):  # which is a namesake
                return str(found)
        return item.thread or OWN + digest(item.title if item.is_reply else id_)

    def _opener_of(self, thread: str) -> str:
        sql = """SELECT iif(o.parent_id = '', o.id, o.parent_id)
                 FROM threads t JOIN posts o ON o.key = t.opening_key WHERE t.id = ?"""
        return self._openers.get(thread) or self._database.value(sql, [thread]) or ""

    def _member_named(self, name: str) -> str:
        found = self._database.column("SELECT id FROM members WHERE name = ? LIMIT 2", [name])
        by_name = id_by_name(name)
        is_certain = name and len(found) == 1 and not has_erased_name(self._database, by_name)
        return str(found[0]) if is_certain else by_name


def leaving(database: Database, boards: Collection[str]) -> Iterator[Skipped]:
    """The stored threads of boards that are no longer ticked."""
    sql = f"""SELECT DISTINCT thread_id FROM post_groups CROSS JOIN posts ON key = post_key
              WHERE group_id {LISTED}"""
    for thread in database.column(sql, [as_list(boards)]):
        yield Skipped(EXCLUDED, thread_id=thread, count=0)


def newest_post(database: Database) -> float:
    return float(database.value("SELECT max(created_at) FROM posts") or 0)


def note_certainty(database: Database, threads: Collection[str], certain: bool) -> None:
    """Today lists a thread with no stored reply only while it is certain that it has none."""
    database.execute(
        """UPDATE posts SET threaded = ?1 WHERE threaded != ?1 AND key IN (SELECT opening_key
            FROM threads WHERE id IN (SELECT value FROM json_each(?2))
            AND (?1 OR first_reply_at IS NULL))""",
        [certain, as_list(threads)],
    )


def recent_unanswered(database: Database) -> list[str]:
    since = newest_post(database) - load_settings(database).waiting_days * DAY
    sql = "SELECT id FROM threads WHERE created_at >= ? AND first_reply_at IS NULL"
    return database.column(sql, [since])
