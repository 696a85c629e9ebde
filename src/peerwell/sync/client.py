"""Asks one forum for JSON. No error repeats what was sent or what came back."""

import ipaddress
import math
import re
import time
from collections.abc import Mapping
from itertools import count
from typing import Self
from urllib.parse import quote, urlencode, urlsplit

import urllib3

from peerwell.errors import InputError, PeerwellError
from peerwell.records import Progress, no_progress
from peerwell.sources.discourse_json import Page, Shape, TopicPost, decode
from peerwell.sync.credentials import KEY, USER, key_headers
from peerwell.sync.shapes import LiveCategory, LiveSite, Profile, Refusal, User

FIRST_RETRY_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 600
_TRIES, _TRIES_WHEN_LIMITED = 3, 8
_TIMEOUT_SECONDS, _HURRIED_SECONDS = 30.0, 1.5
_MOST_BYTES = 32_000_000
_CHUNK = 20
_ADDRESS = re.compile(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w.~/-]*)?", re.I | re.A)


class ForumError(PeerwellError):
    """The forum did not give a usable answer."""


class NotShownError(ForumError):
    """Discourse itself says that something is not there, or not for this key."""


class RateLimitError(ForumError):
    """The forum wants a longer rest than sync will wait for."""


def forum_address(written: str) -> str:
    if not _ADDRESS.fullmatch(written := written.strip()):
        raise InputError(
            "Give the forum's address as https://forum.example.org, with no name, key or query."
        )
    parts = urlsplit(written)
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return f"{parts.scheme}://{host}{parts.path.rstrip('/')}"


def same_forum(one: str, other: str) -> bool:
    """Behind a proxy, a forum may not know that it is reached by https."""
    return len({each.lower().partition("://")[2].rstrip("/") for each in (one, other)}) == 1


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def request_headers(address: str) -> dict[str, str]:
    key, parts = key_headers(), urlsplit(address)
    if key and parts.scheme != "https" and not _is_loopback(parts.hostname or ""):
        raise InputError("The API key is not sent over plain http. Use the https:// address.")
    return {"Accept": "application/json", "User-Agent": "Peerwell", **key}


