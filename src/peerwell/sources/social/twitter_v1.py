"""Tweets and stream messages from version 1.1 of Twitter's API."""

from email.utils import parsedate_to_datetime
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder

from peerwell.records import AccountWithdrawn, Post, Record, Skipped
from peerwell.sources.social.line_format import (
    NOT_A_POST,
    UNREADABLE,
    Count,
    Id,
    LineFormat,
    Name,
    instant,
    languages,
    own_words,
    unix_time,
)
from peerwell.sources.social.tweets import address, latest_version
from peerwell.sources.withholding import DELETED, PRIVATE, REPOST, WITHHELD, is_retweet


class _User(Struct):
    id_str: Id
    screen_name: Name = ""
    protected: bool | None = None


class _Extended(Struct):
    full_text: str


class _Place(Struct):
    country_code: Name | None = None


class _History(Struct):
    edit_tweet_ids: tuple[Id, ...] = ()


class _Reference(Struct):
    id_str: Id


class _Deletion(Struct):
    status: _Reference
    timestamp_ms: str | int | None = None


class _Withholding(Struct):
    id: int


class _Message(Struct):
    """A tweet, a page of search results, or one of the stream's notices."""

    id_str: Name = ""
    created_at: str = ""
    user: _User | None = None
    text: str | None = None
    full_text: str | None = None
    extended_tweet: _Extended | None = None
    retweeted_status: "_Message | None" = None
    in_reply_to_status_id_str: Name | None = None
    favorite_count: Count | None = None
    lang: str | None = None
    place: _Place | None = None
    edit_history: _History | None = None
    withheld_copyright: bool | None = None
    withheld_in_countries: list[str] | None = None
    statuses: "list[_Message] | None" = None
    delete: _Deletion | None = None
    status_withheld: _Withholding | None = None


_decode = Decoder(_Message).decode


def _recognises(value: dict[str, Any]) -> bool:
    deletion = value.get("delete")
    return (
        ("id_str" in value and isinstance(value.get("user"), dict))
        or value.keys() >= {"statuses", "search_metadata"}
        or (isinstance(deletion, dict) and "status" in deletion)
    )


def _read(line: bytes) -> list[Record]:
    message = _decode(line)
    if message.delete:
        stamp = message.delete.timestamp_ms
        when = unix_time(int(stamp) / 1000) if stamp else None
        return [Skipped(DELETED, message.delete.status.id_str, edited_at=when)]
    if message.status_withheld:
        return [Skipped(WITHHELD, str(message.status_withheld.id))]
    if message.statuses is not None:
        return [record for tweet in message.statuses for record in _records(tweet)]
    return _records(message) if message.id_str else [Skipped(NOT_A_POST)]


def _records(tweet: _Message) -> list[Record]:
    if tweet.retweeted_status:
        return [Skipped(REPOST), *_records(tweet.retweeted_status)]
    text = tweet.extended_tweet.full_text if tweet.extended_tweet else tweet.full_text or tweet.text
    if tweet.user is None or text is None or not tweet.id_str:
        return [Skipped(UNREADABLE)]
    if tweet.user.protected:
        return [AccountWithdrawn(PRIVATE, tweet.id_str, author=tweet.user.id_str)]
    if tweet.withheld_copyright or tweet.withheld_in_countries:
        return [Skipped(WITHHELD, tweet.id_str)]
    if is_retweet(text):  # somebody else's words, with no original to credit
        return [Skipped(REPOST)]
    post = Post(
        id=tweet.id_str,
        author=tweet.user.id_str,
        created_at=instant(parsedate_to_datetime(tweet.created_at)),
        parent_id=tweet.in_reply_to_status_id_str or "",
        text=own_words(text),
        author_name=tweet.user.screen_name,
        url=address(tweet.id_str),
        likes=tweet.favorite_count,
        language=languages([tweet.lang]),
        country=(tweet.place.country_code or "").upper() if tweet.place else "",
    )
    return latest_version(post, tweet.edit_history.edit_tweet_ids if tweet.edit_history else ())


TWITTER_V1 = LineFormat("twitter-v1", _recognises, _read, withdraws=True)
