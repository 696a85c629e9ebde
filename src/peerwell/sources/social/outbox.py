"""Mastodon's personal archive, which holds all that one account wrote, private or not."""

import re
from collections.abc import Iterator
from functools import partial

from msgspec import Raw, Struct
from msgspec.json import Decoder

from peerwell.records import Post, Record, Skipped
from peerwell.sources.social.line_format import (
    NOT_A_POST,
    Id,
    Name,
    iso_time,
    languages,
    read_or_skip,
)
from peerwell.sources.social.mastodon import DIRECT, UNLISTED, Consent, status_text
from peerwell.sources.withholding import BOT, PRIVATE, REPOST

# The archive's likes and bookmarks have ordered items too, but those are bare addresses.
_ACTIVITIES = re.compile(rb'"orderedItems"\s*:\s*\[\s*\{')
_PUBLIC = frozenset(("https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public"))


class Actor(Consent):
    """The archive's actor.json."""

    type: str = ""

    def reason_to_withhold(self) -> str:
        if self.type in ("Service", "Application"):
            return BOT
        return self.objection()


class Outbox(Struct, rename="camel"):
    ordered_items: list[Raw]


class _Note(Struct, rename="camel"):
    id: Id
    published: str
    to: tuple[str, ...] = ()
    cc: tuple[str, ...] = ()
    summary: str | None = None
    content: str = ""
    content_map: dict[str, str] | None = None
    in_reply_to: Name | None = None
    url: Name | None = None
    updated: str | None = None


class _Activity(Struct):
    type: str
    actor: Id
    object: _Note | str


_decode = Decoder(_Activity).decode


def is_outbox(first_bytes: bytes) -> bool:
    return bool(_ACTIVITIES.search(first_bytes))


def outbox_records(outbox: Outbox, actor: Actor) -> Iterator[Record]:
    for item in outbox.ordered_items:
        yield from read_or_skip(partial(_read, actor), bytes(item))


def _read(actor: Actor, item: bytes) -> list[Record]:
    activity = _decode(item)
    note = activity.object
    if activity.type != "Create" or isinstance(note, str):
        return [Skipped(REPOST if activity.type == "Announce" else NOT_A_POST)]
    if reason := _audience_reason(note) or actor.reason_to_withhold():
        return [Skipped(reason, note.id)]
    post = Post(
        id=note.id,
        author=activity.actor,
        created_at=iso_time(note.published),
        parent_id=note.in_reply_to or "",
        text=status_text(note.summary, note.content),
        url=note.url or "",
        edited_at=iso_time(note.updated) if note.updated else None,
        language=languages(note.content_map or ()),
    )
    return [post]


def _audience_reason(note: _Note) -> str:
    if _PUBLIC.intersection(note.to):
        return ""
    if _PUBLIC.intersection(note.cc):
        return UNLISTED
    return PRIVATE if any(address.endswith("/followers") for address in note.to) else DIRECT
