"""Webhook events. Any may be a repeat, a replay or late, and its name is not signed.

So an event that hides something is believed at once, and one that shows something only if it is
newer than all that is known. Otherwise the forum is asked. Either way the thread is due, and one
that the forum fails to give is asked for again.
"""

import time
from collections.abc import Callable

from peerwell.accounts.member_sessions import MemberSessions
from peerwell.forums.discourse.fields import ANONYMISED, Page
from peerwell.forums.discourse.links import profile_link
from peerwell.forums.discourse.sync import doubts, state
from peerwell.forums.discourse.sync.client import Client, ForumError
from peerwell.forums.discourse.sync.credentials import key_headers, saved_key
from peerwell.forums.discourse.sync.mirror import RESTRICTED, UNKNOWN, Mirror
from peerwell.forums.discourse.sync.shapes import Event, LiveCategory, SentPost, ThreadLine, User
from peerwell.records import Member, Skipped

Erase = Callable[[str], object]
_ENDS_SESSIONS = ("user_logged_out", "user_suspended", "user_destroyed")


class Receiver:
    """Before the first sync there is no address, and events can only remove."""

    def __init__(self, mirror: Mirror, erase: Erase) -> None:
        self._mirror, self._database, self._erase = mirror, mirror.database, erase
        self._address = mirror.forum.address

    def apply(self, name: str, event: Event) -> None:
        if event.post:
            self._post(event.post, name == "post_destroyed")
        elif event.solved:  # the forum is asked, since another reply may have lost the mark
            if self._admits(page := event.solved.as_page()):
                self._ask_forum(page)
        elif event.topic:
            self._thread(event.topic, name == "topic_destroyed")
        elif event.user:
            self._user(event.user, name)
        elif event.category:
            self._category(event.category)

    def _post(self, post: SentPost, destroyed: bool) -> None:
        thread, page = str(post.topic_id), post.as_page()
        if reason := "deleted" if destroyed else post.reason_to_withhold():
            self._mirror.merge([Skipped(reason, str(post.id))])
            if post.post_number == 1 and reason != "system note":  # its thread may go with it
                self._mirror.drop_threads([thread], reason)
            self._note_news(thread)
        elif self._admits(page):
            with self._database.writing():
                if believed := self._is_news(post):
                    self._mirror.add_reply(post, page)
            if not believed:
                self._ask_forum(page)

    def _is_news(self, post: SentPost) -> bool:
        database, thread = self._database, str(post.topic_id)
        return (
            post.post_number > 1
            and not post.lacks_own_words
            and not self._mirror.category_reason(post.category_id)
            and state.group_of(database, thread) == str(post.category_id)
            and post.changed_at.timestamp() > state.read_at(database, thread)
            and state.thread_of(database, str(post.id)) in (None, thread)
            and not state.is_withdrawn(database, "post", str(post.id))
        )

    def _thread(self, thread: ThreadLine, destroyed: bool) -> None:
        if destroyed:
            self._mirror.drop_threads([str(thread.id)], "deleted")
            self._note_news(str(thread.id))
        elif self._admits(thread.as_page()):
            self._ask_forum(thread.as_page())

    def _admits(self, page: Page) -> bool:
        """Removes the thread if it is no longer public. A new category may be a public one."""
        thread, mirror = str(page.id), self._mirror
        reason = mirror.reason_to_withhold(page) if self._address else page.reason_to_withhold()
        group = state.group_of(self._database, thread)
        if (
            reason == UNKNOWN
            and group == str(page.category_id)
            and mirror.is_named(page.category_id)
        ):
            return False  # the key cannot see it, but the backup's readers still may
        if not self._address and self._moved_to_named(page):
            reason = reason or RESTRICTED
        if not reason or group is not None:
            self._note_news(thread)
        if reason:
            mirror.drop_threads([thread], reason)
        return bool(self._address and reason in ("", UNKNOWN))

    def _client(self) -> Client:
        return Client(self._address, for_webhook=True, key=key_headers(saved_key(self._database)))

    def _note_news(self, thread: str) -> None:
        state.note_news(self._database, [thread])

    def _moved_to_named(self, page: Page) -> bool:
        group = state.group_of(self._database, str(page.id))
        return group != str(page.category_id) and self._mirror.is_named(page.category_id)

    def _ask_forum(self, page: Page) -> None:
        state.note_missed(self._database, str(page.id))  # first, in case of a kill
        try:
            with self._client() as client:
                self._mirror.pull(client, str(page.id), time.time())
        except ForumError:
            if self._moved_to_named(page):  # it must not stay open until the forum answers
                self._mirror.drop_threads([str(page.id)], RESTRICTED)
                self._note_news(str(page.id))

    def _category(self, category: LiveCategory) -> None:
        if not category.read_restricted:
            return
        mirror = self._mirror
        if self._address:
            mirror.save_categories([*mirror.categories.values(), category])
        else:
            mirror.categories[category.id] = category
        closed = [it for it, reason in mirror.closed_threads().items() if reason == RESTRICTED]
        mirror.drop_threads(closed, RESTRICTED)

    def _user(self, user: User, event: str) -> None:
        member, database = str(user.id), self._database
        if event in _ENDS_SESSIONS or user.is_suspended():
            MemberSessions(database).end_all(member)
        if user.is_anonymised():
            self._erase(member)
        elif event == "user_destroyed":
            self._destroyed(user)
        elif event == "user_suspended" or not user.suggestible():
            with database.writing():
                state.hold(database, member)
                if ANONYMISED.fullmatch(name := user.username):  # which raises a doubt
                    state.rename(database, [Member(member, name, profile_link(name))])

    def _destroyed(self, user: User) -> None:
        """Erasure cannot be undone, and any user event could be resent under this name."""
        member = str(user.id)
        stored = state.member_names(self._database, [member])
        try:
            if not self._still_there(member, {user.username, *stored.values()}):
                self._erase(member)
        except ForumError:
            if stored:
                state.hold(self._database, member)
                doubts.note_deleted(self._database, member)
            else:
                self._erase(member)

    def _still_there(self, member: str, names: set[str]) -> bool:
        if not self._address:
            return False
        with self._client() as client:
            return any(client.user(member, name) for name in names)
