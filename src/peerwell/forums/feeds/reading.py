"""Fetches a feed, or finds it from a forum's page. No error repeats the address's token."""

import io
import re
from collections.abc import Callable
from html.parser import HTMLParser
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, urlsplit

from peerwell.errors import InputError
from peerwell.forums.connection import ConnectionFailedError
from peerwell.sources import limits
from peerwell.sources.fetching import Answer, Fetcher, FetchError, Version, typed_address

_PLAIN_NAMES = re.compile(r"f|t|fid|limit|mode|type|feed|format|order|post_type|action|forumids")
_PLAIN_VALUE = re.compile(r"[\w,-]{0,15}")
_RANDOM = re.compile(r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12,}|[\da-f]{8}-[\da-f-]{27}", re.I)
_SHORTEST_BLANKED = 6
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
_CANDIDATES = 3


class Fetched(NamedTuple):
    address: str
    entries: list[Any]
    version: Version


def tokens_in(address: str) -> list[str]:
    """The parts that may be a secret. When in doubt, a part is one."""
    path, _, query = address.partition("?")
    found = _RANDOM.findall(path.split("://")[-1].partition("/")[2])
    for name, value in parse_qsl(query, keep_blank_values=True):
        if not value:  # as in XenForo's index.php?forums/-/index.rss
            found += _RANDOM.findall(name) if "/" in name else [name]
        elif not (_PLAIN_NAMES.fullmatch(name) and _PLAIN_VALUE.fullmatch(value)):
            found.append(value)
    return found


def is_harmless(address: str) -> bool:
    return "@" not in address and not tokens_in(address)


def feed_address(typed: str) -> str:
    address = typed_address(typed, "forum.example.org/feed")
    parts = urlsplit(address)
    is_local = parts.hostname in ("localhost", "127.0.0.1", "::1")
    if tokens_in(address) and parts.scheme != "https" and not is_local:
        raise InputError("A token is not sent over plain http. Use the https:// address.")
    return address


def fetch(address: str, known: Version, waiting: Callable[[], None]) -> Fetched | None:
    """None if the `known` version is still current."""
    answer = _get(Fetcher(address, waiting), address, known)
    if answer.status == 304:
        return None
    if not (feed := _parsed(address, answer)):
        raise ConnectionFailedError(
            f"{urlsplit(address).netloc} answered, but not with a feed. It may be down, or ask "
            "for a sign-in."
        )
    return feed


def find(address: str) -> Fetched:
    """The feed at an address, or the likeliest of those that the page there names."""
    fetcher = Fetcher(address)
    page = _get(fetcher, address, Version())
    if feed := _parsed(address, page):
        return feed
    links = _FeedLinks()
    links.feed(page.body.decode(errors="replace"))
    own = [fetcher.own(re.sub(r"[?&]sid=\w+$", "", it), page.url) for it in links.found]
    for candidate in sorted(filter(None, own), key=_likeliness)[:_CANDIDATES]:
        try:
            answer = _get(fetcher, feed_address(candidate), Version())
        except ConnectionFailedError:
            continue
        if feed := _parsed(candidate, answer):
            return feed
    raise InputError(
        "That address is not a feed, and its page names none that works. Look on the forum for "
        "a link called RSS, Atom or Feed, and paste that."
    )


def _likeliness(address: str) -> tuple[bool, bool, bool, int]:
    """A feed of every post comes first. WordPress also names those of its blog."""
    parts = urlsplit(address)
    path = f"{parts.path}?{parts.query}"
    is_blogs = bool(re.fullmatch(r"(/comments)?/feed/\?", path))
    return "posts.rss" not in path, is_blogs, "comments" in path, len(path)


def _get(fetcher: Fetcher, address: str, known: Version) -> Answer:
    try:
        answer = fetcher.get_named(address, limits.FEED_BYTES, known)
    except FetchError as error:
        raise ConnectionFailedError(f"{fetcher.host} could not be read: {error}.") from None
    if answer.status in (401, 403):
        raise ConnectionFailedError(
            f"{fetcher.host} refuses to show the feed (status {answer.status}). Check any token "
            "in its address, and that the forum's firewall lets Peerwell in."
        )
    if answer.status not in (200, 304):
        advice = "Try again later." if answer.status >= 500 else "Check the address."
        raise ConnectionFailedError(
            f"{fetcher.host} answered with status {answer.status}. {advice}"
        )
    return answer


def _parsed(address: str, answer: Answer) -> Fetched | None:
    import feedparser

    body = answer.body
    for token in tokens_in(address):  # a forum may repeat it in every link
        for written in {token, quote(token, safe="")} if len(token) >= _SHORTEST_BLANKED else ():
            body = body.replace(written.encode(), b"")
    try:
        # As a stream, since feedparser takes bytes for the name of a file if it can.
        feed = feedparser.parse(
            io.BytesIO(body),
            response_headers={"content-type": answer.headers.get("Content-Type", "")},
            sanitize_html=False,
            resolve_relative_uris=False,
        )
    except (ValueError, LookupError, OverflowError, RecursionError, AssertionError):
        return None
    if not feed.get("version"):
        return None
    return Fetched(address, feed.entries, answer.version)


class _FeedLinks(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag == "link" and given.get("type") in _FEED_TYPES and (href := given.get("href")):
            self.found.append(href)
