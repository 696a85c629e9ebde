"""What `community.alerts` offers."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from peerwell.errors import InputError, NotFoundError, WorkspaceError
from peerwell.records import Page, page_of
from peerwell.safety.alerts import digest, queue
from peerwell.safety.alerts.contacts import Contacts
from peerwell.safety.alerts.courier import Courier, site_address
from peerwell.safety.alerts.queue import Alert
from peerwell.store import flags
from peerwell.store.database import Database
from peerwell.store.preferences import load_settings, seal_webhook

log = logging.getLogger(__name__)


class Alerts:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.contacts = Contacts(database, self.wake)
        self._courier = Courier(database, self.contacts)
        try:
            seal_webhook(database)
        except WorkspaceError as error:
            log.warning("The crisis webhook's address is not sealed yet. %s", error)

    def wake(self) -> None:
        """Start sending whatever is owed, and return at once."""
        self._courier.wake()

    def close(self) -> None:
        self._courier.close()

    def work(self) -> None:
        """A server's step: queue the digest if it is time, and take up other processes' alerts."""
        try:
            self._queue_digest(time.time())
        finally:
            self.wake()

    @property
    def site_address(self) -> str:
        """What the link in an alert starts from."""
        return site_address(self._database)

    def recent(self, page: int = 1) -> Page[Alert]:
        """Those that nobody has taken, then the other open ones, then the last day's."""
        return page_of(queue.recent(self._database), max(page, 1))

    def on_flags(self, ids: Iterable[int]) -> dict[int, Alert]:
        """The alert that each of these flags raised, if it raised one."""
        return queue.on_flags(self._database, ids)

    def take(self, alert: int, moderator: str) -> Alert:
        """Stop it going to more contacts. Its `taken_by` is whoever was first."""
        if not moderator.strip():
            raise InputError("Say who is taking it.")
        if queue.find(self._database, alert):
            queue.take(self._database, alert, moderator)
        if taken := queue.find(self._database, alert):
            return taken
        raise NotFoundError("There is no such alert. It may have gone with its member.")

    def send_test(self, channel: int) -> str:
        """Send a test now, and wait for the service. Returns why it failed, or ''."""
        if not (found := self.contacts.channel(channel)):
            raise NotFoundError("That channel has been removed.")
        problem = self._courier.send(found, [])
        self.contacts.note_try(channel, problem, time.time())
        if not problem:
            queue.hurry(self._database)
            self.wake()
        return problem

    @contextmanager
    def watching(self, connection: str, failure: type[Exception]) -> Iterator[None]:
        """Put this around each try of a live connection, named as in "the forum".

        If it raises `failure` for `unreachable_minutes`, that is an alert until it next works.
        """
        try:
            yield
        except failure:
            self._note_failure(connection, time.time())
            raise
        database = self._database
        if database.value("SELECT 1 FROM outages WHERE connection = ?", [connection]):
            with database.writing():
                database.execute("DELETE FROM outages WHERE connection = ?", [connection])
                queue.end_outage(database, connection, time.time())

    def faults(self) -> list[str]:
        found = [
            f"Peerwell cannot reach {connection}, so new posts may go unscreened. It keeps trying. "
            "An admin can see why on the Connect page."
            for connection in queue.alerted_outages(self._database)
        ]
        failing = [
            f"Alerts to {contact.name} ({channel.title}) are failing: {channel.problem}."
            for contact in self.contacts.all()
            for channel in contact.channels
            if channel.problem
        ]
        if (webhook := self.contacts.webhook()) and webhook.problem:
            failing.append(f"The crisis webhook is failing: {webhook.problem}.")
        if failing:
            found.append(" ".join([*failing, "An admin can send a test from the Alerts page."]))
        return found

    def _note_failure(self, connection: str, now: float) -> None:
        database = self._database
        with database.writing():
            database.execute("INSERT OR IGNORE INTO outages VALUES (?, ?)", [connection, now])
            since = database.value("SELECT since FROM outages WHERE connection = ?", [connection])
            if now - since >= 60 * load_settings(database).unreachable_minutes:
                queue.raise_outage(database, connection, now)
        self.wake()

    def _queue_digest(self, now: float) -> None:
        database = self._database
        if not digest.is_due(load_settings(database), queue.last_digest(database), now):
            return
        readers = [contact for contact in self.contacts.all() if contact.digest]
        if channels := [channel.id for contact in readers for channel in contact.channels]:
            from peerwell.themes.saved import count_rising
            from peerwell.vitality.facade import Vitality

            has_posts = database.value("SELECT 1 FROM threads")
            waiting = Vitality(database).waiting(staff=True) if has_posts else None
            counts = digest.counts_in_words(
                waiting.total if waiting else 0,
                waiting.from_newcomers if waiting else 0,
                flags.count_shelves(database, 0, None, None),
                flags.count_shelves(database, 0, None, True),
            )
            counts += digest.rising_in_words(count_rising(database), self.site_address)
            with database.writing():
                queue.raise_digest(database, counts, channels, now)
