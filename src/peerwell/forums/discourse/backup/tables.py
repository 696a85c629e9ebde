"""The allow-list: the only tables and columns that are read from a backup.

A column has a default only if some versions of Discourse lack it. Times are UTC.
"""

from datetime import UTC, datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from peerwell.forums.discourse.fields import STAFF_COLOUR, Count, ServedPost

Flag = Literal["t", "f"] | None
Id = Annotated[int, Meta(gt=-(2**53), lt=2**53)]
Small = Annotated[int, Meta(ge=0, lt=2**31)]
Time = Annotated[datetime, Meta(tz=False)]

UNDATED = datetime.fromtimestamp(0, UTC)


class Row(Struct, gc=False):
    pass


class Dated(Row, kw_only=True):
    """A dump does not say when it was made, so its latest time stands for that."""

    created_at: Time | None = None
    updated_at: Time | None = None

    def times(self) -> tuple[datetime | None, ...]:
        return self.created_at, self.updated_at


class PostState(Dated):
    id: Id
    topic_id: Small
    user_id: Id | None
    post_number: Small
    post_type: int
    hidden: Flag
    user_deleted: Flag
    deleted_at: Time | None
    hidden_at: Time | None = None
    action_code: str | None = None

    def times(self) -> tuple[datetime | None, ...]:
        return self.created_at, self.updated_at, self.deleted_at, self.hidden_at

    def reason_to_withhold(self) -> str:
        as_served = ServedPost(
            self.id,
            self.post_number,
            self.post_type,
            UNDATED,
            user_id=self.user_id,
            hidden=self.hidden == "t",
            user_deleted=self.user_deleted == "t" or self.deleted_at is not None,
            action_code=self.action_code,
        )
        # Staff give the colour by revising a post. One that had it from the start is Discourse's
        # own note of a moderator's action.
        unrevised = self.updated_at is not None and self.updated_at == self.created_at
        automatic = self.post_type == STAFF_COLOUR and unrevised
        return as_served.reason_to_withhold() or ("system note" if automatic else "")


class PostText(PostState, kw_only=True):
    created_at: Time
    cooked: str
    reply_to_post_number: Small | None


class Topic(Dated):
    id: Small
    title: str
    archetype: str
    category_id: Id | None
    visible: Flag
    deleted_at: Time | None
    slug: str | None = None
    subtype: str | None = None
    views: Count | None = None

    def times(self) -> tuple[datetime | None, ...]:
        return self.created_at, self.updated_at, self.deleted_at


class User(Dated):
    id: Id
    username: str
    active: Flag
    staged: Flag = None
    suspended_till: Time | None = None
    silenced_till: Time | None = None
    silenced: Flag = None  # this and `blocked` are older forms of `silenced_till`
    blocked: Flag = None
    last_seen_at: Time | None = None

    def times(self) -> tuple[datetime | None, ...]:
        return self.created_at, self.updated_at, self.last_seen_at


class UserOption(Row):
    user_id: Id
    hide_profile: Flag = None
    hide_profile_and_presence: Flag = None


class AnonymousUser(Row):
    """Never `master_user_id`, which would say who is behind the account."""

    user_id: Id


class UserField(Row):
    """Never `value`, for the same reason."""

    user_id: Id
    name: str


class Category(Dated):
    id: Id
    name: str
    read_restricted: Flag
    slug: str | None = None
    parent_category_id: Id | None = None

    def names(self) -> tuple[str, ...]:
        return str(self.id), self.name, self.slug or ""


class CategoryGroup(Dated):
    category_id: Id
    group_id: Id


class GroupUser(Dated):
    group_id: Id
    user_id: Id


class SharedDraft(Row):
    topic_id: Id


class PostAction(Dated):
    post_id: Id
    post_action_type_id: int
    deleted_at: Time | None


class TopicAnswer(Row):
    answer_post_id: Id


class SolvedTopic(Row):
    answer_post_id: Id | None = None


class PostField(Row):
    """Never `value`: any plugin may keep anything there."""

    post_id: Id
    name: str


class Tag(Row):
    id: Id
    name: str


class TopicTag(Row):
    topic_id: Id
    tag_id: Id


class TagGroupMembership(Row):
    tag_id: Id
    tag_group_id: Id


class TagGroupPermission(Row):
    tag_group_id: Id
    group_id: Id


class Participant(Row):
    topic_id: Id
    user_id: Id


class SiteSetting(Dated):
    name: str
    value: str | None


class TopicUser(Row):
    user_id: Id
    topic_id: Id
    last_read_post_number: int | None
    notification_level: int | None


class CategoryUser(Row):
    user_id: Id
    category_id: Id
    notification_level: int | None


class Mute(Row):
    user_id: Id
    muted_user_id: Id


class Ignore(Row):
    user_id: Id
    ignored_user_id: Id
    expiring_at: Time | None = None


FIRST_READING: dict[str, type[Row]] = {
    "anonymous_users": AnonymousUser,
    "categories": Category,
    "category_groups": CategoryGroup,
    "discourse_solved_solved_topics": SolvedTopic,
    "discourse_solved_topic_answers": TopicAnswer,
    "group_users": GroupUser,
    "ignored_users": Dated,
    "muted_users": Dated,
    "post_actions": PostAction,
    "post_custom_fields": PostField,
    "posts": PostState,
    "shared_drafts": SharedDraft,
    "site_settings": SiteSetting,
    "tag_group_memberships": TagGroupMembership,
    "tag_group_permissions": TagGroupPermission,
    "tags": Tag,
    "topic_allowed_users": Participant,
    "topic_tags": TopicTag,
    "topics": Topic,
    "user_custom_fields": UserField,
    "user_histories": Dated,
    "user_options": UserOption,
    "users": User,
}
SECOND_READING: dict[str, type[Row]] = {
    "category_users": CategoryUser,
    "ignored_users": Ignore,
    "muted_users": Mute,
    "posts": PostText,
    "topic_users": TopicUser,
}
