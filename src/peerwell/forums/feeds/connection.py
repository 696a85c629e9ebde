"""A feed is a window on the newest posts. What passes through it unseen is lost, and is said."""

import time
from contextlib import suppress
from typing import ClassVar
from urllib.parse import urlsplit

import msgspec

from peerwell.errors import InputError
from peerwell.forums import saved
from peerwell.forums.connection import Board, Checked, Connection, Field, add_up
from peerwell.forums.feeds import placing, reading
from peerwell.forums.feeds.items import Item, digest, read_item
from peerwell.records import ImportReport, Progress, Record
from peerwell.sources import limits
from peerwell.sources.fetching import HaltError, Version, typed_address
from peerwell.store.database import DAY, as_time
from peerwell.store.merging.merge import merge_records
from peerwell.store.revisions import current_revision
from peerwell.text.plurals import counted

_NO_BOARD = "Other posts"
_WARNING_SECONDS = DAY
_LONGEST_REST_SECONDS = 3600


class Position(msgspec.Struct):
    """It holds nothing of a member's."""

    started_at: float
    source: str = ""  # stands for the address and the ticks that `version` was read with
    version: Version = Version()
    seen: dict[str, str] = {}  # the last window: for each item, a digest of its words
    moments: set[str] = set()  # the same items, each with its time
    newest: float = 0
    shows_replies: bool = False
    boards: dict[str, str] = {}  # every one that was ever seen
    ticked: set[str] = set()
    gap: tuple[float, float, float] | None = None  # from, until, and when it was noticed
    new_board_at: float = 0
    resting_until: float = 0


class Feed(Connection):
    title = "Any forum, by its feed"
    about = "Through RSS or Atom. It needs no account, but shows only the newest posts."
    fields = (
        Field(
            "address",
            "Address of the feed, or of the forum",
            "Given the forum’s front page, Peerwell looks for the feed. An address that holds a "
            "secret token is kept like a password.",
            secret=True,
            harmless=reading.is_harmless,
        ),
    )
    cannot: ClassVar = {
        "history": "A feed has only the newest posts. Import an export for the earlier ones.",
        "deletions": "A post that is deleted on the forum stays here, and an edit arrives only "
        "while the post is still in the feed.",
        "closed boards": "If a board becomes private, its earlier posts stay here until you "
        "untick it.",
        "members": "A feed does not say who is banned, hides their profile or has left.",
    }

    @property
    def address(self) -> str:
        with suppress(InputError):
            parts = urlsplit(typed_address(self.values.get("address", "")))
            return f"{parts.scheme}://{parts.netloc}"
        return "a feed"

    def set_up(self) -> tuple[str, str]:
        return (
            "Choose a feed of all posts if there is one, so that replies are screened too. These "
            "are the usual endings of its address:",
            "phpBB      /app.php/feed\nbbPress    /forums/feed/\nDiscourse  /posts.rss\n"
            "XenForo    /forums/-/index.rss  (opening posts only)",
        )

    def check(self) -> Checked:
        feed = reading.find(reading.feed_address(self.values["address"]))
        items, known = _items(feed), self._position()
        boards = (known.boards if known else {}) | {it.board: it.board_name for it in items}
        notes = [f"The feed shows {counted(len(items), 'post')} now."]
        if items and not _shows_replies(items):
            notes.append(
                "It seems to list threads and not their replies, so a crisis in a reply will go "
                "unseen. Use a feed of all posts, or another kind of connection, if you can."
            )
            if all(it.replies is None for it in items):
                notes.append("Nor does it count replies, so Today cannot say who is waiting.")
        if any(it.bumps for it in items):
            notes.append(
                "The forum may cut long posts short. Only what the feed shows is screened."
            )
        if reading.tokens_in(feed.address):
            notes.append(
                "A token can show boards that are private, so only those that you tick come in."
            )
        return Checked(_boards(boards, feed.address), notes, {"address": feed.address})

    def catch_up(self, progress: Progress, full: bool) -> ImportReport:
        address, now = self.values["address"], time.time()
        before = self._position() or Position(now)
        source = digest(address, self.options())
        known = before.version if source == before.source and not full else Version()
        if now < before.resting_until:
            raise HaltError(f"{self.address} is busy, and asked Peerwell to come back later.")
        try:
            feed = reading.fetch(address, known, lambda: progress("Reading the feed", 0, None))
        except HaltError as halt:
            before.resting_until = now + min(halt.rest, _LONGEST_REST_SECONDS)
            self._merge([], before, now)
            raise
        if feed:
            items = _items(feed)
            after = _moved_on(before, items, now)
            after.source, after.version = source, feed.version
            with self.database.writing():
                self._take_in(items, before, after)
            self.parts.safety.screen_arrivals()
            if after.gap != before.gap:
                self.report.notices += self.faults()[:1]
        return self.report

    def faults(self) -> list[str]:
        position, since, found = self._position(), time.time() - _WARNING_SECONDS, []
        if position and position.gap and position.gap[2] > since:
            start, end = (f"{as_time(it):%d %b %H:%M}" for it in position.gap[:2])
            found.append(
                f"Posts written from {start} to {end} UTC may have left the forum’s feed before "
                "Peerwell read it, and so were not screened. Look for them on the forum."
            )
        if position and position.new_board_at > since:
            found.append(
                "The feed shows a new board, which is not screened until an admin ticks it on "
                "the Connect page."
            )
        return found

    def _position(self) -> Position | None:
        written = saved.load_position(self.database)
        return None if written is None else msgspec.json.decode(written, type=Position)

    def _merge(self, records: list[Record], position: Position, news_since: float) -> None:
        """Only what was written or edited after `news_since` may raise an alert."""
        with self.database.writing():
            saved.save_position(self.database, msgspec.json.encode(position).decode())
            if records:
                before = current_revision(self.database).latest
                add_up(self.report, merge_records(self.database, records, live=True))
                saved.mark_live(self.database, before, news_since, news_since)

    def _take_in(self, items: list[Item], before: Position, after: Position) -> None:
        database, now, first = self.database, time.time(), not before.source
        boards = _boards(after.boards, self.values["address"])
        ticked, placer = self.ticked(boards), placing.Placer(database)
        if not first and after.boards.keys() - before.boards.keys() and not boards[-1].public:
            after.new_board_at = now
        elif after.source != before.source:
            after.new_board_at = 0
        unticked = (before.ticked | {it.id for it in boards if it.public}) - ticked
        after.ticked = ticked
        records: list[Record] = list(placing.leaving(database, unticked))
        counts, opened = {}, set()
        for item in (it for it in items if (it.board or _NO_BOARD) in ticked):
            key = digest(item.id)
            changed = before.seen.get(key, after.seen[key]) != after.seen[key]
            thread, news = placer.place(item, changed)
            records += news
            if item.replies is not None:
                counts[thread] = item.replies
            elif not item.is_reply and (key not in before.seen or not before.shows_replies):
                opened.add(thread)
        stored_until = placing.newest_post(database)
        if first:  # an export may end before the feed begins
            missed = bool(stored_until) and not placer.met_stored
        elif missed := _has_gap(before, after, items):
            after.gap = (before.newest, min(it.at or now for it in items), now)
        blind = not (after.shows_replies or any(it.bumps for it in items))
        self._merge(records, after, now if first else after.started_at - DAY)
        certain = {it for it, replies in counts.items() if not replies}
        certain |= opened if after.shows_replies else set()
        doubted = placing.recent_unanswered(database) if missed or (blind and items) else counts
        placing.note_certainty(database, set(doubted) - certain, False)
        placing.note_certainty(database, certain, True)


