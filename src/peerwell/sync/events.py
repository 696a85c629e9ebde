"""Webhook events. Any may be a repeat, a replay or late, and its name is not signed.

So an event that hides something is believed at once, and one that shows something only if it is
newer than all that is known. Otherwise the forum is asked. Either way the topic is due.
"""

import time
from contextlib import suppress

from peerwell.records import Skipped
from peerwell.sources.discourse_json import ANONYMISED, Page, PostStream
from peerwell.store import sync_state
from peerwell.sync.client import Client, ForumError
from peerwell.sync.mirror import RESTRICTED, UNKNOWN, Erase, Mirror
from peerwell.sync.shapes import Event, LiveCategory, SentPost, TopicLine, User


class Receiver:
    """Before the first sync there is no address, and events can only remove."""

    def __init__(self, mirror: Mirror, erase: Erase) -> None:
        self._mirror, self._database, self._erase = mirror, mirror.database, erase
        self._address = mirror.forum.address

    def apply(self, name: str, event: Event) -> None:
        if event.post:
            self._post(event.post, name == "post_destroyed")
        elif event.topic:
            self._topic(event.topic, name == "topic_destroyed")
        elif event.user:
            self._user(event.user, name)
        elif event.category:
            self._category(event.category)

    def _post(self, post: SentPost, destroyed: bool) -> None:
        topic = str(post.topic_id)
        page = Page(
            post.topic_id,
            PostStream([]),
            post.topic_archetype,
            slug=post.topic_slug,
            category_id=post.category_id,
            visible=True,  # a post does not say, so it is believed only in a stored thread
        )
        if reason := "deleted" if destroyed else post.reason_to_withhold():
            self._mirror.merge([Skipped(reason, str(post.id))])
            if post.post_number == 1 and reason != "system note":  # its topic may go with it
                self._mirror.drop_threads([topic], reason)
            self._note_news(topic)
        elif self._admits(page):
            with self._database.writing():
                if believed := self._is_news(post):
                    self._mirror.add_reply(post, page)
            if not believed:
                self._ask_forum(page)

    def _is_news(self, post: SentPost) -> bool:
        database, topic = self._database, str(post.topic_id)
        return (
            post.post_number > 1
            and sync_state.group_of(database, topic) == str(post.category_id)
            and post.changed_at.timestamp() > sync_state.read_at(database, topic)
            and sync_state.thread_of(database, str(post.id)) in (None, topic)
            and not sync_state.is_withdrawn(database, "post", str(post.id))
        )

    def _topic(self, topic: TopicLine, destroyed: bool) -> None:
        if destroyed:
            self._mirror.drop_threads([str(topic.id)], "deleted")
            self._note_news(str(topic.id))
        elif self._admits(topic.as_page()):
            self._ask_forum(topic.as_page())

    def _admits(self, page: Page) -> bool:
        """Removes the thread if it is no longer public."""
        topic, mirror = str(page.id), self._mirror
        reason = mirror.reason_to_withhold(page) if self._address else page.reason_to_withhold()
        group = sync_state.group_of(self._database, topic)
        if (
            reason == UNKNOWN
            and group == str(page.category_id)
            and mirror.is_named(page.category_id)
        ):
            return False  # the key cannot see it, but the backup's readers still may
        if not self._address and self._moved_to_named(page):
            reason = reason or RESTRICTED
        if not reason or group is not None:
            self._note_news(topic)
        if reason:
            mirror.drop_threads([topic], reason)
        return bool(self._address and not reason)

    def _note_news(self, topic: str) -> None:
        sync_state.note_news(self._database, [topic])

    def _moved_to_named(self, page: Page) -> bool:
        group = sync_state.group_of(self._database, str(page.id))
        return group != str(page.category_id) and self._mirror.is_named(page.category_id)

    def _ask_forum(self, page: Page) -> None:
        try:
            with Client(self._address, hurried=True) as client:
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
        member = str(user.id)
        anonymised = ANONYMISED.fullmatch(user.username) and (
            event == "user_anonymized" or (user.email or "").endswith("@anonymized.invalid")
        )
        if anonymised or (event == "user_destroyed" and not self._still_there(user)):
            self._erase(member)
        elif event == "user_suspended" or not user.suggestible():
            sync_state.hold(self._database, member)

    def _still_there(self, user: User) -> bool:
        """Erasure cannot be undone, and any user event could be resent under this name."""
        if not self._address:
            return False
        member = str(user.id)
        names = {user.username, *sync_state.member_names(self._database, [member]).values()}
        with suppress(ForumError), Client(self._address, hurried=True) as client:
            return any(client.user(member, name) for name in names)
        return False
