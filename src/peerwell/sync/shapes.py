"""What the live API and the webhook send, beyond what saved topics hold."""

import hashlib
import re
from datetime import UTC, datetime

from msgspec import Struct

from peerwell.sources.discourse_json import (
    ANONYMISED,
    Category,
    Instant,
    Page,
    PostStream,
    TopicPost,
)

_ANONYMOUS_MODE = re.compile(r"anonymous\d*")
_MUTED = 0


class LiveCategory(Category):
    notification_level: int | None = None

    @property
    def muted(self) -> bool:
        return self.notification_level == _MUTED


class LiveSite(Struct):
    categories: list[LiveCategory]


class OneCategory(Struct):
    category: LiveCategory


class TopicLine(Struct):
    """A topic as a list or a webhook describes it."""

    id: int
    title: str = ""
    archetype: str | None = None
    visible: bool | None = None
    deleted_at: str | None = None
    category_id: int | None = None
    pinned: bool | None = None
    posts_count: int | None = None
    bumped_at: Instant | None = None
    last_posted_at: Instant | None = None

    def mark(self) -> str:
        line = (self.title, self.category_id, self.posts_count, self.bumped_at, self.last_posted_at)
        return hashlib.sha256(repr(line).encode()).hexdigest()[:16]

    def active_at(self) -> float:
        times = filter(None, (self.bumped_at, self.last_posted_at))
        return max((moment.timestamp() for moment in times), default=0.0)

    def as_page(self) -> Page:
        return Page(
            self.id,
            PostStream([]),
            self.archetype,
            category_id=self.category_id,
            visible=self.visible,
            deleted_at=self.deleted_at,
        )


class TopicList(Struct):
    topics: list[TopicLine]
    more_topics_url: str | None = None


class Latest(Struct):
    topic_list: TopicList


class UserOptions(Struct):
    hide_profile: bool | None = None
    hide_profile_and_presence: bool | None = None


class User(Struct):
    id: int
    username: str
    email: str | None = None
    staged: bool | None = None
    profile_hidden: bool | None = None
    suspended_till: Instant | None = None
    silenced_till: Instant | None = None
    user_option: UserOptions | None = None

    def suggestible(self) -> bool:
        options, now = self.user_option or UserOptions(), datetime.now(UTC)
        return not (
            self.staged
            or self.profile_hidden
            or options.hide_profile
            or options.hide_profile_and_presence
            or ANONYMISED.fullmatch(self.username)
            or _ANONYMOUS_MODE.fullmatch(self.username)
            or any(end and end > now for end in (self.suspended_till, self.silenced_till))
        )


class Profile(Struct):
    user: User


class SentPost(TopicPost, kw_only=True):
    topic_id: int
    topic_slug: str | None = None
    topic_archetype: str | None = None
    category_id: int | None = None


class Event(Struct):
    post: SentPost | None = None
    topic: TopicLine | None = None
    user: User | None = None
    category: LiveCategory | None = None


class Waiting(Struct):
    wait_seconds: float = 0


class Refusal(Struct):
    """Discourse's own error, as opposed to a page from whatever stands in front of it."""

    errors: list[str]
    extras: Waiting | None = None
