"""Pages, stream events, flattened tweets and compliance lists from version 2 of Twitter's API."""

from typing import Any

from msgspec import Struct, field
from msgspec.json import Decoder

from peerwell.records import AccountWithdrawn, Post, Record, Skipped
from peerwell.sources.social.line_format import (
    NOT_A_POST,
    UNREADABLE,
    Count,
    LineFormat,
    Name,
    iso_time,
    languages,
    own_words,
)
from peerwell.sources.social.tweets import address, latest_version
from peerwell.sources.withholding import DELETED, PRIVATE, REPOST, WITHHELD, is_retweet

# A table of posts may well have id, text, author_id and created_at, but none of these.
_TWEET_KEYS = ("edit_history_tweet_ids", "referenced_tweets", "public_metrics", "__twarc")
_POST_KEYS = ("edit_history_post_ids", "referenced_posts", "note_post")


class _User(Struct):
    id: Name = ""
    username: Name = ""
    protected: bool | None = None


class _Place(Struct):
    id: str = ""
    place_id: str = ""
    country_code: Name = ""


class _Note(Struct):
    text: str = ""


class _Metrics(Struct):
    like_count: Count | None = None


class _Tweet(Struct):
    id: Name = ""
    type: str = ""  # of a reference, which flattening fills with the tweet that it names
    text: str | None = None
    note_tweet: _Note | None = None
    author_id: Name = ""
    author: _User | None = None
    created_at: str = ""
    conversation_id: Name = ""
    referenced_tweets: "list[_Tweet] | None" = None
    edit_history_tweet_ids: tuple[Name, ...] = ()
    public_metrics: _Metrics | None = None
    lang: str | None = None
    geo: _Place | None = None
    withheld: dict[str, Any] | None = None
    # X has renamed these three.
    note_post: _Note | None = None
    referenced_posts: "list[_Tweet] | None" = None
    edit_history_post_ids: tuple[Name, ...] = ()

    def __post_init__(self) -> None:
        self.note_tweet = self.note_tweet or self.note_post
        self.referenced_tweets = self.referenced_tweets or self.referenced_posts
        self.edit_history_tweet_ids = self.edit_history_tweet_ids or self.edit_history_post_ids


class _Includes(Struct):
    users: tuple[_User, ...] = ()
    tweets: tuple[_Tweet, ...] = ()
    posts: tuple[_Tweet, ...] = ()
    places: tuple[_Place, ...] = ()


class _Line(_Tweet):
    data: list[_Tweet] | _Tweet | None = None
    includes: _Includes = field(default_factory=_Includes)
    action: str = ""
    reason: str = ""
    redacted_at: str = ""


class _Page:
    """Reads tweets with the authors, originals and places that came beside them."""

    def __init__(self, includes: _Includes) -> None:
        self._users = {user.id: user for user in includes.users}
        self._tweets = {tweet.id: tweet for tweet in includes.tweets + includes.posts}
        self._countries = {place.id: place.country_code for place in includes.places}

    def records(self, tweet: _Tweet) -> list[Record]:
        repeated = _reference(tweet, "retweeted")
        if repeated is None:
            return self._own_records(tweet)
        original = self._tweets.get(repeated.id, repeated)
        # Without the original there is only a cut copy under the wrong name.
        return [Skipped(REPOST), *(() if original.text is None else self._own_records(original))]

    def _own_records(self, tweet: _Tweet) -> list[Record]:
        user = tweet.author or self._users.get(tweet.author_id) or _User()
        author = tweet.author_id or user.id
        if not tweet.id or tweet.text is None:
            return [Skipped(UNREADABLE)]
        if user.protected:
            return [AccountWithdrawn(PRIVATE, tweet.id, author=author)]
        if tweet.withheld:
            return [Skipped(WITHHELD, tweet.id)]
        if is_retweet(tweet.text):
            return [Skipped(REPOST)]
        try:
            created_at = iso_time(tweet.created_at)
        except ValueError:  # the rest of the page may be sound
            return [Skipped(UNREADABLE)]
        parent = _reference(tweet, "replied_to")
        place = tweet.geo or _Place()
        post = Post(
            id=tweet.id,
            author=author,
            created_at=created_at,
            thread_id=tweet.conversation_id,
            parent_id=parent.id if parent else "",
            text=own_words((tweet.note_tweet.text if tweet.note_tweet else "") or tweet.text),
            author_name=user.username,
            url=address(tweet.id),
            likes=tweet.public_metrics.like_count if tweet.public_metrics else None,
            language=languages([tweet.lang]),
            country=(place.country_code or self._countries.get(place.place_id, "")).upper(),
        )
        return latest_version(post, tweet.edit_history_tweet_ids)


_decode = Decoder(_Line).decode


def _reference(tweet: _Tweet, kind: str) -> _Tweet | None:
    return next((other for other in tweet.referenced_tweets or () if other.type == kind), None)


def _recognises(value: dict[str, Any]) -> bool:
    data = value.get("data")
    first = data[0] if isinstance(data, list) and data else data
    if isinstance(first, dict):
        return first.keys() >= {"id", "text"}
    if "text" in value:
        return "id" in value and any(key in value for key in _TWEET_KEYS + _POST_KEYS)
    return value.get("action") == "delete" and value.keys() >= {"id", "reason"}


def _read(content: bytes) -> list[Record]:
    line = _decode(content)
    if line.action == "delete" and line.reason != "scrub_geo":
        # Lists of tweets and lists of accounts look alike, so the id may be either.
        reason = PRIVATE if line.reason == "protected" else DELETED
        when = iso_time(line.redacted_at) if line.redacted_at else None
        return [AccountWithdrawn(reason, line.id, edited_at=when, author=line.id)]
    if line.data is None and line.text is None:
        return [Skipped(NOT_A_POST)]
    page = _Page(line.includes)
    tweets = line.data if isinstance(line.data, list) else [line.data or line]
    return [record for tweet in tweets for record in page.records(tweet)]


TWITTER_V2 = LineFormat("twitter-v2", _recognises, _read, withdraws=True)
