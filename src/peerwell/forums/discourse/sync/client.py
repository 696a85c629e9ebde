"""Asks one forum for JSON. No error repeats what was sent or what came back."""

import ipaddress
import math
import re
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Self
from urllib.parse import quote, urlencode, urlsplit

import urllib3

from peerwell.background import backoff
from peerwell.errors import InputError
from peerwell.forums.connection import ConnectionFailedError
from peerwell.forums.discourse.fields import Page, ServedPost, Shape, decode, names_of
from peerwell.forums.discourse.sync.credentials import KEY, key_headers, read_secret
from peerwell.forums.discourse.sync.shapes import (
    Address,
    CategoryList,
    LiveCategory,
    LiveSite,
    Profile,
    Refusal,
    TagGroups,
    User,
)
from peerwell.records import Progress, no_progress

FIRST_RETRY_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 600
_TRIES, _TRIES_WHEN_LIMITED = 3, 8
_TIMEOUT_SECONDS, _WEBHOOK_SECONDS = 30.0, 1.5
_MOST_BYTES = 32_000_000
_CHUNK = 20  # Discourse's page of posts, and of categories
# Each asks for posts as they were written, in the versions of Discourse that heed it.
_UNTRANSLATED = "content-localization-show-original=true; automatically_translate=false"
_ADDRESS = re.compile(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w.~/-]*)?", re.I | re.A)


class ForumError(ConnectionFailedError):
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


def request_headers(address: str, other_key: Mapping[str, str] | None = None) -> dict[str, str]:
    key, parts = other_key or key_headers({}), urlsplit(address)
    if key and parts.scheme != "https" and not _is_loopback(parts.hostname or ""):
        raise InputError("The API key is not sent over plain http. Use the https:// address.")
    return {"Accept": "application/json", "User-Agent": "Peerwell", "Cookie": _UNTRANSLATED, **key}


