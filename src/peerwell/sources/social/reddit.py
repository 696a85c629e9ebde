"""Reddit's submissions and comments, as Pushshift and Arctic Shift publish them."""

from typing import Any

import numpy as np
from msgspec import Struct, field
from msgspec.json import Decoder

from peerwell.records import Post, Record, Skipped
from peerwell.sources import limits
from peerwell.sources.social.line_format import (
    UNREADABLE,
    Count,
    Id,
    LineFormat,
    Name,
    own_words,
    unix_time,
)
from peerwell.sources.withholding import (
    BOT,
    DELETED,
    REPOST,
    is_reddit_bot,
    is_removal_notice,
    is_removed_title,
    subreddit_reason,
)
from peerwell.text.markup import plain_title

NOBODY = "[deleted]"


class _Meta(Struct):
    was_deleted_later: bool | None = None


class _Item(Struct):
    id: Id
    created_utc: float | str
    author: Name | None = None
    subreddit: Name | None = None
    subreddit_type: str | None = None
    link_id: Name | None = None
    parent_id: Name | Count | None = None
    title: str | None = None
    selftext: str | None = None
    body: str | None = None
    score: Count | None = None
    edited: bool | float | str | None = None
    crosspost_parent: str | None = None
    removed_by_category: str | None = None
    meta: _Meta | None = field(default=None, name="_meta")


_decode = Decoder(_Item).decode


def reason_to_withhold(author: str, text: str) -> str:
    """What the name and text alone show, for other formats that carry Reddit's posts too."""
    if is_removal_notice(text):
        return DELETED
    return BOT if is_reddit_bot(author) else ""


def _recognises(value: dict[str, Any]) -> bool:
    keys = value.keys()
    return keys >= {"id", "created_utc"} and (
        keys >= {"link_id", "body"} or keys >= {"title", "selftext"} or "is_self" in keys
    )


def _read(line: bytes) -> list[Record]:
    item = _decode(line)
    is_comment = item.title is None
    if is_comment and (item.body is None or not item.link_id):
        return [Skipped(UNREADABLE)]
    # Comments and submissions are numbered apart, so only the prefix makes an id unique.
    post_id = _full_name(item.id, "t1_" if is_comment else "t3_")
    text = (item.body if is_comment else item.selftext) or ""
    if reason := _reason(item, text):
        return [Skipped(reason, post_id)]
    thread_id = _full_name(item.link_id or "", "t3_") if is_comment else post_id
    post = Post(
        id=post_id,
        author="" if item.author == NOBODY else item.author or "",
        created_at=unix_time(item.created_utc),
        thread_id=thread_id,
        groups=(item.subreddit,) if item.subreddit else (),
        channel="comment" if is_comment else "submission",
        text=own_words(text, opens=not is_comment),
        url=f"https://www.reddit.com/comments/{thread_id[3:]}",
        likes=None if item.score is None else max(item.score, 0),
    )
    if is_comment:
        post.parent_id = _full_name(item.parent_id, "t1_") if item.parent_id else thread_id
        post.url += f"/_/{post_id[3:]}"
    else:
        post.title = plain_title(limits.within_post_limit(item.title or ""))
    edited = str(item.edited).replace(".", "", 1).isdigit() and float(item.edited or 0)
    if edited > post.created_at.timestamp():
        post.edited_at = unix_time(edited)
    return [post]


def _reason(item: _Item, text: str) -> str:
    if reason := subreddit_reason(item.subreddit_type or ""):
        return reason
    if item.meta and item.meta.was_deleted_later:
        return "deleted later"
    if item.removed_by_category or is_removed_title(item.title or ""):
        return DELETED
    if item.crosspost_parent:
        return REPOST
    return reason_to_withhold(item.author or "", text)


def _full_name(item_id: str | int, prefix: str) -> str:
    if isinstance(item_id, str):
        return item_id if item_id.startswith(("t1_", "t3_")) else prefix + item_id
    return prefix + np.base_repr(item_id, 36).lower()


REDDIT = LineFormat("reddit", _recognises, _read)
