"""Events from Bluesky's Jetstream, in both its versions."""

from datetime import UTC, datetime
from typing import Any

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from peerwell.records import AccountWithdrawn, Post, Record, Skipped
from peerwell.sources.social.line_format import (
    NOT_A_POST,
    UNREADABLE,
    Id,
    LineFormat,
    Name,
    iso_time,
    languages,
    own_words,
    unix_time,
)
from peerwell.sources.withholding import BOT, CLOSED, DELETED, OPTED_OUT, REPOST

_POSTS = "app.bsky.feed.post"
_NETWORK_OPENED = datetime(2022, 11, 1, tzinfo=UTC)
_SERVER_TROUBLE = ("desynchronized", "throttled")  # inactive, but by nobody's choice
_LABEL_REASONS = {"!no-unauthenticated": OPTED_OUT, "bot": BOT}


class _Link(Struct):
    uri: Id


class _Reply(Struct):
    root: _Link
    parent: _Link


class _Label(Struct):
    val: str


class _Labels(Struct):
    values: tuple[_Label, ...] = ()


class _Labelled(Struct, kw_only=True):
    labels: _Labels | None = None

    def reason_to_withhold(self) -> str:
        labels = self.labels.values if self.labels else ()
        return next((_LABEL_REASONS[one.val] for one in labels if one.val in _LABEL_REASONS), "")


class _Post(_Labelled, rename="camel"):
    text: str
    created_at: str = ""
    langs: list[str] | None = None
    reply: _Reply | None = None


class _Account(Struct):
    active: bool
    status: str | None = None


class _Commit(Struct):
    operation: str = ""
    collection: str = ""
    rkey: Name = ""
    record: Raw = field(default_factory=Raw)  # each collection has a shape of its own


class _Event(_Commit):
    """Version 1 nests its commit. Version 2 has it flat, inside a payload."""

    did: Name = ""
    time_us: int = 0
    time: str = ""
    commit: _Commit | None = None
    account: _Account | None = None
    payload: "_Event | None" = None

    def seen_at(self) -> datetime:
        return iso_time(self.time) if self.time else unix_time(self.time_us / 1e6)


_decode = Decoder(_Event).decode
_decode_post = Decoder(_Post).decode
_decode_profile = Decoder(_Labelled).decode


def _recognises(value: dict[str, Any]) -> bool:
    return value.keys() >= {"did", "time_us", "kind"} or (
        value.get("$type") == "message" and "payload" in value
    )


def _read(line: bytes) -> list[Record]:
    event = _decode(line)
    event = event.payload or event
    commit = event.commit or event
    if commit.collection == _POSTS:
        return [_post(event, commit)]
    if commit.collection == "app.bsky.feed.repost" and commit.record:
        return [Skipped(REPOST)]
    if reason := _reason_to_withdraw(event, commit):
        return [AccountWithdrawn(reason, author=event.did)]
    return [Skipped(NOT_A_POST)]


def _reason_to_withdraw(event: _Event, commit: _Commit) -> str:
    if event.account and not event.account.active and event.account.status not in _SERVER_TROUBLE:
        return CLOSED
    if commit.collection == "app.bsky.actor.profile" and commit.operation != "delete":
        return _decode_profile(commit.record).reason_to_withhold()
    return ""


def _post(event: _Event, commit: _Commit) -> Post | Skipped:
    if not event.did or not commit.rkey:
        return Skipped(UNREADABLE)
    uri = f"at://{event.did}/{_POSTS}/{commit.rkey}"
    seen_at = event.seen_at()
    if commit.operation == "delete":
        return Skipped(DELETED, uri, edited_at=seen_at)
    record = _decode_post(commit.record)
    if reason := record.reason_to_withhold():
        return Skipped(reason, uri)
    return Post(
        id=uri,
        author=event.did,
        created_at=_believable(record.created_at, seen_at),
        thread_id=record.reply.root.uri if record.reply else uri,
        parent_id=record.reply.parent.uri if record.reply else "",
        text=own_words(record.text),
        url=f"https://bsky.app/profile/{event.did}/post/{commit.rkey}",
        edited_at=seen_at if commit.operation == "update" else None,
        language=languages(record.langs or ()),
    )


def _believable(claimed: str, seen_at: datetime) -> datetime:
    """The author's app sets a post's time, so one that cannot be true gives way to the server's."""
    try:
        moment = iso_time(claimed)
    except ValueError:
        return seen_at
    return moment if _NETWORK_OPENED <= moment <= seen_at else seen_at


BLUESKY = LineFormat("bluesky", _recognises, _read, withdraws=True)