class Client:
    """A client `for_webhook` asks once, and waits for nothing.

    All of a forum's API keys share one allowance, of which this takes at most `per_minute`.
    It takes none while it `gives_way`.
    """

    def __init__(
        self,
        address: str,
        progress: Progress = no_progress,
        for_webhook: bool = False,
        per_minute: int = 0,
        gives_way: Callable[[], bool] = lambda: False,
        key: Mapping[str, str] | None = None,
    ) -> None:
        self._address, self._progress, self._for_webhook = address, progress, for_webhook
        headers = request_headers(address, key)
        self._account = headers.get("Api-Username", "")
        self._recent: deque[float] = deque(maxlen=per_minute if self._account else 0)
        self._translates, self._gives_way = False, gives_way
        self._pool = urllib3.PoolManager(
            headers=headers,
            timeout=_WEBHOOK_SECONDS if for_webhook else _TIMEOUT_SECONDS,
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
                "page, give an API key; otherwise check the address."
            ) from None

    def categories(self) -> list[LiveCategory]:
        site = self.get("/site.json", LiveSite)
        if site.lazy_load_categories:
            with suppress(NotShownError):  # then each is looked up when a thread names it
                site.categories += self._listed_categories("")
            return site.categories
        if not site.categories:
            raise ForumError(f"{self._address} shows no category. Check the API key.")
        return site.categories

    @cached_property
    def hidden_tags(self) -> frozenset[str] | None:
        """Those that the key can see and a visitor cannot. None if the forum does not say."""
        if not self._account:
            return frozenset()
        try:
            groups = self.get("/tag_groups.json", TagGroups).tag_groups
        except RateLimitError:
            raise
        except ForumError:
            return None
        return frozenset(tag for group in groups for tag in group.hidden_tags())

    def muted_tags(self) -> tuple[str, ...]:
        """The forum's lists leave their threads out, unless they are asked for by name."""
        with suppress(ForumError):  # one broken profile must not hold up every thread
            if self._account and (profile := self._profile(self._account)):
                return names_of(profile.muted_tags)
        return ()

    def first_page(self, thread: str) -> Page:
        page = self._page(f"/t/{quote(thread, safe='')}.json")
        if str(page.id) != thread or page.archetype is None or not page.post_stream.posts:
            raise ForumError(f"The forum's answer for thread {thread} is not that thread.")
        return page

    def add_other_posts(self, page: Page) -> None:
        """Discourse serves 20 posts at a time, and lists the ids of all."""
        posts, stream = page.post_stream.posts, page.post_stream.stream
        if not stream:
            raise ForumError(f"The forum does not list the posts of thread {page.id}.")
        served = {post.id for post in posts}
        wanted = [post for post in stream if post not in served]
        if self._for_webhook and len(wanted) > 2 * _CHUNK:
            raise ForumError(f"Thread {page.id} is too long to read now.")
        for start in range(0, len(wanted), _CHUNK):
            query = urlencode({"post_ids[]": wanted[start : start + _CHUNK]}, doseq=True)
            posts += self._posts(page, query)

    def add_later_posts(self, page: Page, number: int) -> None:
        """Where Discourse lists no ids, it serves the 20 posts that follow a post's number."""
        posts = page.post_stream.posts
        served, number = {post.id for post in posts}, number or posts[-1].post_number
        for window in count():
            if self._for_webhook and window > 2:
                raise ForumError(f"Thread {page.id} is too long to read now.")
            self._progress("Reading a long thread", len(posts), None)
            if not (later := self._posts(page, f"post_number={number}&asc=true")):
                return
            if served.issuperset(post.id for post in later):
                raise ForumError(f"The forum repeats the posts of thread {page.id}.")
            served.update(post.id for post in later)
            posts += later
            number = later[-1].post_number

    def user(self, member: str, name: str) -> User | None:
        """None if the forum shows no such member under that name."""
        user = self._profile(name)
        return user if user and str(user.id) == member else None

    def is_anonymised(self, member: str, name: str) -> bool:
        """The forum notes each look at an address in its staff log, and shows it only to admins."""
        if not (self._account and self.user(member, name)):
            return False
        try:
            return self.get(f"/u/{quote(name, safe='')}/emails.json", Address).is_anonymised()
        except NotShownError:
            return False

    def _profile(self, name: str) -> User | None:
        try:
            return self.get(f"/u/{quote(name, safe='')}.json?skip_track_visit=true", Profile).user
        except NotShownError:
            return None

    def _listed_categories(self, parent: int | str) -> Iterator[LiveCategory]:
        among = f"&parent_category_id={parent}" if parent else ""
        seen: set[int] = set()
        for page in count(1):
            listed = self.get(f"/categories.json?page={page}{among}", CategoryList).category_list
            level = [it for it in listed.categories if (it.parent_category_id or "") == parent]
            for category in (fresh := [it for it in level if it.id not in seen]):
                seen.add(category.id)
                yield category
                if category.has_children:
                    yield from self._listed_categories(category.id)
            if len(fresh) < _CHUNK:
                return

    def _page(self, path: str) -> Page:
        """A translation comes with the member's own words only if they are asked for."""
        if not self._translates:
            page = self.get(path, Page)
            if not any(post.lacks_own_words for post in page.post_stream.posts):
                return page
            self._translates = True
        return self.get(f"{path}{'&' if '?' in path else '?'}include_raw=true", Page)

    def _posts(self, page: Page, query: str) -> list[ServedPost]:
        try:
            return self._page(f"/t/{page.id}/posts.json?{query}").post_stream.posts
        except NotShownError as error:  # no proof that the thread itself has gone
            raise ForumError(str(error)) from None

    def _body(self, path: str) -> bytes:
        tries = count(1)
        while True:
            self._keep_pace()
            status, headers, body = self._request(path)
            if status == 200:
                return body
            limited, tried = status == 429, next(tries)
            wait = asked_wait(headers, body) or backoff(tried, FIRST_RETRY_SECONDS)
            if (
                self._for_webhook
                or not (limited or status == 0 or status >= 500)
                or tried >= (_TRIES_WHEN_LIMITED if limited else _TRIES)
                or wait > _LONGEST_WAIT_SECONDS
            ):
                raise self._error(status, body)
            self._rest(wait)

    def _keep_pace(self) -> None:
        if self._recent and len(self._recent) == self._recent.maxlen:
            self._rest(self._recent[0] + 60 - time.monotonic())
        while self._account and self._gives_way():
            self._rest(0.2)
        self._recent.append(time.monotonic())

    def _rest(self, seconds: float) -> None:
        for second in range(math.ceil(seconds)):  # in steps, so that a job can be stopped
            self._progress("Waiting for the forum", second, None)
            time.sleep(min(1, seconds - second))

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
                "address or, if it needs a login, an API key."
            )
        kind = NotShownError if status in (403, 404, 410) and refusal_in(body) else ForumError
        key = KEY if read_secret(KEY) else "the API key"
        advice = f"Check the address, {key} and its user." if status < 500 else "Try again later."
        if status == 403:
            advice += " The key needs the scope Read-only: granular scopes are not enough."
        return kind(f"{forum} answered with status {status}. {advice}")


def refusal_in(body: bytes) -> Refusal | None:
    try:
        return decode(body, Refusal)
    except InputError:
        return None


def asked_wait(headers: Mapping[str, str], body: bytes) -> float:
    """Discourse gives a header or a JSON field. nginx gives neither."""
    header, refusal = headers.get("Retry-After", ""), refusal_in(body)
    in_body = refusal.extras.wait_seconds if refusal and refusal.extras else 0
    return max(float(header) if header.isdecimal() else 0, in_body)
