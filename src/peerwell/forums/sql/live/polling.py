"""One visit to the database: boards, then new posts, then a share of all the older rows.

Neither program dates every edit or deletion. So the server sums up each block of ids, and only a
block whose sum has changed is read again.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from peerwell.forums.sql.boards import Boards
from peerwell.forums.sql.live import guards, state
from peerwell.forums.sql.live.client import BLOCK, Client
from peerwell.forums.sql.live.mirror import BATCH, Mirror
from peerwell.forums.sql.live.state import MEMBERS, POSTS, THREADS, UNREAD, Reached
from peerwell.forums.sql.program import Row
from peerwell.records import ImportReport, Progress
from peerwell.sources.options import ReadOptions
from peerwell.store.database import DAY, Database

SHARE = 25_000  # rows of each kind that one visit checks
NEWEST_BLOCKS = 8  # checked at every visit, since most edits and deletions come soon
_MOST_WAITING = 2500  # any older ones are left to the sweep
_NEWS_SECONDS = 10  # between looks for new posts, during a long visit
_END = 2**62 // BLOCK


class Kind(NamedTuple):
    name: str
    tables: Sequence[tuple[type[Row], str]]  # each with the field that holds the id
    read: Callable[[Collection[int]], None]


class Visit:
    """`screen` is called whenever new posts have been stored."""

    def __init__(
        self,
        database: Database,
        client: Client,
        options: Callable[[], ReadOptions],
        screen: Callable[[], None],
        progress: Progress,
    ) -> None:
        self._database, self._client, self._options = database, client, options
        self._screen, self._progress = screen, progress
        self._program = client.program

    def run(self, full: bool = False) -> ImportReport:
        database, client, program = self._database, self._client, self._program
        saved = state.load_reached(database)
        guards.require_content(database, client, full or saved is None)
        guards.require_same_forum(database, client, followed=saved is not None)
        last = client.last_id(program.post, "id")
        self._reached = saved or Reached(time.time(), last, last)
        self._reached.last_post = min(self._reached.last_post, last)  # ids may be given out again
        if full:
            self._reached.filled = []
        mirror = self._mirror = Mirror(database, client, self._boards(), self._reached)
        answers = [(table, "thread") for table in client.answer_tables]
        threads = Kind(THREADS, [(program.thread, "id"), *answers], mirror.threads)
        posts = Kind(POSTS, [(program.post, "id")], mirror.posts)
        members = Kind(MEMBERS, [(it, "member") for it in program.member_tables], mirror.members)
        if full or not saved:
            self._begin(threads, posts, members)
        self._take_news()
        self._read_history(threads, lambda ids: mirror.threads(ids, first=True))
        self._read_history(members, mirror.members)
        for kind in threads, posts, members:
            self._sweep(kind)
        return mirror.report

    def _boards(self) -> Boards:
        client, program = self._client, self._program
        tables = {client.name(it): client.rows(it) for it in program.board_tables}
        rows = [row for found in tables.values() for row in found]
        boards = Boards(program, program.boards(rows), self._options())
        admitted = [it for it in boards.every if not boards.reason_to_withhold(it)]
        filled = [name for name, found in tables.items() if found]
        guards.require_permissions(self._reached, filled, admitted)
        self._reached.boards, self._reached.filled = admitted, filled
        return boards

    def _begin(self, threads: Kind, posts: Kind, members: Kind) -> None:
        """Posts are read with their threads. Summed up first, no change meanwhile is missed."""
        self._progress("Asking the forum", 0, None)
        sums, of_threads, of_members = map(self._all_digests, (posts, threads, members))
        stored = state.stored_thread_blocks(self._database)
        with self._database.writing():
            state.save_digests(self._database, posts.name, sums)
            for kind, blocks in (threads, [*of_threads, *stored]), (members, [*of_members]):
                state.save_digests(self._database, kind.name, dict.fromkeys(blocks, UNREAD))
            state.save_reached(self._database, self._reached)

    def _take_news(self) -> None:
        database, reached, mirror = self._database, self._reached, self._mirror
        mirror.follow(self._boards())
        while ids := self._client.ids_after(self._program.post, "id", reached.last_post, BATCH):
            mirror.arrivals(ids)
            reached.last_post = ids[-1]
            state.save_reached(database, reached)
        mirror.posts(state.waiting(database, _MOST_WAITING), words=False)
        state.save_reached(database, reached)
        self._screen()
        self._news_at = time.monotonic()

    def _read_history(self, kind: Kind, read: Callable[[Collection[int]], None]) -> None:
        blocks = state.unread_blocks(self._database, kind.name)
        for done, block in enumerate(blocks):
            self._progress(f"Reading {kind.name}", done, len(blocks))
            digest = self._digests(kind, range(block, block + 1)).get(block)
            self._read_block(kind, block, digest, read)

    def _sweep(self, kind: Kind) -> None:
        share = self._share(kind, self._reached.sweeps.get(kind.name, 0))
        newest = self._client.last_id(*kind.tables[0]) // BLOCK + 1 - NEWEST_BLOCKS
        for blocks in range(max(newest, 0), _END), range(share.start, min(share.stop, newest)):
            now, before = (
                self._digests(kind, blocks),
                state.digests(self._database, kind.name, blocks),
            )
            for block in sorted(now.keys() | before.keys(), reverse=True):
                if now.get(block) != before.get(block):
                    self._read_block(kind, block, now.get(block), kind.read)
        self._reached.sweeps[kind.name] = share.stop if share.stop < newest else 0
        state.save_reached(self._database, self._reached)

    def _read_block(
        self, kind: Kind, block: int, digest: str | None, read: Callable[[Collection[int]], None]
    ) -> None:
        read(range(block * BLOCK, (block + 1) * BLOCK))
        state.save_digests(self._database, kind.name, {block: digest})
        self._screen()
        if time.monotonic() - self._news_at > _NEWS_SECONDS:
            guards.require_content(self._database, self._client, full=True)
            self._take_news()

    def _share(self, kind: Kind, start: int) -> range:
        return range(start, self._client.block_after(*kind.tables[0], start, SHARE) or _END)

    def _shares(self, kind: Kind) -> Iterator[range]:
        """So that no query keeps the server busy for long."""
        share = range(0)
        while share.stop < _END:
            yield (share := self._share(kind, share.stop))

    def _all_digests(self, kind: Kind) -> dict[int, str]:
        shares = (self._digests(kind, share) for share in self._shares(kind))
        return {block: digest for found in shares for block, digest in found.items()}

    def _digests(self, kind: Kind, blocks: range) -> dict[int, str]:
        found: defaultdict[int, str] = defaultdict(str)
        for table, field in kind.tables if blocks else ():
            sums = self._client.checksums(table, field, blocks, self._reached.boards)
            for block, total in sums.items():
                found[block] += f"{table.table} {total} "
        if kind.name == MEMBERS:  # a ban runs out with no change to its row
            return {block: f"{digest}{time.time() // DAY}" for block, digest in found.items()}
        return found