class Client:
    """A `hurried` client serves a webhook: it asks once, and waits for nothing."""

    def __init__(
        self, address: str, progress: Progress = no_progress, hurried: bool = False
    ) -> None:
        self._address, self._progress, self._hurried = address, progress, hurried
        self._pool = urllib3.PoolManager(
            headers=request_headers(address),
            timeout=_HURRIED_SECONDS if hurried else _TIMEOUT_SECONDS,
            retries=False,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.clear()

    def get(self, path: str, shape: type[Shape]) -> Shape:
        body = self._body(path)
        try:
            return decode(body, shape)
        except InputError:
            raise ForumError(
                f"{self._address} did not answer with Discourse's JSON. If it shows a login "
                f"page, set {KEY}; otherwise check the address."
            ) from None

    def categories(self) -> list[LiveCategory]:
        if not (categories := self.get("/site.json", LiveSite).categories):
            raise ForumError(f"{self._address} shows no category. Check the API key.")
        return categories

    def first_page(self, topic: str) -> Page:
        page = self.get(f"/t/{quote(topic, safe='')}.json", Page)
        if str(page.id) != topic or page.archetype is None or not page.post_stream.posts:
            raise ForumError(f"The forum's answer for topic {topic} is not that topic.")
        return page

    def add_other_posts(self, page: Page) -> None:
        """Discourse serves 20 posts at a time, and lists the ids of all."""
        posts, stream = page.post_stream.posts, page.post_stream.stream
        if not stream:
            raise ForumError(f"The forum does not list the posts of topic {page.id}.")
        served = {post.id for post in posts}
        wanted = [post for post in stream if post not in served]
        if self._hurried and len(wanted) > 2 * _CHUNK:
            raise ForumError(f"Topic {page.id} is too long to read now.")
        for start in range(0, len(wanted), _CHUNK):
            query = urlencode({"post_ids[]": wanted[start : start + _CHUNK]}, doseq=True)
            posts += self._posts(page, query)

    def add_later_posts(self, page: Page, number: int) -> None:
        """Where Discourse lists no ids, it serves the 20 posts that follow a post's number."""
        posts = page.post_stream.posts
        served, number = {post.id for post in posts}, number or posts[-1].post_number
        for window in count():
            if self._hurried and window > 2:
                raise ForumError(f"Topic {page.id} is too long to read now.")
            self._progress("Reading a long topic", len(posts), None)
            if not (later := self._posts(page, f"post_number={number}&asc=true")):
                return
            if served.issuperset(post.id for post in later):
                raise ForumError(f"The forum repeats the posts of topic {page.id}.")
            served.update(post.id for post in later)
            posts += later
            number = later[-1].post_number

    def user(self, member: str, name: str) -> User | None:
        """None if the forum shows no such member under that name."""
        try:
            user = self.get(f"/u/{quote(name, safe='')}.json", Profile).user
        except NotShownError:
            return None
        return user if str(user.id) == member else None

    def _posts(self, page: Page, query: str) -> list[TopicPost]:
        try:
            return self.get(f"/t/{page.id}/posts.json?{query}", Page).post_stream.posts
        except NotShownError as error:  # no proof that the topic itself has gone
            raise ForumError(str(error)) from None

    def _body(self, path: str) -> bytes:
        tries = count(1)
        while True:
            status, headers, body = self._request(path)
            if status == 200:
                return body
            limited, tried = status == 429, next(tries)
            wait = _asked_wait(headers, body) or FIRST_RETRY_SECONDS * 2 ** (tried - 1)
            if (
                self._hurried
                or not (limited or status == 0 or status >= 500)
                or tried >= (_TRIES_WHEN_LIMITED if limited else _TRIES)
                or wait > _LONGEST_WAIT_SECONDS
            ):
                raise self._error(status, body)
            for second in range(math.ceil(wait)):  # in steps, so that a job can be stopped
                self._progress("Waiting for the forum", second, math.ceil(wait))
                time.sleep(min(1, wait - second))

    def _request(self, path: str) -> tuple[int, Mapping[str, str], bytes]:
        """The status is 0 if there was no whole answer. A redirect would carry the key away."""
        try:
            reply = self._pool.request(
                "GET", self._address + path, redirect=False, preload_content=False
            )
            body = reply.read(_MOST_BYTES + 1)
        except urllib3.exceptions.HTTPError:
            return 0, {}, b""
        if len(body) > _MOST_BYTES:
            reply.close()
            raise ForumError(f"The forum sent over {_MOST_BYTES:,} bytes in one answer.")
        reply.release_conn()
        return reply.status, reply.headers, body

    def _error(self, status: int, body: bytes) -> ForumError:
        forum = self._address
        if status == 0:
            return ForumError(f"Cannot reach {forum}. Check the address and its certificate.")
        if status == 429:
            return RateLimitError(f"{forum} is limiting requests. Sync again later to carry on.")
        if 300 <= status < 400:
            return ForumError(
                f"{forum} redirects, and sync follows no redirect. Give the forum's final "
                f"address or, if it needs a login, set {KEY}."
            )
        kind = NotShownError if status in (403, 404, 410) and _refusal(body) else ForumError
        advice = f"Check the address, {KEY} and {USER}." if status < 500 else "Try again later."
        return kind(f"{forum} answered with status {status}. {advice}")


def _refusal(body: bytes) -> Refusal | None:
    try:
        return decode(body, Refusal)
    except InputError:
        return None


def _asked_wait(headers: Mapping[str, str], body: bytes) -> float:
    """Discourse gives a header or a JSON field. nginx gives neither."""
    header, refusal = headers.get("Retry-After", ""), _refusal(body)
    in_body = refusal.extras.wait_seconds if refusal and refusal.extras else 0
    return max(float(header) if header.isdecimal() else 0, in_body)
