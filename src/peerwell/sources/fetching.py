"""Asks one host for pages, politely and within limits. It never contacts another host."""

import gzip
import http.client
import io
import re
import socket
import ssl
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from urllib.parse import quote, urljoin, urlsplit, urlunsplit

from protego import Protego
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from peerwell.background import backoff
from peerwell.errors import InputError, PeerwellError
from peerwell.sources import limits

USER_AGENT = "Peerwell"
PAUSE_SECONDS = 1.0

_TRIES, _REDIRECTS = 3, 5
_LONGEST_WAIT_SECONDS = 120
_HOST = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*|[0-9a-f:]+")
_THIS_MACHINE = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:|/|$)", re.IGNORECASE)
_SAFE = "%/:=&?~+!$,;'@()*[]"


class FetchError(PeerwellError):
    """One address gave no usable answer. The message is a clause, to follow the address."""


class ForbiddenError(FetchError):
    """robots.txt asks that the address be left alone."""


class OutageError(FetchError):
    """The fault lies with the server or the way to it, and not with the page."""


class HaltError(PeerwellError):
    """Nothing more may be asked of the host, for `rest` seconds at least."""

    def __init__(self, message: str, rest: float = 0) -> None:
        super().__init__(message)
        self.rest = rest


@dataclass(frozen=True, slots=True)
class Version:
    """What a host calls the copy that it sent, so that it need not send the same again."""

    etag: str = ""
    modified: str = ""


@dataclass(frozen=True, slots=True)
class Answer:
    url: str
    status: int
    headers: http.client.HTTPMessage = field(repr=False)
    body: bytes = field(repr=False)

    @property
    def version(self) -> Version:
        said = (self.headers.get(name, "") for name in ("ETag", "Last-Modified"))
        return Version(*(value if value.isprintable() else "" for value in said))


def typed_address(typed: str, example: str = "www.example.org/advice") -> str:
    """Without a scheme it is https, or http on this machine."""
    typed = typed.strip()
    if "://" not in typed:
        typed = ("http://" if _THIS_MACHINE.match(typed) else "https://") + typed
    if not (address := plain_address(typed)):
        raise InputError(
            f"Give an address such as {example}, with no name or password, in at "
            f"most {limits.NAME_CHARACTERS:,} characters."
        )
    return address


def plain_address(link: str, base: str = "") -> str:
    """The one way that we write an http(s) address, or '' for anything else."""
    try:
        parts = urlsplit(urljoin(base, link.strip()))
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        path, query = quote(parts.path or "/", _SAFE), quote(parts.query, _SAFE)
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https") or "@" in parts.netloc or not _HOST.fullmatch(host):
        return ""
    host = f"[{host}]" if ":" in host else host
    host += "" if port in (None, 443 if parts.scheme == "https" else 80) else f":{port}"
    address = urlunsplit((parts.scheme, host, path, query, ""))
    return address if len(address) <= limits.NAME_CHARACTERS else ""


def host_of(address: str) -> str:
    return urlsplit(address).netloc


def unzipped(content: bytes, limit: int) -> bytes:
    try:
        return _within(gzip.GzipFile(fileobj=io.BytesIO(content)).read(limit + 1), limit)
    except (OSError, EOFError, zlib.error):
        raise FetchError("its compressed content is damaged") from None


def _within(content: bytes, limit: int) -> bytes:
    if len(content) > limit:
        raise _too_large(limit)
    return content


def _too_large(limit: int) -> FetchError:
    return FetchError(f"it is over the limit of {limit:,} bytes")


