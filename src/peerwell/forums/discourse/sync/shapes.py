"""What the live API and the webhook send, beyond what saved threads hold."""

import re
from datetime import UTC, datetime

from msgspec import Struct

from peerwell.files import digest
from peerwell.forums.discourse.fields import (
    ANONYMISED,
    Category,
    Instant,
    Page,
    PostStream,
    ServedPost,
    Tag,
    names_of,
)

_ANONYMOUS_MODE = re.compile(r"anonymous\d*")
_MUTED = 0
_EVERYONE = {"0", "everyone"}  # that group, by id or by name


class LiveCategory(Category):
    notification_level: int | None = None
    has_children: bool | None = None

    @property
    def muted(self) -> bool:
        return self.notification_level == _MUTED


class LiveSite(Struct):
    categories: list[LiveCategory] = []
    lazy_load_categories: bool = False


class CategoryPage(Struct):
    categories: list[LiveCategory]


class CategoryList(Struct):
    category_list: CategoryPage


class TagGroup(Struct):
    permissions: dict[str, int]  # by group of users
    tags: list[str | Tag] = []
    tag_names: list[str] = []  # the older form

    def hidden_tags(self) -> tuple[str, ...]:
        is_open = not self.permissions or _EVERYONE & self.permissions.keys()
        return () if is_open else names_of([*self.tags, *self.tag_names])


class TagGroups(Struct):
    tag_groups: list[TagGroup]


class OneCategory(Struct):
    category: LiveCategory


class ThreadLine(Struct):
    """A thread as a list or a webhook describes it."""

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
        return digest(repr(line).encode())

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


class ThreadList(Struct):
    topics: list[ThreadLine]
    more_topics_url: str | None = None


class Latest(Struct):
    topic_list: ThreadList


class UserOptions(Struct):
    hide_profile: bool | None = None
    hide_profile_and_presence: bool | None = None


class Address(Struct):
    email: str | None = None

    def is_anonymised(self) -> bool:
        """Only Discourse can set this address, since nobody can confirm it."""
        return (self.email or "").endswith("@anonymized.invalid")


class User(Address, kw_only=True):
    id: int
    username: str
    muted_tags: list[str | Tag] = []  # shown to that user alone
    staged: bool | None = None
    profile_hidden: bool | None = None
    suspended_till: Instant | None = None
    silenced_till: Instant | None = None
    user_option: UserOptions | None = None

    def is_suspended(self) -> bool:
        return bool(self.suspended_till and self.suspended_till > datetime.now(UTC))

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


class SentPost(ServedPost, kw_only=True):
    topic_id: int
    topic_slug: str | None = None
    topic_archetype: str | None = None
    category_id: int | None = None

    def as_page(self) -> Page:
        return Page(
            self.topic_id,
            PostStream([]),
            self.topic_archetype,
            slug=self.topic_slug,
            category_id=self.category_id,
            visible=True,  # a post does not say, so it is believed only in a stored thread
        )


class Event(Struct):
    solved: SentPost | None = None  # an answer was accepted, or is so no longer
    post: SentPost | None = None
    topic: ThreadLine | None = None
    user: User | None = None
    category: LiveCategory | None = None


class Waiting(Struct):
    wait_seconds: float = 0


class Refusal(Struct):
    """Discourse's own error, as opposed to a page from whatever stands in front of it."""

    errors: list[str]
    extras: Waiting | None = None
