"""The fields that are read from Discourse's JSON, and what they say about privacy."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Struct

from peerwell.errors import InputError

Shape = TypeVar("Shape")
Instant = Annotated[datetime, msgspec.Meta(tz=True)]
Count = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]

ANONYMISED = re.compile(r"anon\d+")  # the name that Discourse leaves such a member
LIKE = 2  # among the actions on a post
_REGULAR, STAFF_COLOUR, _WHISPER = 1, 2, 4  # types of post


class Action(Struct):
    id: int
    count: Count | None = None


class ServedPost(Struct):
    id: int
    post_number: int
    post_type: int
    created_at: Instant
    updated_at: Instant | None = None
    user_id: int | None = None
    username: str | None = None
    cooked: str | None = None
    reply_to_post_number: int | None = None
    hidden: bool | None = None
    cooked_hidden: bool | None = None
    user_deleted: bool | None = None
    deleted_at: str | None = None
    user_suspended: bool | None = None
    staged: bool | None = None
    actions_summary: tuple[Action, ...] = ()
    action_code: str | None = None  # what an automatic note reports
    is_localized: bool | None = None
    raw: Any = None  # Markdown, unless a plugin has replaced the editor
    accepted_answer: bool | None = None  # from the Solved plugin

    @property
    def changed_at(self) -> datetime:
        return self.updated_at or self.created_at

    @property
    def lacks_own_words(self) -> bool:
        return bool(self.is_localized) and not isinstance(self.raw, str)

    def likes(self) -> int:
        return sum(action.count or 0 for action in self.actions_summary if action.id == LIKE)

    def reason_to_withhold(self) -> str:
        if self.post_type == _WHISPER:
            return "private"
        if self.deleted_at or self.user_deleted:
            return "deleted"
        if self.hidden or self.cooked_hidden:
            return "hidden"
        written = self.post_type == _REGULAR or (
            self.post_type == STAFF_COLOUR and not self.action_code
        )
        if not written or (self.user_id is not None and self.user_id <= 0):
            return "system note"
        return ""


class PostStream(Struct):
    posts: list[ServedPost]
    stream: list[int] | None = None  # every post's id
    too_long_to_list: bool = msgspec.field(default=False, name="isMegaTopic")  # 10,000 posts


class Tag(Struct):
    name: str


def names_of(tags: Iterable[str | Tag]) -> tuple[str, ...]:
    return tuple(tag if isinstance(tag, str) else tag.name for tag in tags)


class Page(Struct):
    """Some of a thread's posts. /t/ID/posts.json gives them without the thread's own fields."""

    id: int
    post_stream: PostStream
    archetype: str | None = None
    title: str = ""
    slug: str | None = None
    category_id: int | None = None
    destination_category_id: int | None = None  # set on a shared draft
    visible: bool | None = None
    deleted_at: str | None = None
    last_posted_at: Instant | None = None
    views: Count | None = None
    tags: list[str | Tag] | None = None
    details: dict[str, Any] | None = None

    def was_signed_in(self) -> bool:
        """A visitor's copy grants no right, such as `can_edit` or `can_create_post`."""
        return any(key.startswith("can_") and held for key, held in (self.details or {}).items())

    def tag_names(self) -> tuple[str, ...]:
        return names_of(self.tags or ())

    def latest_change(self) -> datetime | None:
        """The earliest that this page can have been saved."""
        times = [self.last_posted_at, *(post.changed_at for post in self.post_stream.posts)]
        return max(filter(None, times), default=None)

    def reason_to_withhold(self) -> str:
        if self.archetype not in ("regular", "banner") or self.destination_category_id:
            return "private"
        if self.deleted_at:
            return "deleted"
        return "" if self.visible else "unlisted topic"


class Category(Struct):
    id: int
    name: str
    read_restricted: bool
    slug: str = ""
    parent_category_id: int | None = None

    def names(self) -> tuple[str, ...]:
        return str(self.id), self.name, self.slug


class Site(Struct):
    categories: list[Category] = []  # absent or partial where the forum loads them lazily


def decode(content: bytes, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f"it is not JSON as Discourse serves it ({error}); download it again or remove it"
        ) from None
