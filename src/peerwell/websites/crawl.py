"""One refresh of one site: what it holds now, and what has gone. It never opens the store."""

import hashlib
import re
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from peerwell.errors import InputError
from peerwell.records import Document, Progress
from peerwell.sources import limits
from peerwell.sources.fetching import (
    Answer,
    Fetcher,
    FetchError,
    ForbiddenError,
    HaltError,
    OutageError,
    Version,
    plain_address,
)
from peerwell.sources.library.prose import written_date
from peerwell.sources.library.sitemaps import is_sitemap
from peerwell.sources.library.web_pages import is_pdf, read_web_page
from peerwell.websites.listing import Listing, list_site, list_sitemaps, refusal

_FAILURES_IN_A_ROW = 10
_GONE = (404, 410)
_NOT_A_PAGE = re.compile(
    r"\.(jpe?g|png|gif|webp|svg|ico|css|js(on)?|zip|gz|xml|rss|ics|mp[34]|mov|docx?|xlsx?|pptx?)$",
    re.I,
)
_FORUM = re.compile(r"/(forums?|phpbb3?)(/|$)", re.I)


@dataclass(frozen=True, slots=True)
class PageState:
    """What is remembered of an address between refreshes."""

    version: Version = field(default_factory=Version)
    digest: str = ""  # of its text, if it gave a document
    dated: datetime | None = None
    served_from: str = ""
    links: tuple[str, ...] = ()  # kept, since an unchanged page is not sent again
    moved_to: str = ""
    checked_at: float = 0


@dataclass(slots=True)
class Findings:
    """`pages` replaces what was known, so a document whose page it lacks is gone."""

    pages: dict[str, PageState]
    documents: dict[str, Document] = field(default_factory=dict)
    unchanged: set[str] = field(default_factory=set)
    skipped: Counter[str] = field(default_factory=Counter)
    failures: dict[str, str] = field(default_factory=dict)
    problem: str = ""
    halt: HaltError | None = None


