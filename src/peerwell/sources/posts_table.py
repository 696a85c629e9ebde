"""Records from the posts table, in a file or as rows in memory."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC
from itertools import chain
from typing import Any

from peerwell.errors import InputError
from peerwell.records import Place, Post, Record, Skipped, UnnamedRow, Unthreaded, hash_words
from peerwell.sources import cells
from peerwell.sources.archives import Export
from peerwell.sources.columns import Columns, Row, Schema, converted
from peerwell.sources.exclusions import EXCLUDED, Exclusions
from peerwell.sources.options import DEFAULT_OPTIONS, ReadOptions
from peerwell.sources.privacy_columns import (
    DELETED,
    PRIVACY_COLUMNS,
    PRIVATE,
    is_private_channel,
    reason_to_withhold,
)
from peerwell.sources.tables import read_table
from peerwell.sources.times import at_time_of_day, with_times
from peerwell.text.markup import plain_text, plain_title

POSTS = Schema(
    columns={
        "post_id": "id message_id comment_id",
        "thread_id": "topic_id discussion_id conversation_id thread",
        "parent_id": "parent parent_post_id reply_to reply_to_id in_reply_to in_reply_to_id",
        "author": "author_id user_id member_id poster_id sender_id user username member poster "
        "posted_by sender from screen_name nickname author_name",
        "created_at": "created created_utc created_on creation_date date_created posted_at posted "
        "posted_on date_posted post_date published_at sent_at timestamp datetime date_time date "
        "post_time time",
        "group": "groups category categories category_name forum forum_name board subreddit "
        "group_name group_id category_id forum_id",
        "channel": "",
        "title": "subject topic_title thread_title post_title post_subject",
        "text": "body content message post_text post_content selftext cooked raw comment post",
        "author_name": "display_name username screen_name nickname",
        "url": "permalink link post_url",
        "tags": "tag",
        "views": "view_count",
        "likes": "like_count upvotes",
        "recipient": "recipient_id recipients receiver receiver_id to to_user to_user_id sent_to",
        "edited_at": "updated_at modified_at last_edited",
        "time_of_day": "time post_time",
        **dict.fromkeys(PRIVACY_COLUMNS, ""),
    },
    required=("author", "created_at"),
)
REMOVED_MARKS = ("[deleted]", "[removed]")
_NO_PARENT = ("0", "-1", "-")

# For each column, the field of a Post that it fills. A private tie has only the first few.
_TIE_FIELDS: dict[str, tuple[str, Callable[[object], object]]] = {
    "post_id": ("id", cells.identifier),
    "author": ("author", cells.identifier),
    "author_name": ("author_name", cells.name),
    "channel": ("channel", cells.name),
}
_POST_FIELDS = _TIE_FIELDS | {
    "thread_id": ("thread_id", cells.identifier),
    "parent_id": ("parent_id", cells.identifier),
    "group": ("groups", cells.identifiers),
    "tags": ("tags", cells.identifiers),
    "url": ("url", cells.name),
    "views": ("views", lambda cell: cells.count(cell, "views")),
    "likes": ("likes", lambda cell: cells.count(cell, "likes")),
    "title": ("title", lambda cell: plain_title(cells.long_text(cell))),
    "text": ("text", lambda cell: plain_text(cells.long_text(cell))),
}
_STATED_BY = {column: field for column, (field, _) in _POST_FIELDS.items()}


def read_posts_table(export: Export, options: ReadOptions) -> Iterator[Record]:
    columns = Columns(POSTS, options.columns)
    exclusions = Exclusions(options.exclude_groups)
    yield from _records(read_table(export, columns, options), options, exclusions)
    if options.exclude_groups and not columns.found("group"):
        raise InputError(
            f"it has no column for the group, so {options.exclude_groups[0]!r} cannot be left "
            "out; say which it is (--column group=HEADER)"
        )
    yield from exclusions.missing()
    if not (columns.found("thread_id") or columns.found("parent_id")):
        yield Unthreaded()
    yield from columns.notices()


def read_rows(
    rows: Iterable[Mapping[str, Any]], options: ReadOptions = DEFAULT_OPTIONS
) -> Iterator[Record]:
    """Records from mappings with the posts table's columns, under the same rules as a file.

    A mapping may be an update, so its post says which fields it left unstated.
    """
    exclusions = Exclusions(options.exclude_groups)
    columns = Columns(POSTS, options.columns)
    named = (_checked(row, columns) for row in columns.from_objects(enumerate(rows, 1)))
    return _records(named, options, exclusions)


def _checked(row: Row, columns: Columns) -> Row:
    """With no text and a name that means nothing here, the text is likely under that name."""
    number, values = row
    if columns.unused and not ({"text", "recipient"} & values.keys() or reason_to_withhold(values)):
        raise InputError(
            f"row {number} has no text, and these names are not known: "
            f"{', '.join(columns.unused)}; put its words under the name text"
        )
    values["unstated"] = tuple(it for name, it in _STATED_BY.items() if name not in values)
    return row


def with_real_parents(rows: Iterable[Row], id_column: str = "post_id") -> Iterator[Row]:
    """Empties a parent_id that stands for none: the post's own id, or a 0 that is no post's id."""
    stand_ins, emptied = set(_NO_PARENT), set()

    def mend(row: dict[str, Any]) -> None:
        own, parent = cells.identifier(row.get(id_column)), cells.identifier(row["parent_id"])
        if own in stand_ins and parent != own:
            if own in emptied:
                raise InputError(
                    f"its id is {own}, which earlier rows give as their parent_id and may mean "
                    "none; move it above them, or empty those cells"
                )
            stand_ins.remove(own)
        if parent in stand_ins:
            emptied.add(parent)
        if parent in stand_ins or parent == own:
            row["parent_id"] = ""

    for number, row in rows:
        if "parent_id" in row:
            try:
                mend(row)
            except InputError as error:
                raise InputError(f"row {number}: {error}") from None
        yield number, row


def _records(rows: Iterable[Row], options: ReadOptions, exclusions: Exclusions) -> Iterator[Record]:
    closed = _ClosedThreads(exclusions)
    written = map(_with_time_of_day, with_real_parents(rows))
    timed = with_times(written, ("created_at", "edited_at"), options)
    return chain.from_iterable(converted(timed, lambda row: _row_records(row, closed)))


def _with_time_of_day(row: Row) -> Row:
    values = row[1]
    if "time_of_day" in values and values.get("created_at"):
        values["created_at"] = at_time_of_day(values["created_at"], values["time_of_day"])
    return row


def _row_records(row: dict[str, Any], closed: "_ClosedThreads") -> list[Record]:
    reason = reason_to_withhold(row)
    if row.get("created_at") is None:
        if reason:  # what is left of a deleted post may have no date
            place = _place(row, cells.identifier(row.get("post_id")))
            return [closed.take(place, reason) or Skipped(reason, place.id, place=place)]
        if "created_at" not in row:
            raise InputError(
                "it has no created_at; say which key holds its date (--column created_at=KEY)"
            )
        raise InputError("its created_at is empty; give it a date, or remove it if it is no post")
    post = _post(row)
    if unnamed := not post.id:
        # The time as written, so that naming another zone for it makes no other post.
        post.id = _content_id(post, post.created_at.replace(tzinfo=UTC).isoformat())
    post.created_at = post.created_at.astimezone(UTC)
    record = _unless_withheld(post, row, reason, closed)
    if unnamed and record is not post:
        words = hash_words("" if post.text in REMOVED_MARKS else post.text or post.title)
        return [record, UnnamedRow(post.id, post.author, post.created_at, words, post.groups)]
    return [record]


def _unless_withheld(
    post: Post, row: dict[str, Any], reason: str, closed: "_ClosedThreads"
) -> Post | Skipped:
    if post.recipient:  # a tie is private by nature, and none of its words are kept
        return post if reason in ("", PRIVATE) else Skipped(reason, post.id)
    if post.text in REMOVED_MARKS:
        reason = DELETED
    elif post.channel and is_private_channel(post.channel):
        reason = PRIVATE
    if skipped := closed.take(post, reason):
        # Without a thread, only its place leads to the replies that were listed before it.
        return skipped if skipped.thread_id else replace(skipped, place=_place(row, post.id))
    if reason == PRIVATE and not post.parent_id:  # it may be the post that opened its thread
        return Skipped(reason, post.id, post.thread_id, 1, post.edited_at, post.created_at)
    if reason:
        return Skipped(reason, post.id, edited_at=post.edited_at, place=_place(row, post.id))
    return post


def _place(row: dict[str, Any], post_id: str) -> Place:
    thread, parent = (cells.identifier(row.get(name)) for name in ("thread_id", "parent_id"))
    groups, titled = cells.identifiers(row.get("group")), bool(row.get("title"))
    return Place(post_id, thread, parent, groups, row.get("created_at"), titled)


def _post(row: dict[str, Any]) -> Post:
    post = Post("", "", row["created_at"], edited_at=row.get("edited_at"))
    post.unstated = row.get("unstated", ())
    if "recipient" in row:
        post.recipient = "|".join(cells.identifiers(row["recipient"]))
    fields = _TIE_FIELDS if post.recipient else _POST_FIELDS
    for column, cell in row.items():
        if cell != "" and column in fields:
            field, convert = fields[column]
            setattr(post, field, convert(cell))
    if post.author in REMOVED_MARKS:
        post.author = ""
    return post


def _content_id(post: Post, clock: str) -> str:
    """The same however the row was saved. Counters are left out, since they grow."""
    place = (post.thread_id, post.parent_id, post.channel, post.recipient, *post.groups)
    parts = (post.author, clock, post.title, post.text, *place)
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=10).hexdigest()


class _ClosedThreads:
    """Threads that are left out whole: replies seldom repeat their thread's group or privacy."""

    def __init__(self, exclusions: Exclusions) -> None:
        self._exclusions = exclusions
        self._threads: dict[str, str] = {}
        self._posts: dict[str, str] = {}

    def take(self, post: Post | Place, own_reason: str) -> Skipped | None:
        thread = post.thread_id or ("" if post.parent_id else post.id)
        reason: str | None
        if self._exclusions.cover(post.groups):
            reason = EXCLUDED
        elif own_reason == PRIVATE and thread == post.id and not post.parent_id:
            reason = PRIVATE
        else:
            reason = self._threads.get(thread) or self._posts.get(post.parent_id)
        if not reason:
            return None
        if post.id:
            self._posts[post.id] = reason
        if thread:
            self._threads[thread] = reason
        return Skipped(reason, post.id, thread)
