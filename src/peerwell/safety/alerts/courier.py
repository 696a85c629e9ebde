"""Works through the queue in the background, with a thread for each channel that is owed."""

import logging
import time
from collections.abc import Sequence
from functools import partial

from filelock import FileLock, Timeout

from peerwell.accounts.staff import Staff
from peerwell.background import Runner, backoff
from peerwell.safety.alerts import messages, queue, transport
from peerwell.safety.alerts.contacts import LOST, Channel, Contacts
from peerwell.safety.alerts.queue import WEBHOOK, Alert, Delivery
from peerwell.store.database import Database
from peerwell.store.preferences import load_settings

log = logging.getLogger(__name__)

BUNDLE_SECONDS = 30.0  # after a message, further alerts gather for so long
FIRST_RETRY_SECONDS = 2.0
_LONGEST_RETRY_SECONDS, _LONGEST_WEBHOOK_RETRY_SECONDS = 300.0, 900.0
_BUSY_SECONDS = 1.0  # until a channel that another process is using is looked at again
_PATIENCE = 2 * transport.TIMEOUT_SECONDS


def site_address(database: Database) -> str:
    return (load_settings(database).site_url or Staff(database).site_address()).rstrip("/")


class Courier:
    def __init__(self, database: Database, contacts: Contacts) -> None:
        self._database, self._contacts = database, contacts
        self._clock = Runner("Escalating", self._escalate, _PATIENCE, finish_at_exit=False)
        self._lanes: dict[int, Runner] = {}
        self._closed = False

    def wake(self) -> None:
        """Start sending whatever is owed, and return at once."""
        if (pause := self._start_lanes()) is not None:
            self._clock.wake(pause)

    def close(self) -> None:
        """Lets what is owed be tried, bundles too, so that a short script still sends its own."""
        self._clock.finish()
        self._closed = True
        for lane in list(self._lanes.values()):
            lane.finish()
        self._clock.finish()  # in case a lane woke it meanwhile

    def send(self, channel: Channel, alerts: Sequence[Alert]) -> str:
        """One message, which with no alerts is a test. Returns why it failed, or ''."""
        site = site_address(self._database)
        if not (details := self._contacts.address(channel.id, channel.service)):
            return LOST
        if channel.id == WEBHOOK:
            event, flag = (alerts[0].kind, alerts[0].flag) if alerts else ("test", 0)
            payload = messages.webhook_payload(event, flag, site)
            return transport.call_webhook(details["address"], payload)
        message = messages.compose(alerts, site) if alerts else messages.trial(site)
        return transport.deliver(channel.service, details, message)

    def _escalate(self) -> float | None:
        if (at := queue.next_escalation(self._database)) is not None and at <= time.time():
            queue.escalate(self._database, time.time())
        return self._start_lanes()

    def _start_lanes(self) -> float | None:
        """Returns the seconds until the next escalation, if there is to be one."""
        if self._closed:
            return None
        for channel in queue.owed_channels(self._database):
            lane = Runner("Alerting", partial(self._turn, channel), _PATIENCE)
            self._lanes.setdefault(channel, lane).wake()
        at = queue.next_escalation(self._database)
        return None if at is None else at - time.time()

    def _turn(self, channel: int) -> float | None:
        """One process at a time has a channel. A kill frees its lock, so the next need not wait."""
        lock = FileLock(self._database.folder / f"alerts-{channel}.lock", mode=0o600)
        try:
            with lock.acquire(timeout=0):
                return self._send_due(channel)
        except Timeout:
            return _BUSY_SECONDS

    def _send_due(self, channel_id: int) -> float | None:
        """Returns the seconds until the next try, if anything is still owed."""
        contacts = self._contacts
        while owed := queue.owed(self._database, channel_id):
            channel = contacts.webhook() if channel_id == WEBHOOK else contacts.channel(channel_id)
            if channel is None:
                queue.strike_off(self._database, channel_id, [each.alert.id for each in owed])
                break
            batch = _next_message(channel, owed)
            due_at = max(batch[0].due_at, 0 if self._closed else channel.quiet_until)
            if (wait := due_at - time.time()) > 0:
                return wait
            if not self._try(channel, batch):
                self.wake()  # the next contact may be due
                return 0  # in a new turn, so that closing waits for few failures
        return None

    def _try(self, channel: Channel, batch: Sequence[Delivery]) -> bool:
        problem = self.send(channel, [each.alert for each in batch])
        now, alerts = time.time(), [each.alert.id for each in batch]
        bundles = not problem and channel.id != WEBHOOK and batch[0].alert.about != "digest"
        with self._database.writing():
            self._contacts.note_try(channel.id, problem, now, now + BUNDLE_SECONDS * bundles)
            if not problem:
                queue.strike_off(self._database, channel.id, alerts)
                return True
            longest = _LONGEST_RETRY_SECONDS if channel.contact else _LONGEST_WEBHOOK_RETRY_SECONDS
            wait = backoff(batch[0].attempts + 1, FIRST_RETRY_SECONDS, longest)
            queue.put_off(self._database, channel.id, alerts, now + wait)
        log.warning("An alert failed and will be tried again. %s: %s.", channel.title, problem)
        return False


def _next_message(channel: Channel, owed: list[Delivery]) -> list[Delivery]:
    """The webhook takes one flag a call. A person gets them together, and ahead of a digest."""
    if channel.id == WEBHOOK:
        return owed[:1]
    return [each for each in owed if each.alert.about != "digest"] or owed
