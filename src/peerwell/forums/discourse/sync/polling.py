"""One run of sync. Each thread is saved as it is read, so the next run carries on from a kill."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count, product
from urllib.parse import urlencode

from peerwell.accounts.member_sessions import MemberSessions
from peerwell.errors import InputError
from peerwell.forums.discourse.sync import state
from peerwell.forums.discourse.sync.client import Client, ForumError, NotShownError, RateLimitError
from peerwell.forums.discourse.sync.mirror import UNKNOWN, Mirror, look_up
from peerwell.forums.discourse.sync.shapes import Latest, LiveCategory, ThreadLine
from peerwell.records import Progress
from peerwell.sources.exclusions import Exclusions
from peerwell.store.database import DAY, WEEK

RECHECKED_THREADS = 30
RECHECKED_LIVELY_THREADS = 10
RECHECKED_PROFILES = 15
CATEGORY_SECONDS = 120
_WHOLE_LIST_SECONDS = DAY
_LATEST = "/latest.json?order=activity&per_page=100"  # or a category's own order would hold


class Poll:
    def __init__(self, mirror: Mirror, client: Client, progress: Progress, full: bool) -> None:
        self._mirror, self._database = mirror, mirror.database
        self._client, self._progress, self._full = client, progress, full
        self._asked: set[int] = set()
        self._out_of_sight: set[str] = set()
        self._categories_at = 0.0

    def update_categories(self, site: list[LiveCategory], excluded: Sequence[str] | None) -> None:
        """A large forum's /site.json leaves some out, so those that matter are asked for."""
        mirror = self._mirror
        self._asked = set()
        groups = set(state.thread_groups(self._database).values())
        known = {category.id: category for category in site}
        for category_id in {*mirror.categories, *(int(it) for it in groups if it.isdecimal())}:
            look_up(self._client, category_id, known, self._asked)
        if mirror.forum.excluded:
            mirror.leave_out(mirror.forum.excluded)
        if excluded is not None:
            mirror.leave_out(_ids_of(excluded, list(known.values())), only=starts_afresh(excluded))
        mirror.save_categories(known.values())
        self._categories_at = time.time()

    def drop_closed_categories(self) -> None:
        """What a backup brought from a restricted category stays if this key cannot see it."""
        closed = self._mirror.closed_threads()
        named = state.named_groups(self._database)
        for thread, group in state.thread_groups(self._database).items():
            if group in named and closed.get(thread) == UNKNOWN:
                self._out_of_sight.add(thread)
                del closed[thread]
        if UNKNOWN in closed.values():
            self._require_working_forum()
        self._mirror.drop_threads(list(closed), "category no longer public")

    def read_lists(self, keep_import_exclusions: bool) -> None:
        """Note which threads are due. The whole list also shows moves that bump nothing."""
        mirror, began = self._mirror, time.time()
        outdated = began - mirror.forum.listed_at > _WHOLE_LIST_SECONDS
        whole = self._full or outdated or mirror.forum.listed_without != mirror.left_out()
        stored = state.thread_groups(self._database)
        groups, newest = set(stored.values()), 0.0
        listed: set[str] = set()
        for path in self._lists():
            for lines in self._pages(path, 0 if whole else mirror.forum.bumped_at):
                self._progress("Listing threads", len(listed), None)
                if keep_import_exclusions and stored:
                    self._exclude_as_imported(lines, groups)
                listed |= self._note_lines(lines, stored)
                newest = max(newest, *(line.active_at() for line in lines))
        if tagged := state.thread_tags(self._database):  # a tag may have been hidden since
            hidden = self._client.hidden_tags or frozenset()
            state.note_news(self._database, [it for it in tagged if hidden & tagged[it]])
        if self._full:
            state.forget_reached(self._database)
        if whole:
            state.note_news(self._database, stored.keys() - (() if self._full else listed))
            mirror.save(listed_at=began, listed_without=mirror.left_out())
        until = mirror.forum.history_until or min(newest or began, mirror.forum.started_at)
        mirror.save(bumped_at=min(newest, began), history_until=until)

    def threads(self) -> list[str]:
        """Those that are due, then those longest unread: an edit or a deletion bumps nothing.

        Most edits and hidings are of recent posts, so the week's threads have a queue of their own.
        """
        due = state.due_threads(self._database)
        passed = self._out_of_sight.union(due)
        unread = [it for it in state.longest_unread(self._database) if it not in passed]
        lively = state.longest_unread(self._database, time.time() - WEEK)
        lively = [it for it in lively if it not in passed][:RECHECKED_LIVELY_THREADS]
        chosen = dict.fromkeys([*due, *lively, *unread[:RECHECKED_THREADS]])
        return [it for it in chosen if it.isdecimal()]

    def read_thread(self, thread: str) -> None:
        """A first run can take hours, in which a category may close."""
        if time.time() - self._categories_at > CATEGORY_SECONDS:
            self.update_categories(self._client.categories(), None)
            self.drop_closed_categories()
        if thread in self._out_of_sight:
            return
        began = time.time()
        try:
            self._mirror.pull(self._client, thread, began)
        except RateLimitError:
            raise
        except NotShownError:
            self._require_working_forum()
            self._confirm_gone(thread, began)
        except (ForumError, InputError) as error:
            self._require_working_forum()
            state.note_reading(self._database, thread, None)
            self._mirror.report.notices.append(f"Thread {thread} is left for the next run: {error}")

    def read_profiles(self, between: Callable[[], None]) -> None:
        others = None if self._full else RECHECKED_PROFILES
        names, unread = state.profiles_to_read(self._database, others), 0
        for done, (member, name) in enumerate(names.items()):
            self._progress("Reading profiles", done, len(names))
            between()
            try:
                user = self._client.user(member, name)
            except RateLimitError:
                raise
            except ForumError:
                self._require_working_forum()
                user = None
            state.note_profile(self._database, member, user.suggestible() if user else None)
            if user and user.is_suspended():
                MemberSessions(self._database).end_all(member)
            unread += user is None
        if unread:
            self._mirror.report.notices.append(
                f"Profiles that the forum did not show: {unread:,}. A new member is not suggested "
                "until theirs is read, which may need an API key."
            )

    def _confirm_gone(self, thread: str, began: float) -> None:
        """Ask again, since the refusal may have come from an outage that has just ended."""
        try:
            self._mirror.pull(self._client, thread, began)
        except NotShownError:
            self._mirror.drop_thread(thread, "deleted", began)

    def _require_working_forum(self) -> None:
        """A refusal says something of one thread only while the forum shows others."""
        for line in self._client.get(_LATEST, Latest).topic_list.topics[:5]:
            try:
                self._client.first_page(str(line.id))
            except RateLimitError:
                raise
            except ForumError:
                continue
            return
        raise ForumError(
            "The forum shows no thread at all, which sync does not take for deletion. "
            "Check that it is up and that the API key may read threads."
        )

    def _lists(self) -> Iterator[str]:
        """The main list, then one for each thing that it leaves out as muted."""
        categories = [f"&category={category}" for category in self._mirror.muted()]
        tags = [f"&{urlencode({'tags[]': tag})}" for tag in self._client.muted_tags()]
        return map("".join, product([_LATEST], ["", *categories], ["", *tags]))

    def _pages(self, path: str, since: float) -> Iterator[list[ThreadLine]]:
        """Pinned threads come first whatever their age, so they never end the list."""
        seen: set[int] = set()
        for page in count():
            found = self._client.get(f"{path}&page={page}", Latest).topic_list
            if not (lines := [line for line in found.topics if line.id not in seen]):
                return
            yield lines
            seen.update(line.id for line in lines)
            unpinned = [line for line in lines if not line.pinned]
            if not found.more_topics_url or (unpinned and unpinned[-1].active_at() < since):
                return

    def _note_lines(self, lines: list[ThreadLine], stored: dict[str, str]) -> set[str]:
        """Returns the public threads. Any other is read only if it is stored, to remove it."""
        mirror = self._mirror
        mirror.learn_categories(self._client, (line.category_id for line in lines), self._asked)
        marks = {
            str(it.id): it.mark() for it in lines if not mirror.reason_to_withhold(it.as_page())
        }
        state.note_marks(self._database, marks)
        closed = {str(line.id) for line in lines} - marks.keys()
        state.note_news(self._database, closed & stored.keys())
        return set(marks)

    def _exclude_as_imported(self, lines: list[ThreadLine], groups: set[str]) -> None:
        """A public category whose threads an import left out was excluded on purpose."""
        mirror = self._mirror
        for line in lines:
            if (
                str(line.category_id) not in groups
                and not mirror.reason_to_withhold(line.as_page())
                and state.is_withdrawn(self._database, "thread", str(line.id))
            ):
                mirror.leave_out([line.category_id])
                mirror.report.notices.append(
                    f"Category {line.category_id} stays out, as it did in an import. "
                    "To take it in, sync with no group left out (--exclude-group '')."
                )


def starts_afresh(excluded: Sequence[str] | None) -> bool:
    """Only an empty list, or an empty name, lets in the groups that were left out before."""
    return excluded is not None and (not excluded or "" in excluded)


def _ids_of(groups: Sequence[str], categories: list[LiveCategory]) -> tuple[int, ...]:
    exclusions = Exclusions(filter(None, groups))
    ids = tuple(category.id for category in categories if exclusions.cover(category.names()))
    try:
        exclusions.require_all_met()
    except InputError as error:
        raise InputError(f"Cannot sync with the forum: {error}.") from None
    return ids
