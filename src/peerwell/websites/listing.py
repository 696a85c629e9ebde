"""Finds which pages a site's sitemaps list."""

from collections import Counter, deque
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import urljoin

from peerwell.sources import limits
from peerwell.sources.fetching import (
    Answer,
    Fetcher,
    FetchError,
    ForbiddenError,
    OutageError,
    host_of,
    plain_address,
)
from peerwell.sources.library.sitemaps import is_sitemap, read_sitemap


@dataclass(slots=True)
class Listing:
    pages: dict[str, datetime | None] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    whole: bool = True  # every sitemap was read

    def fail(self, address: str, cause: object) -> "Listing":
        self.failures[address], self.whole = str(cause), False
        return self


def refusal(answer: Answer) -> FetchError:
    meaning = {401: "it needs a sign-in", 403: "the site refused it"}.get(answer.status)
    meaning = "it was not found" if answer.status in (404, 410) else meaning
    kind = OutageError if answer.status >= 500 else FetchError
    return kind(f"{meaning or 'the site could not show it'} (status {answer.status})")


def list_site(fetcher: Fetcher, address: str) -> Listing:
    """From the sitemaps that robots.txt names, or else the usual one, if it is there."""
    if named := [plain_address(each, address) for each in fetcher.robots().sitemaps]:
        return list_sitemaps(fetcher, named)
    usual = urljoin(address, "/sitemap.xml")
    try:
        answer = fetcher.get(usual, limits.SITEMAP_BYTES)
        if answer.status >= 500:
            raise refusal(answer)
    except ForbiddenError:
        return Listing()
    except FetchError as error:
        return Listing().fail(usual, error)
    return list_sitemaps(fetcher, [answer.url], answer) if is_sitemap(answer.body) else Listing()


def list_sitemaps(fetcher: Fetcher, addresses: list[str], first: Answer | None = None) -> Listing:
    """`first` is the answer for the first address, if it has been fetched."""
    listing, waiting = Listing(), deque(dict.fromkeys(filter(None, addresses)))
    seen, read = set(waiting), 0
    while waiting:
        address, read = waiting.popleft(), read + 1
        if read > limits.SITEMAPS or len(listing.pages) > limits.SITEMAP_ENTRIES:
            most = f"{limits.SITEMAPS} sitemaps or {limits.SITEMAP_ENTRIES:,} entries"
            return listing.fail(address, f"it is past the limit of {most}")
        try:
            answer = first if first and read == 1 else fetcher.get(address, limits.SITEMAP_BYTES)
            if answer.status != 200:
                raise refusal(answer)
            sitemap = read_sitemap(answer.body)
        except FetchError as error:
            listing.fail(address, error)
            continue
        own, elsewhere = {}, Counter[str]()
        for entry, changed in sitemap.entries.items():
            if url := fetcher.own(entry, answer.url):
                own[url] = changed
            else:
                elsewhere[host_of(plain_address(entry)) or "no valid host"] += 1
        if elsewhere:
            listing.failures[address] = (
                f"it lists addresses on {', '.join(list(elsewhere)[:3])} ({elsewhere.total():,}), "
                "which Peerwell does not follow. If that site is yours, add its address"
            )
        if sitemap.is_index:
            listing.whole &= not elsewhere
            waiting.extend(url for url in own if url not in seen)
            seen.update(own)
        else:
            listing.pages |= own
    return listing
