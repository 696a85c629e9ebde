"""Statuses and stream events from Mastodon's API."""

from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.json import Decoder

from peerwell.records import AccountWithdrawn, Member, Post, Record, Skipped
from peerwell.sources import limits
from peerwell.sources.social.line_format import (
    NOT_A_POST,
    Count,
    Id,
    LineFormat,
    Name,
    iso_time,
    languages,
    own_words,
)
from peerwell.sources.withholding import (
    BOT,
    CLOSED,
    DELETED,
    PRIVATE,
    REPOST,
    consent_reason,
)
from peerwell.text.markup import html_text

DIRECT = "direct"
UNLISTED = "unlisted"


class Consent(Struct, kw_only=True):
    """An account's switches. One that is null was never set, or is unknown to its server."""

    discoverable: bool | None = None
    indexable: bool | None = None
    noindex: bool | None = None

    def objection(self) -> str:
        return consent_reason(self.noindex, self.indexable, self.discoverable)


class _Account(Consent):
    acct: Id
    url: Name | None = None
    bot: bool | None = None
    suspended: bool | None = None

    def full_name(self) -> str:
        """A server leaves its own domain off the names of its accounts."""
        host = "" if "@" in self.acct else urlsplit(self.url or "").hostname
        return f"{self.acct}@{host}" if host else self.acct


class _Status(Struct):
    id: Id
    created_at: str
    account: _Account
    visibility: str
    content: str = ""
    spoiler_text: str | None = None
    in_reply_to_id: Name | None = None
    url: Name | None = None
    language: str | None = None
    edited_at: str | None = None
    favourites_count: Count | None = None
    local_only: bool | None = None
    reblog: "_Status | None" = None


class _Event(Struct):
    event: str = ""
    payload: str = ""  # JSON within a string or, for a deletion, an id


_decode_event = Decoder(_Event).decode
_decode_status = Decoder(_Status).decode


def status_text(warning: str | None, content: str) -> str:
    """A content warning is the author's words too, and often names the condition."""
    body = html_text(limits.within_post_limit(content))
    return f"{own_words(warning or '')}\n{body}".strip()


def _recognises(value: dict[str, Any]) -> bool:
    account = value.get("account")
    if isinstance(account, dict):
        return "acct" in account and "content" in value
    return value.keys() >= {"event", "payload", "stream"}


def _read(line: bytes) -> list[Record]:
    message = _decode_event(line)
    if not message.event:
        return _records(_decode_status(line))
    if message.event in ("update", "status.update"):
        return _records(_decode_status(message.payload))
    return [Skipped(DELETED, message.payload) if message.event == "delete" else Skipped(NOT_A_POST)]


def _records(status: _Status) -> list[Record]:
    if status.reblog:
        return [Skipped(REPOST), *_records(status.reblog)]
    account, author = status.account, status.account.full_name()
    if status.visibility != "public" or status.local_only:
        reason = status.visibility if status.visibility in (DIRECT, UNLISTED) else PRIVATE
        return [Skipped(reason, status.id)]
    if account.bot:
        return [Skipped(BOT, status.id)]
    if reason := CLOSED if account.suspended else account.objection():
        return [AccountWithdrawn(reason, status.id, author=author)]
    post = Post(
        id=status.id,
        author=author,
        created_at=iso_time(status.created_at),
        parent_id=status.in_reply_to_id or "",
        text=status_text(status.spoiler_text, status.content),
        url=status.url or "",
        likes=status.favourites_count,
        edited_at=iso_time(status.edited_at) if status.edited_at else None,
        language=languages([status.language]),
    )
    return [post, Member(author, author, account.url or "", bool(account.discoverable))]


MASTODON = LineFormat("mastodon", _recognises, _read, withdraws=True)
