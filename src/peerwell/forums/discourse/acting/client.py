"""The bot's requests. Each is made once, and an error says whether the forum may have acted."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from email.utils import parsedate_to_datetime
from itertools import count, islice
from typing import Self
from urllib.parse import quote

import urllib3
from msgspec import Struct
from urllib3.exceptions import ConnectTimeoutError, HTTPError

from peerwell.errors import InputError
from peerwell.forums.discourse.fields import Instant, Page, Shape, decode
from peerwell.forums.discourse.sync.client import (
    ForumError,
    asked_wait,
    refusal_in,
    request_headers,
)
from peerwell.forums.discourse.sync.shapes import Profile, User

TIMEOUT_SECONDS = 15.0
_NOTIFY_MODERATORS = 7  # the one type of flag that can never hide a post
_MOST_BYTES = 4_000_000
_MOST_READ = 30  # of the bot's messages, in a search for one
_CLOCK_SLACK = timedelta(minutes=2)
_LONGEST_REASON = 200


class NoAnswerError(ForumError):
    """The forum may have done what was asked."""


class NotNowError(ForumError):
    """The forum did nothing, and may yet do it. It names a `wait` if it is limiting requests."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


class RefusedError(ForumError):
    """The forum did nothing, and will not."""


class Account(Struct):
    id: int
    username: str
    admin: bool = False
    can_send_private_messages: bool = True  # older forums do not say


class _Session(Struct):
    current_user: Account


class _Taken(Struct):
    id: int
    acted: bool = False


class _Post(Struct):
    id: int
    actions_summary: tuple[_Taken, ...] = ()


class _Line(Struct):
    id: int
    created_at: Instant
    bumped_at: Instant


class _List(Struct):
    topics: list[_Line]
    more_topics_url: str | None = None


class _Sent(Struct):
    topic_list: _List


class BotClient:
    def __init__(self, address: str, name: str, key: str) -> None:
        self._address, self._name, self._key = address, name, key
        # Headers travel as Latin-1, and a forum may allow other letters in names.
        as_sent = {"Api-Key": key, "Api-Username": name.encode().decode("latin-1")}
        self._pool = urllib3.PoolManager(
            headers=request_headers(address, as_sent), timeout=TIMEOUT_SECONDS, retries=False
        )
        self._clock_ahead = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.clear()

    def account(self) -> Account:
        """No granular scope allows this, so it also shows that the key may raise flags."""
        return self._ask("/session/current.json", _Session).current_user

    def user(self, name: str) -> User:
        return self._ask(f"/u/{quote(name, safe='')}.json?skip_track_visit=true", Profile).user

    def flag(self, post: str, note: str) -> None:
        fields = {"id": post, "post_action_type_id": str(_NOTIFY_MODERATORS), "message": note}
        self._ask("/post_actions.json", _Post, fields)

    def has_flagged(self, post: str) -> bool:
        taken = self._ask(f"/posts/{quote(post, safe='')}.json", _Post).actions_summary
        return any(it.id == _NOTIFY_MODERATORS and it.acted for it in taken)

    def message(self, recipient: str, title: str, text: str) -> None:
        fields = {"archetype": "private_message", "target_recipients": recipient}
        self._ask("/posts.json", _Post, fields | {"title": title, "raw": text})

    def has_sent(self, is_it: Callable[[str], bool], since: float) -> bool:
        """Looks among the bot's messages, which include the note that goes with each flag."""
        recent = list(islice(self._sent_since(since), _MOST_READ + 1))
        for thread in recent[:_MOST_READ]:
            posts = self._ask(f"/t/{thread}.json?include_raw=true", Page).post_stream.posts
            if not (posts and isinstance(text := posts[0].raw, str)):
                raise RefusedError("The forum does not show what the bot wrote.")
            if is_it(text):
                return True
        if recent[_MOST_READ:]:
            raise RefusedError("The bot has too many messages to look through.")
        return False

    def _sent_since(self, since: float) -> Iterator[int]:
        path = f"/topics/private-messages-sent/{quote(self._name, safe='')}.json"
        for page in count():
            if page > _MOST_READ:
                raise RefusedError("The forum's list of the bot's messages does not end.")
            listed = self._ask(f"{path}?page={page}", _Sent).topic_list
            start = since + self._clock_ahead - _CLOCK_SLACK.total_seconds()
            for line in listed.topics:  # the last to be answered comes first
                if line.bumped_at.timestamp() < start:
                    return
                if line.created_at.timestamp() >= start:
                    yield line.id
            if not (listed.topics and listed.more_topics_url):
                return

    def _ask(self, path: str, shape: type[Shape], fields: dict[str, str] | None = None) -> Shape:
        reply, body = self._request(path, fields)
        with suppress(ValueError):
            date = parsedate_to_datetime(reply.headers.get("Date", ""))
            self._clock_ahead = date.timestamp() - time.time()
        if reply.status == 429:
            wait = asked_wait(reply.headers, body) or 10
            raise NotNowError("The forum is limiting requests.", wait)
        if reply.status == 200:
            with suppress(InputError):
                return decode(body, shape)
        if 400 <= reply.status < 500 and (refusal := refusal_in(body)):
            reason = " ".join(refusal.errors).replace(self._key, "")[:_LONGEST_REASON]
            raise RefusedError(f"The forum said: {reason.rstrip('.')}.")
        kind = NotNowError if 300 <= reply.status < 500 else NoAnswerError
        raise kind(f"The forum gave no usable answer (status {reply.status}).")

    def _request(
        self, path: str, fields: dict[str, str] | None
    ) -> tuple[urllib3.BaseHTTPResponse, bytes]:
        """A redirect would carry the key away."""
        try:
            reply = self._pool.request(
                "POST" if fields else "GET",
                self._address + path,
                json=fields,
                redirect=False,
                preload_content=False,
            )
            body = reply.read(_MOST_BYTES)
        except ConnectTimeoutError:  # which includes a connection that is refused
            raise NotNowError("The forum cannot be reached.") from None
        except HTTPError:
            raise NoAnswerError("The forum did not answer.") from None
        reply.close()
        return reply, body
