"""Applies what the forum says to the store. An admin's key sees everything, so this filters."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from peerwell.forums import saved
from peerwell.forums.connection import add_up
from peerwell.forums.discourse.fields import Page, ServedPost
from peerwell.forums.discourse.saved_threads import (
    TRANSLATED,
    group_record,
    member_record,
    post_record,
)
from peerwell.forums.discourse.sync import state
from peerwell.forums.discourse.sync.client import Client, NotShownError
from peerwell.forums.discourse.sync.shapes import LiveCategory, OneCategory
from peerwell.forums.discourse.sync.state import Forum
from peerwell.records import ImportReport, Member, Record, Skipped, ThreadListing
from peerwell.sources.exclusions import EXCLUDED, Exclusions
from peerwell.store.database import DAY, Database, as_time
from peerwell.store.merging.import_choices import Choice, forget_choices, load_choices, save_choices
from peerwell.store.merging.merge import merge_records
from peerwell.store.revisions import current_revision

UNKNOWN, RESTRICTED = "unknown category", "restricted category"
WHOLE_READING_SECONDS = DAY
_LEFT_OUT = "exclude_groups"  # among the import choices


class Mirror:
    """Adds up what it did in `report`."""

    def __init__(self, database: Database, forum: Forum) -> None:
        self.database = database
        self.report = ImportReport()
        self._adopt(forum)

    def _adopt(self, forum: Forum) -> None:
        self.forum = forum
        self._read_exclusions()
        known = msgspec.json.decode(forum.categories, type=list[LiveCategory])
        self.categories = {category.id: category for category in known}

    def save(self, **changes: object) -> None:
        self.forum = state.save_forum(self.database, self.forum, **changes)

    def left_out(self) -> tuple[str, ...]:
        """The groups that the user left out. Imports and sync share one list."""
        return tuple(it.item for it in load_choices(self.database) if it.option == _LEFT_OUT)

    def leave_out(self, categories: Iterable[int | None], only: bool = False) -> None:
        with self.database.writing():
            if only:
                forget_choices(
                    self.database, [Choice(_LEFT_OUT, it, True) for it in self.left_out()]
                )
            save_choices(self.database, [Choice(_LEFT_OUT, str(it), True) for it in categories])
            self.save(excluded=())
        self._read_exclusions()

    def _read_exclusions(self) -> None:
        self._exclusions = Exclusions([*self.left_out(), *map(str, self.forum.excluded)])

    def save_categories(self, categories: Iterable[LiveCategory]) -> None:
        """A change in what is public calls for a new look at the whole list of threads."""
        before, covers = self.admitted(), self._exclusions.cover
        left_out = {id_ for id_, it in self.categories.items() if covers(it.names())}
        self.categories = now = {category.id: category for category in categories}
        if renamed := [it for it in left_out & now.keys() if not covers(now[it].names())]:
            self.leave_out(renamed)
        changes = {} if self.admitted() == before else {"listed_at": 0}
        self.save(categories=msgspec.json.encode(list(self.categories.values())), **changes)

    def learn_categories(self, client: Client, ids: Iterable[int | None], asked: set[int]) -> None:
        known = dict(self.categories)
        for category_id in ids:
            look_up(client, category_id, known, asked)
        if known != self.categories:
            self.save_categories(known.values())

    def muted(self) -> list[int]:
        """The public categories that the forum's main list leaves out."""

        def is_muted(category_id: int | None) -> bool:
            category = self.categories.get(category_id or 0)
            return bool(category and (category.muted or is_muted(category.parent_category_id)))

        return sorted(filter(is_muted, self.admitted()))

    def admitted(self) -> set[int]:
        return {category for category in self.categories if not self.category_reason(category)}

    def category_reason(self, category_id: int | None) -> str:
        """Why a category stays out, or ''. A parent's restriction covers its children."""
        if category_id is None:
            return "private"
        named = self.is_named(category_id)
        visited: set[int] = set()
        while category_id is not None:
            category = self.categories.get(category_id)
            if category is None or category_id in visited:
                return UNKNOWN
            if category.read_restricted and not named:
                return RESTRICTED
            if self._exclusions.cover(category.names()):
                return EXCLUDED
            visited.add(category_id)
            category_id = category.parent_category_id
        return ""

    def reason_to_withhold(self, page: Page) -> str:
        return page.reason_to_withhold() or self.category_reason(page.category_id)

    def is_named(self, category_id: int | None) -> bool:
        return str(category_id) in state.named_groups(self.database)

    def pull(self, client: Client, thread: str, began: float) -> None:
        """Read a thread and make the store agree with it, in one transaction."""
        page = client.first_page(thread)
        self._adopt(state.load_forum(self.database) or self.forum)  # a webhook may have come
        if self.reason_to_withhold(page) == UNKNOWN:
            self.learn_categories(client, [page.category_id], set())
        if reason := self.reason_to_withhold(page):
            self.drop_thread(thread, reason, began)
            return
        if page.tags:
            hidden = client.hidden_tags
            page.tags = [it for it in page.tag_names() if hidden is not None and it not in hidden]
        passed = self._add_posts(client, page, began)
        posts = list({post.id: post for post in page.post_stream.posts}.values())
        public = [post for post in posts if not post.reason_to_withhold()]
        records = list(self._records(page, posts, partly=bool(passed)))
        if not passed:
            records += _listing(page, posts, began)
        with self.database.writing():
            state.reinstate(self.database, thread, (str(post.id) for post in public), began)
            self._merge_posts(records, public, current_names=True)
            state.note_reading(self.database, thread, began)
            if page.post_stream.too_long_to_list:
                reached = max(passed, posts[-1].post_number)
                state.note_reached(self.database, thread, reached, None if passed else began)

    def add_reply(self, post: ServedPost, page: Page) -> None:
        number = post.reply_to_post_number or 1
        parent = state.post_numbered(self.database, str(page.id), number)
        self._merge_posts([post_record(post, page, parent)], [post], current_names=False)

    def drop_thread(self, thread: str, reason: str, began: float) -> None:
        with self.database.writing():
            self.drop_threads([thread], reason)
            state.note_reading(self.database, thread, began)

    def drop_threads(self, threads: Sequence[str], reason: str) -> None:
        """One that was never stored leaves no trace, so a backup import can still name it."""
        with self.database.writing():
            stored = [it for it in threads if state.group_of(self.database, it) is not None]
            self.merge([Skipped(reason, thread_id=thread, count=0) for thread in stored])
            state.forget_marks(self.database, threads)

    def closed_threads(self) -> dict[str, str]:
        """The stored threads whose category stays out, each with the reason."""
        groups = state.thread_groups(self.database)
        reasons = {
            it: self.category_reason(int(it)) for it in set(groups.values()) if it.isdecimal()
        }
        return {thread: reasons[group] for thread, group in groups.items() if reasons.get(group)}

    def merge(self, records: Sequence[Record]) -> None:
        if not records:
            return
        with self.database.writing():
            before = current_revision(self.database).latest
            done = merge_records(self.database, records, live=True)
            began = self.forum.started_at
            saved.mark_live(self.database, before, self.forum.history_until or began, began)
        add_up(self.report, done)

    def _add_posts(self, client: Client, page: Page, began: float) -> int:
        """Returns the number up to which the posts past the first page were not read again.

        A thread too long to list takes over 500 requests, so it is read whole only now and then.
        """
        if not page.post_stream.too_long_to_list:
            client.add_other_posts(page)
            return 0
        thread, passed = str(page.id), 0
        if state.group_of(self.database, thread) == str(page.category_id):
            passed = state.reached(self.database, thread, began - WHOLE_READING_SECONDS)
        client.add_later_posts(page, passed)
        return passed

    def _records(self, page: Page, posts: Sequence[ServedPost], partly: bool) -> Iterator[Record]:
        yield group_record(self.categories[page.category_id or 0])
        numbered = {it.post_number: str(it.id) for it in posts if not it.reason_to_withhold()}
        for post in posts:
            if reason := post.reason_to_withhold():
                yield Skipped(reason, str(post.id))
            elif post.lacks_own_words:
                yield Skipped(TRANSLATED)
            else:
                parent = numbered.get(number := post.reply_to_post_number or 1, "")
                if partly and not parent:
                    parent = state.post_numbered(self.database, str(page.id), number)
                yield post_record(post, page, "" if parent == str(post.id) else parent)

    def _merge_posts(
        self, records: Sequence[Record], posts: Sequence[ServedPost], current_names: bool
    ) -> None:
        """A post does not show a hidden profile, so a new author waits for theirs to be read."""
        authors = _authors(posts)
        with self.database.writing():
            known = state.member_names(self.database, authors)
            self.merge(records)
            for author in authors.values():
                if current_names or author.id not in known:
                    state.rename(self.database, [author])
                if author.id not in known or not author.suggestible:
                    state.hold(self.database, author.id)


def look_up(
    client: Client, category_id: int | None, known: dict[int, LiveCategory], asked: set[int]
) -> None:
    """Add a category and those above it to `known`, as far as the forum shows them."""
    while category_id is not None and not (category_id in known or category_id in asked):
        asked.add(category_id)
        try:
            category = client.get(f"/c/{category_id}/show.json", OneCategory).category
        except NotShownError:
            return
        known[category.id] = category
        category_id = category.parent_category_id


def _listing(page: Page, posts: Sequence[ServedPost], began: float) -> Iterator[Record]:
    listed = page.post_stream.stream or [post.id for post in posts]
    if (missing := len(listed) - len(posts)) > 0:
        yield Skipped("listed, but not served by the forum", count=missing)
    yield ThreadListing(str(page.id), tuple(map(str, listed)), as_time(began))


def _authors(posts: Sequence[ServedPost]) -> dict[str, Member]:
    return {str(post.user_id): member_record(post) for post in posts if post.user_id}