class Crawl:
    """A sitemap gives the pages that it lists. Any other address gives the pages at or under it,
    from the site's sitemaps or else by following links, and the PDFs that they link to.
    """

    def __init__(
        self, address: str, known: Mapping[str, PageState], forum_url: str, progress: Progress
    ) -> None:
        self._address, self._known, self._progress = address, known, progress
        self._forum = plain_address(forum_url)
        self._fetcher = Fetcher(address, self._report)
        self._found = Findings(dict(known))
        self._listing = Listing()
        self._follows_pages = self._follows_pdfs = False
        self._waiting: deque[str] = deque()
        self._wanted: set[str] = set()
        self._answers: dict[str, Answer] = {}  # fetched ahead of their turn

    def run(self) -> Findings:
        found = self._found
        try:
            self._plan()
            self._visit_all()
        except HaltError as halt:
            found.halt, found.problem = halt, str(halt)
        else:
            self._drop_unlisted()
        self._hold_back_copies()
        self._doubt_total_loss()
        return found

    def _report(self) -> None:
        step = f"Reading {self._fetcher.host}"
        self._progress(step, len(self._wanted) - len(self._waiting), len(self._wanted) or None)

    def _plan(self) -> None:
        start = self._start()
        if is_sitemap(start.body):
            self._listing = list_sitemaps(self._fetcher, [start.url], start)
        else:
            self._listing = listing = list_site(self._fetcher, self._address)
            listing.pages = {url: day for url, day in listing.pages.items() if self._covers(url)}
            self._follows_pdfs = True
            # A sitemap that is down for a day must not let in all that it leaves out.
            self._follows_pages = not listing.pages and (listing.whole or not self._known)
            listing.pages.setdefault(self._address, None)
            self._answers = {self._address: start}
        self._found.failures |= self._listing.failures
        # New pages come first and then the stalest, so that a visit cut short is carried on.
        still = self._reached() if self._is_whole() else self._known.keys()
        kept = [url for url in self._known if url in still]
        self._want(sorted(kept, key=lambda url: self._known[url].checked_at))
        self._want([*self._listing.pages, *(self._reached() - self._known.keys())])

    def _start(self) -> Answer:
        """Follows the typed address to where it now lives, as from http to https."""
        for _ in range(5):
            try:
                answer = self._fetch(self._address, limits.SITEMAP_BYTES)
                is_named_sitemap = urlsplit(self._address).path.endswith((".xml", ".gz"))
                if answer.status not in (200, 301, 304, *(() if is_named_sitemap else _GONE)):
                    raise refusal(answer)
                if is_named_sitemap and answer.status == 200 and not is_sitemap(answer.body):
                    raise FetchError("it is not a sitemap")
            except FetchError as error:
                raise HaltError(f"{self._address} could not be read: {error}.") from None
            is_same_page = _path(answer.url) == _path(self._address)
            # A page that now leads to the home page must not bring in the whole site.
            is_widened = not is_same_page and _is_under(self._address, answer.url)
            if answer.status != 301 or is_widened:
                return answer
            self._address = answer.url
        raise HaltError(f"{self._address} could not be read: it redirects too many times.")

    def _is_whole(self) -> bool:
        listed = self._listing.pages.keys() - {self._address}
        return bool(listed) and self._listing.whole and not self._follows_pages

    def _covers(self, url: str) -> bool:
        return _is_under(url, self._address) and not urlsplit(self._address).query

    def _onward(self, page: PageState) -> list[str]:
        onward = [page.moved_to] if page.moved_to else []
        if self._follows_pdfs:
            onward = [url for url in onward if self._covers(url) or _is_pdf_link(url)]
        return onward + [
            url
            for url in page.links
            if (self._follows_pdfs if _is_pdf_link(url) else self._follows_pages)
        ]

    def _reached(self) -> set[str]:
        """The listed pages, and all that they are known to lead to."""
        reached, waiting = set(), list(self._listing.pages)
        while waiting:
            if (url := waiting.pop()) not in reached:
                reached.add(url)
                waiting += self._onward(self._found.pages.get(url, PageState()))
        return reached

    def _want(self, urls: Iterable[str]) -> None:
        new = []
        for url in urls:
            if url in self._wanted or _NOT_A_PAGE.search(urlsplit(url).path):
                continue
            if len(self._wanted) >= limits.SITE_PAGES:
                self._found.problem = (
                    f"The site has more than the limit of {limits.SITE_PAGES:,} pages, so some "
                    "were left out. Add the parts that you need, each by its own address."
                )
                break
            self._wanted.add(url)
            new.append(url)
        self._waiting.extendleft(reversed(new))

    def _visit_all(self) -> None:
        failures = 0
        while self._waiting:
            url = self._waiting.popleft()
            try:
                self._visit(url)
                failures = 0
            except ForbiddenError:
                self._found.skipped["not allowed by robots.txt"] += 1
            except (FetchError, InputError) as error:
                self._found.failures[url] = str(error)
                failures += isinstance(error, OutageError)
                if url in self._found.pages:  # to the back of the next refresh's queue
                    self._found.pages[url] = replace(self._known[url], checked_at=time.time())
            if failures >= _FAILURES_IN_A_ROW:
                raise HaltError(f"{self._fetcher.host} failed {failures} times in a row.")
            self._want(self._onward(self._found.pages.get(url, PageState())))

    def _fetch(self, url: str, limit: int) -> Answer:
        known = self._known.get(url, PageState())
        return self._fetcher.get(url, limit, known.version, follow_moves=False)

    def _visit(self, url: str) -> None:
        found, known = self._found, self._known.get(url)
        if _FORUM.search(urlsplit(url).path) or (self._forum and _is_under(url, self._forum)):
            found.skipped["part of a forum"] += 1  # members' words are not trusted documents
            found.pages.pop(url, None)
            return
        answer = self._answers.pop(url, None) or self._fetch(url, limits.FETCHED_BYTES)
        if answer.status == 304 and known:
            found.pages[url] = replace(known, checked_at=time.time())
            found.unchanged.add(url)
        elif answer.status == 301:
            found.pages[url] = PageState(moved_to=answer.url, checked_at=time.time())
        elif answer.status in _GONE and known:
            del found.pages[url]
        elif answer.status != 200:
            raise refusal(answer)
        else:
            self._read(url, answer, known or PageState())

    def _read(self, url: str, answer: Answer, known: PageState) -> None:
        if known.digest and answer.url not in (url, known.served_from) and not is_pdf(answer):
            raise FetchError(f"for now it redirects to {answer.url}")  # as to a sign-in page
        page = read_web_page(answer)
        own = dict.fromkeys(filter(None, map(self._fetcher.own, page.links)))
        links = [u for u in own if _is_pdf_link(u) or (self._covers(u) and "?" not in u)]
        state = PageState(links=tuple(links[: limits.SITE_PAGES]), checked_at=time.time())
        if document := page.document:
            digest = hashlib.sha256(document.text.encode()).hexdigest()
            # Many sites say that every page changed just now.
            served = known.dated if digest == known.digest else _last_modified(answer)
            dated = document.published_at or self._listing.pages.get(url) or served
            state = replace(
                state, version=answer.version, digest=digest, dated=dated, served_from=answer.url
            )
            source = document.source or self._fetcher.host
            self._found.documents[url] = replace(
                document, id=url, url=url, source=source, published_at=dated
            )
        elif known.digest and page.reason != "marked noindex":
            raise FetchError(f"it could not be read this time ({page.reason})")
        else:
            self._found.skipped[page.reason] += 1
        self._found.pages[url] = state

    def _drop_unlisted(self) -> None:
        if self._is_whole():
            for url in self._found.pages.keys() - self._reached():
                del self._found.pages[url]
                self._found.documents.pop(url, None)

    def _hold_back_copies(self) -> None:
        """The same words at several addresses are one page, or a notice that the site is down."""
        found, alike = self._found, defaultdict(list)
        for url, page in found.pages.items():
            if page.digest:
                alike[page.digest].append(url)
        for digest, urls in alike.items():
            had = {url: self._known[url].digest for url in urls if url in self._known}
            original = None if any(had.values()) else min(urls, key=len)
            for url in urls if len(urls) > 1 else ():
                if url == original or had.get(url) == digest:
                    continue
                del found.documents[url]
                if had.get(url):
                    found.pages[url] = self._known[url]
                    found.failures[url] = "it now shows the same words as another page"
                else:
                    found.pages[url] = PageState(links=found.pages[url].links)
                    found.skipped["copy of another page"] += 1

    def _doubt_total_loss(self) -> None:
        """A broken server may say of every page that it is gone."""
        found = self._found
        had = {url for url, page in self._known.items() if page.digest}
        has = {url for url, page in found.pages.items() if page.digest}
        if len(had) > 1 and not had & has and len(has) < 2:
            problem = "Every page seems to be gone, so none was removed. If so, remove the site."
            found.pages, found.documents = dict(self._known), {}
            found.halt, found.problem = HaltError(problem), problem
        elif not (has or found.problem):
            found.problem = "No page with text was found. Check the address."


def _path(url: str) -> str:
    return re.sub(r"/(index\.\w+)?$", "", urlsplit(url).path) + "/"


def _is_under(url: str, address: str) -> bool:
    is_same_host = urlsplit(url).netloc == urlsplit(address).netloc
    return is_same_host and _path(url).startswith(_path(address))


def _is_pdf_link(url: str) -> bool:
    return urlsplit(url).path.lower().endswith(".pdf")


def _last_modified(answer: Answer) -> datetime | None:
    with suppress(ValueError, OverflowError):
        return written_date(parsedate_to_datetime(answer.version.modified).isoformat())
    return None