class Fetcher:
    """One visit to the host of an address. `waiting` is called often, and may raise to end it."""

    def __init__(self, address: str, waiting: Callable[[], None] = lambda: None) -> None:
        self.host, self._address, self._waiting = host_of(address), address, waiting
        self._deadline = time.monotonic() + limits.VISIT_SECONDS
        self._next_turn, self._pause, self._bytes = 0.0, PAUSE_SECONDS, 0
        self._robots: Protego | None = None

    def own(self, link: str, base: str = "") -> str:
        """A link's address if it is on this host, or else ''. It never falls back to http."""
        address = plain_address(link, base)
        if host_of(address) != self.host:
            return ""
        secure = self._address.startswith("https:")
        return (
            address.replace("http://", "https://", 1) if secure and address[4] == ":" else address
        )

    def robots(self) -> Protego:
        """A host that has no robots.txt allows all. One that cannot show it allows nothing."""
        if self._robots is None:
            try:
                answer = self._follow(urljoin(self._address, "/robots.txt"), limits.ROBOTS_BYTES)
            except FetchError as error:
                raise HaltError(f"{self.host} could not be read: {error}.") from None
            if answer.status >= 500:
                raise HaltError(f"{self.host} is out of order (status {answer.status}).")
            self._robots = Protego.parse(answer.body.decode("utf-8-sig", "replace"))
            self._pause = max(self._pause, self._robots.crawl_delay(USER_AGENT) or 0)
            self._next_turn = time.monotonic() + self._pause
        return self._robots

    def get(
        self, url: str, limit: int, known: Version | None = None, follow_moves: bool = True
    ) -> Answer:
        """Only status 200 has a body. 304 says that the `known` version is still current.

        Without `follow_moves`, a permanent redirect gives status 301 and the new address.
        """
        self.robots()
        if not (own := self.own(url)):
            raise FetchError(f"it is not on {self.host}")
        return self._follow(own, limit, known, follow_moves)

    def get_named(self, url: str, limit: int, known: Version) -> Answer:
        """An address that the operator named, such as a feed. robots.txt is for crawlers."""
        if not (own := self.own(url)):
            raise FetchError(f"it is not on {self.host}")
        return self._follow(own, limit, known)

    def _follow(
        self, url: str, limit: int, known: Version | None = None, follow_moves: bool = True
    ) -> Answer:
        for hop in range(_REDIRECTS + 1):
            if self._robots and not self._robots.can_fetch(url, USER_AGENT):
                raise ForbiddenError("the site's robots.txt does not allow it")
            answer = self._patiently(url, limit, None if hop else known)
            if answer.status not in (301, 302, 303, 307, 308):
                return answer
            asked, url = url, self._destination(answer)
            if answer.status in (301, 308) and not (follow_moves or hop or url == asked):
                return Answer(url, 301, answer.headers, b"")
        raise FetchError("it redirects too many times")

    def _destination(self, answer: Answer) -> str:
        location = answer.headers.get("Location", "").encode("latin-1").decode(errors="replace")
        if not (target := plain_address(location, answer.url)):
            raise FetchError("it redirects to something that is not a web address")
        if not (own := self.own(target)):
            raise FetchError(
                f"it has moved to {host_of(target)}, another host, which Peerwell does not "
                "follow. If that site is yours, add its address instead"
            )
        return own

    def _patiently(self, url: str, limit: int, known: Version | None) -> Answer:
        for attempt in range(1, _TRIES + 1):
            self._await_turn()
            try:
                answer = self._ask(url, limit, known or Version())
            finally:
                self._next_turn = time.monotonic() + self._pause
            asked = _retry_after(answer)
            if answer.status != 429 and not (answer.status == 503 and asked):
                return answer
            if (rest := asked or backoff(attempt, 5 * self._pause)) > _LONGEST_WAIT_SECONDS:
                break
            self._next_turn = max(self._next_turn, time.monotonic() + rest)
        raise HaltError(f"{self.host} is busy, and asked Peerwell to come back later.", rest)

    def _await_turn(self) -> None:
        if max(self._next_turn, time.monotonic()) > self._deadline:
            raise HaltError(f"The limit of {limits.VISIT_SECONDS // 60} minutes was reached.")
        if self._bytes > limits.VISIT_BYTES:
            raise HaltError(f"The limit of {limits.VISIT_BYTES:,} bytes in all was reached.")
        self._waiting()
        while (left := self._next_turn - time.monotonic()) > 0:
            time.sleep(min(left, 0.2))
            self._waiting()

    def _ask(self, url: str, limit: int, known: Version) -> Answer:
        parts = urlsplit(url)
        kind = (
            http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        )
        headers = {"User-Agent": USER_AGENT, "Accept": "*/*", "Accept-Encoding": "gzip"}
        headers |= {"If-None-Match": known.etag, "If-Modified-Since": known.modified}
        target = "/" + url.split("/", 3)[3]
        try:
            with closing(kind(parts.netloc, timeout=limits.REQUEST_SECONDS)) as connection:
                connection.connect()
                with _Cutoff(connection.sock):
                    connection.request(
                        "GET", target, headers={k: v for k, v in headers.items() if v}
                    )
                    with connection.getresponse() as response:
                        body = self._body(response, limit) if response.status == 200 else b""
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise OutageError(_cause(error)) from None
        return Answer(url, response.status, response.headers, body)

    def _body(self, response: http.client.HTTPResponse, limit: int) -> bytes:
        if (response.length or 0) > limit:
            raise _too_large(limit)
        content = response.read(limit + 1)
        try:
            if response.length:
                raise http.client.IncompleteRead(b"")
            if "gzip" in response.headers.get("Content-Encoding", "").lower():
                content = unzipped(_within(content, limit), limit)
        finally:
            self._bytes += len(content)
        return _within(content, limit)


class _Cutoff:
    """A socket's own timeout starts afresh with every byte. This one holds for the whole answer."""

    def __init__(self, connected: socket.socket) -> None:
        self._socket, self._cut = connected, False
        self._timer = threading.Timer(limits.REQUEST_SECONDS, self._shut)
        self._timer.daemon = True

    def _shut(self) -> None:
        self._cut = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def __enter__(self) -> None:
        self._timer.start()

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        if self._cut:
            raise TimeoutError


def _retry_after(answer: Answer) -> float:
    try:
        return Retry().parse_retry_after(answer.headers.get("Retry-After", "0"))
    except (InvalidHeader, ValueError):
        return 0


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"it did not answer within the limit of {limits.REQUEST_SECONDS} seconds"
    if isinstance(error, socket.gaierror):
        return "no site of that name was found. Check the spelling"
    if isinstance(error, ssl.SSLCertVerificationError):
        return "its security certificate is not valid"
    if isinstance(error, ssl.SSLError | ConnectionRefusedError):
        return "it refused the connection. If it has no https, begin its address with http://"
    return "the connection failed"
