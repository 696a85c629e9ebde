"""Makes the store agree with some of the forum's rows. Each step may safely be done again."""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime

from peerwell.errors import InputError
from peerwell.forums.connection import add_up
from peerwell.forums.sql.boards import Boards
from peerwell.forums.sql.live import state
from peerwell.forums.sql.live.client import Client
from peerwell.forums.sql.live.state import Reached, Stored
from peerwell.forums.sql.mapping import Forum
from peerwell.forums.sql.program import PostRow, ThreadRow
from peerwell.records import Block, ImportReport, Member, Post, Record, Skipped
from peerwell.store.database import DAY, Database
from peerwell.store.merging.merge import merge_records
from peerwell.store.revisions import current_revision

BATCH = 2500  # posts in one transaction


class Mirror:
    """Adds up what it did in `report`."""

    def __init__(
        self, database: Database, client: Client, boards: Boards, reached: Reached
    ) -> None:
        self._database, self._client, self._reached = database, client, reached
        self._program = client.program
        self._forum = Forum(client.program, boards)
        self.report = ImportReport()

    def follow(self, boards: Boards) -> None:
        """Drop the boards that have closed or gone, and rename the others."""
        self._forum.boards = boards
        links = self._program.board_link.partition("{")[0]
        closed = [
            Skipped(reason, thread_id=thread, count=0)
            for board in state.stored_boards(self._database, links)
            if (reason := boards.reason_to_withhold(board))
            for thread in state.threads_of(self._database, board)
        ]
        with self._database.writing():
            state.doubt_digests(self._database, state.THREADS, (it.thread_id for it in closed))
            self._merge([*closed, *boards.records()])

    def arrivals(self, ids: Collection[int]) -> None:
        """A reply to a thread that is not stored yet comes with the post that opened it."""
        client, program = self._client, self._program
        homes = {row.thread for row in client.outlines(program.post, "id", ids)}
        absent = homes - state.stored_among(self._database, "threads", homes)
        self.posts({*ids, *(it.first_post for it in client.rows(program.thread, "id", absent))})

    def posts(self, ids: Collection[int], words: bool = True) -> None:
        """Without `words`, only the posts that have come, gone or moved are read."""
        ordered = sorted(ids)
        for start in range(0, len(ordered), BATCH):
            self._batch(ordered[start : start + BATCH], words)

    def threads(self, ids: Collection[int], first: bool = False) -> None:
        """At the `first` reading, all words are read, and what they change is history."""
        listed = self._client.ids_among(self._program.post, "thread", ids)
        ordered = sorted({*listed, *state.posts_in(self._database, ids)})
        for start in range(0, len(ordered), BATCH):
            self._batch(ordered[start : start + BATCH], words=first, history=first)

    def members(self, ids: Collection[int]) -> None:
        """A block is kept for both members, so it ends only when neither has one."""
        others = state.blocked_by_or_blocking(self._database, ids)
        records = self._members({*ids, *others})
        present = {int(it.id) for it in records if isinstance(it, Member)}
        gone = state.stored_among(self._database, "members", ids) - present
        with self._database.writing():
            state.forget_blocks(self._database, ids)
            self._merge([*records, *(Member(str(it), suggestible=False) for it in gone)])

    def _members(self, ids: Collection[int]) -> list[Member | Block]:
        tables = self._program.member_tables
        rows = [row for table in tables for row in self._client.rows(table, "member", ids)]
        return list(self._forum.members(rows, datetime.now(UTC)))

    def _batch(self, ids: Sequence[int], words: bool, history: bool = False) -> None:
        client, program = self._client, self._program
        outlines = client.outlines(program.post, "id", ids)
        homes = {row.thread for row in outlines}
        threads = {it.id: it for it in client.rows(program.thread, "id", homes)}
        answers = {
            it.post for table in client.answer_tables for it in client.rows(table, "thread", homes)
        }
        stored = state.stored_posts(self._database, ids, program.link_prefix)
        found = dict(self._mapped(outlines, threads, answers))
        public = {id_: it for id_, it in found.items() if isinstance(it, Post)}
        wanted = [id_ for id_, it in public.items() if words or _differs(it, stored.get(id_))]
        rows = client.rows(program.post, "id", wanted)
        members = self._members({row.author for row in rows})
        read = dict(self._mapped(rows, threads, answers))
        left_out = {id_: it for id_, it in (found | read).items() if isinstance(it, Skipped)}
        left_out |= {id_: Skipped("deleted", str(id_)) for id_ in stored.keys() - found.keys()}
        posts = {id_: it for id_, it in read.items() if isinstance(it, Post)}
        if history:
            unseen = Counter(it.reason for id_, it in left_out.items() if id_ not in stored)
            add_up(self.report, ImportReport(skipped=unseen))
        self._save(ids, posts, left_out, stored, members, history)

    def _mapped(
        self, rows: Sequence[PostRow], threads: dict[int, ThreadRow], answers: set[int]
    ) -> Iterator[tuple[int, Post | Skipped]]:
        for row in rows:
            try:
                yield row.id, self._forum.post(row, threads.get(row.thread), answers)
            except InputError:  # one post must not hold up all that follow
                yield row.id, Skipped("too long", str(row.id))

    def _save(
        self,
        seen: Sequence[int],
        posts: dict[int, Post],
        left_out: dict[int, Skipped],
        stored: dict[int, Stored],
        members: list[Member | Block],
        history: bool,
    ) -> None:
        database = self._database
        # Only the post is named: it may have moved to a thread that was not there a moment ago.
        leaving = [Skipped(it.reason, str(id_)) for id_, it in left_out.items() if id_ in stored]
        leaving += [
            Skipped("replaced", it.id, count=0)
            for id_, it in posts.items()
            if id_ in stored and _is_another(it, stored[id_])
        ]
        waiting = [id_ for id_, it in left_out.items() if it.reason == "unapproved"]
        with database.writing():
            approved = state.note_waiting(database, seen, waiting)
            if not history:
                self._doubt_digests(posts, left_out, stored)
            self._merge(leaving)
            if not posts:
                return
            state.reinstate(database, "thread", {it.thread_id for it in posts.values()})
            state.reinstate(database, "post", (it.id for it in posts.values()))
            before = current_revision(database).latest
            self._merge([*self._forum.boards.records(), *members, *posts.values()])
            news = (
                id_
                for id_, it in posts.items()
                if id_ in approved or self._is_news(it, stored.get(id_), history)
            )
            state.mark_live(database, before, news)

    def _doubt_digests(
        self, posts: dict[int, Post], left_out: dict[int, Skipped], stored: dict[int, Stored]
    ) -> None:
        changed: dict[int, Post | Stored] = {it: stored[it] for it in left_out.keys() & stored}
        changed |= {id_: it for id_, it in posts.items() if _differs(it, stored.get(id_))}
        state.doubt_digests(self._database, state.POSTS, changed)
        state.doubt_digests(
            self._database, state.THREADS, (it.thread_id for it in changed.values())
        )

    def _is_news(self, post: Post, stored: Stored | None, history: bool) -> bool:
        """Neither the first reading is, nor the past of a board that has opened since."""
        reached, written = self._reached, (post.edited_at or post.created_at).timestamp()
        if stored:
            edited = (post.title, post.text) != (stored.title, stored.text)
            return edited and (not history or written > reached.started_at)
        is_late = int(post.id) > reached.history_until or written > reached.started_at
        return int(post.id) > reached.last_post or (is_late and written > time.time() - DAY)

    def _merge(self, records: Sequence[Record]) -> None:
        if records:
            add_up(self.report, merge_records(self._database, records, live=True))


def _differs(outline: Post, stored: Stored | None) -> bool:
    return stored is None or (
        (outline.thread_id, outline.parent_id, outline.groups[0], outline.accepted, outline.title)
        != (stored.thread_id, stored.parent_id, stored.group_ids, stored.accepted, stored.title)
    )


def _is_another(post: Post, stored: Stored) -> bool:
    """A forum that is restored from a backup gives out the ids of its lost posts again."""
    changes = (
        post.created_at.timestamp() != stored.created_at,
        post.author != stored.author,
        (post.title, post.text) != (stored.title, stored.text),
    )
    return sum(changes) >= 2 and (changes[0] or post.thread_id != stored.thread_id)
