"""The utterances of a ConvoKit corpus. Its pickles are never opened."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct, field
from msgspec.json import Decoder

from peerwell.records import Notice, Post, Record, Skipped
from peerwell.sources import limits
from peerwell.sources.social import reddit
from peerwell.sources.social.line_format import (
    UNDATED,
    Count,
    Id,
    LineFormat,
    Name,
    iso_time,
    own_words,
    unix_time,
)
from peerwell.text.markup import plain_title

_EARLIEST_UNIX = 10**8  # 1973; a smaller number is a position in the conversation


class _Meta(Struct):
    """A corpus may put anything under any name."""

    subreddit: Any = None
    title: Any = None

    def groups(self) -> tuple[str, ...]:
        name = self.subreddit if isinstance(self.subreddit, str) else ""
        return (name,) if 0 < len(name) <= limits.NAME_CHARACTERS else ()


class Conversation(_Meta):
    """An entry of conversations.json, whose metadata is bare in old corpora."""

    meta: _Meta | None = None


class _Utterance(Struct):
    id: Id | Count
    text: str
    speaker: Name | Count | None = None
    user: Name | Count | None = None
    conversation_id: Name | Count | None = None
    root: Name | Count | None = None
    reply_to: Name | Count | None = None
    written_reply_to: Name | Count | None = field(default=None, name="reply-to")
    timestamp: float | str | None = None
    meta: _Meta | None = None


_decode = Decoder(_Utterance).decode


def _recognises(value: dict[str, Any]) -> bool:
    keys = value.keys()
    return keys >= {"id", "text", "timestamp"} and (
        keys >= {"speaker", "conversation_id"} or keys >= {"user", "root"}
    )


def _read(line: bytes) -> list[Record]:
    item = _decode(line)
    post_id, author = str(item.id), _either(item.speaker, item.user)
    if reason := reddit.reason_to_withhold(author, item.text):
        return [Skipped(reason, post_id)]
    parent_id = _either(item.written_reply_to, item.reply_to)
    post = Post(
        id=post_id,
        author="" if author == reddit.NOBODY else author,
        created_at=_time(item.timestamp),
        thread_id=_either(item.conversation_id, item.root),
        parent_id="" if parent_id == post_id else parent_id,
        groups=item.meta.groups() if item.meta else (),
        text=own_words(item.text),
    )
    return [post]


def _either(*spellings: str | int | None) -> str:
    return next((str(value) for value in spellings if value is not None), "")


def _time(stamp: float | str | None) -> datetime:
    try:
        number = float(stamp or 0)
    except ValueError:
        try:
            return iso_time(str(stamp))
        except ValueError:
            return UNDATED
    for per_second in 1, 10**3, 10**6, 10**9:
        if _EARLIEST_UNIX <= number / per_second < 70 * _EARLIEST_UNIX:
            return unix_time(number / per_second)
    return UNDATED


def in_conversations(
    records: Iterable[Record], conversations: dict[str, Conversation]
) -> Iterator[Record]:
    """Add what a line cannot know: its conversation's title and group, and any missing time."""
    latest: dict[str, datetime] = {}
    borrowed = 0
    for record in records:
        if isinstance(record, Post):
            thread = record.thread_id or record.id
            if record.created_at == UNDATED:
                if thread not in latest:
                    yield Skipped("no date")
                    continue
                record.created_at = latest[thread]
                borrowed += 1
            latest[thread] = max(record.created_at, latest.get(thread, UNDATED))
            if conversation := conversations.get(thread):
                _describe(record, conversation.meta or conversation)
        yield record
    if borrowed:
        yield Notice(
            f"Posts with no time of their own: {borrowed:,}. Each took the latest time before it "
            "in its conversation, so waits for a reply will look shorter than they were."
        )


def _describe(post: Post, meta: _Meta) -> None:
    post.groups = post.groups or meta.groups()
    if post.id == post.thread_id and isinstance(meta.title, str):
        post.title = plain_title(limits.within_post_limit(meta.title))


CONVOKIT = LineFormat("convokit", _recognises, _read)
