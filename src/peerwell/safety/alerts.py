"""Calls the crisis webhook in the background, with a link and none of the post's words."""

import logging
import time

from peerwell.accounts.staff import Staff
from peerwell.background import Runner, backoff
from peerwell.safety import alert_queue
from peerwell.safety.alert_queue import Alert
from peerwell.store.database import Database
from peerwell.store.preferences import load_settings

log = logging.getLogger(__name__)

FIRST_RETRY_SECONDS = 2.0
_LONGEST_RETRY_SECONDS = 900.0
_TIMEOUT_SECONDS = 5.0
_CLAIM_SECONDS = 60.0  # after which a call whose sender was killed is made again


class Alerter:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._runner = Runner("Alerting", self._send_due, patience=2 * _TIMEOUT_SECONDS)

    def wake(self) -> None:
        """Start sending whatever is owed, and return at once."""
        if alert_queue.next_due(self._database) is not None:
            self._runner.wake()

    def close(self) -> None:
        """Lets the calls that are due be tried, so that a short script still sends its own."""
        self._runner.finish()

    def _send_due(self) -> float | None:
        """Returns the seconds until the next try, if anything is still owed."""
        database = self._database
        settings = load_settings(database)
        if not settings.crisis_webhook:
            return None
        site = settings.site_url or Staff(database).site_address()
        while alert := alert_queue.claim(database, time.time(), time.time() + _CLAIM_SECONDS):
            if _call(settings.crisis_webhook, site, alert):
                alert_queue.mark_sent(database, alert)
                continue
            wait = backoff(alert.attempts + 1, FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS)
            alert_queue.put_off(database, alert, time.time() + wait)
            break  # the others take the next turn, so closing waits for one failure
        return None if (due := alert_queue.next_due(database)) is None else due - time.time()


def _call(webhook: str, site_url: str, alert: Alert) -> bool:
    """The link is to Peerwell, since a forum's own links can spell out the post's title."""
    import urllib3

    link = f"{site_url.rstrip('/')}/review?flag={alert.flag}"
    try:
        with urllib3.PoolManager(timeout=_TIMEOUT_SECONDS, retries=False) as pool:
            body = {"event": alert.kind, "id": alert.flag, "link": link}
            reply = pool.request("POST", webhook, json=body, redirect=False, preload_content=False)
            reply.close()
    except urllib3.exceptions.HTTPError as error:
        cause = type(error).__name__  # its message holds the address, which may be a secret
    else:
        if 200 <= reply.status < 300:
            return True
        cause = f"status {reply.status}"
    log.warning("The crisis webhook failed (%s). It will be called again.", cause)
    return False