def _items(feed: reading.Fetched) -> list[Item]:
    """Oldest first."""
    if len(feed.entries) > limits.FEED_ITEMS:
        raise InputError(f"The feed has more than the limit of {limits.FEED_ITEMS:,} items.")
    items = {it.id: it for it in (read_item(entry, feed.address) for entry in feed.entries[::-1])}
    return sorted(items.values(), key=lambda it: (it.at or 0, it.is_reply))


def _boards(names: dict[str, str], address: str) -> list[Board]:
    """What a feed shows to someone with no token is public."""
    public = not reading.tokens_in(address)
    return [Board(id_ or _NO_BOARD, name or _NO_BOARD, public) for id_, name in names.items()]


def _shows_replies(items: list[Item]) -> bool:
    return any(it.among_replies or it.is_reply for it in items)


def _moved_on(before: Position, items: list[Item], now: float) -> Position:
    if not items:  # a forum that hiccups has not lost its place
        return msgspec.structs.replace(before)
    counts_them = any(it.replies is not None for it in items)
    return msgspec.structs.replace(
        before,
        seen={digest(it.id): digest(it.title, it.text) for it in items},
        moments={digest(it.id, it.at) for it in items},
        newest=max(min(it.at or now, now) for it in items),
        shows_replies=_shows_replies(items) or (before.shows_replies and not counts_them),
        boards=before.boards | {it.board: it.board_name for it in items},
    )


def _has_gap(before: Position, after: Position, items: list[Item]) -> bool:
    """The window is as full as it was, and nothing in it was there before."""
    is_full = len(items) >= max(len(before.moments), 2)
    all_later = all(it.at is None or it.at >= before.newest for it in items)
    return bool(before.moments) and is_full and all_later and not before.moments & after.moments
