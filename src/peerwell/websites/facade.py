"""Adds, refreshes and removes the library's websites."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from peerwell.errors import InputError, NotFoundError
from peerwell.library import check_collection
from peerwell.records import ImportReport, Progress, no_progress
from peerwell.settings import Settings
from peerwell.sources.fetching import typed_address
from peerwell.sources.table import cells
from peerwell.store.database import Database
from peerwell.websites import queries
from peerwell.websites.crawl import Crawl
from peerwell.websites.queries import Website


class _Removed(Exception):
    """The site was removed while it was being read."""


class Websites:
    """`changed` is called once documents have come or gone."""

    def __init__(
        self, database: Database, settings: Callable[[], Settings], changed: Callable[[], None]
    ) -> None:
        self._database, self._settings, self._changed = database, settings, changed

    def all(self) -> list[Website]:
        """Each site, with its count of documents and how its last refresh went."""
        return queries.websites(self._database)

    def find(self, address: str) -> Website:
        sites = self.all()
        if site := _named(sites, typed_address(address)):
            return site
        known = ", ".join(site.address for site in sites) or "none"
        raise NotFoundError(f"The library has no such site. It has: {known}.")

    def add(
        self,
        address: str,
        collection: str | None = None,
        technicality: float | None = None,
        progress: Progress = no_progress,
    ) -> ImportReport:
        """Save a page, a site or a sitemap, and read it now. What failed is in the `notices`."""
        return self.refresh(self.add_later(address, collection, technicality).address, progress)

    def add_later(
        self, address: str, collection: str | None = None, technicality: float | None = None
    ) -> Website:
        """Save it, for the server to read."""
        address, collection = typed_address(address), cells.name(collection)
        if saved := _named(self.all(), address):
            if collection not in ("", saved.collection):
                raise InputError(
                    f"That address is already in the collection {saved.collection!r}. "
                    "Remove the site first, to move it."
                )
            address, collection = saved.address, saved.collection
        collection = collection or (urlsplit(address).hostname or "").removeprefix("www.")
        check_collection(collection, technicality)
        queries.save(self._database, address, collection, technicality)
        return self.find(address)

    def refresh(self, address: str, progress: Progress = no_progress) -> ImportReport:
        """Read a site again. An outage is not an error: it removes nothing, and is a notice."""
        with self._turn(progress):
            return self._refresh(self.find(address), progress)

    def refresh_later(self, address: str) -> None:
        queries.request(self._database, self.find(address))

    def next_due(self) -> str | None:
        return queries.next_due(self._database, self._settings().website_refresh_hours)

    def refresh_due(self, progress: Progress = no_progress) -> ImportReport | None:
        """Refresh the site that has waited longest, if one is due. `all` tells what failed."""
        with self._turn(progress):
            address = self.next_due()
            if address is None:
                return None
            # The site's own entry lists its failures, which may run to thousands.
            return replace(self._refresh(self.find(address), progress), notices=[])

    def remove(self, address: str) -> int:
        """Remove a site and its documents, and return how many went."""
        removed = queries.remove(self._database, self.find(address))
        self._changed()
        return removed

    def _refresh(self, site: Website, progress: Progress) -> ImportReport:
        if site.resting_until:
            until = f"{site.resting_until:%d %B, %H:%M} UTC"
            return ImportReport(notices=[f"{site.address} asked to be left alone until {until}."])

        def while_saved(step: str, done: int, total: int | None) -> None:
            if not queries.is_saved(self._database, site):
                raise _Removed
            progress(step, done, total)

        known = queries.known_pages(self._database, site)
        try:
            found = Crawl(site.address, known, self._settings().forum_url, while_saved).run()
        except _Removed:
            return ImportReport()
        report = queries.store_findings(self._database, site, found)
        self._changed()
        report.notices += filter(None, [found.problem])
        report.notices += [f"{url}: {cause}." for url, cause in found.failures.items()]
        return report

    @contextmanager
    def _turn(self, progress: Progress) -> Iterator[None]:
        """One refresh at a time, across programs, or a site would be asked twice as often."""
        lock = FileLock(self._database.folder / "websites.lock", mode=0o600)
        while not lock.is_locked:
            with suppress(Timeout):
                lock.acquire(timeout=0.2)
            if not lock.is_locked:
                progress("Waiting for another refresh", 0, None)
        try:
            yield
        finally:
            lock.release()


def _named(sites: list[Website], address: str) -> Website | None:
    return next((site for site in sites if site.address.rstrip("/") == address.rstrip("/")), None)
