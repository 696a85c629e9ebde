"""Hands a message to Apprise, or calls the webhook. No address reaches a log or an error.

Each of Apprise's classes is built here by name, from checked fields. Its URLs are never taken
from a user, since they can also run commands, read files and turn off certificate checks.
"""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from peerwell.errors import InputError
from peerwell.safety.alerts.messages import Message
from peerwell.safety.alerts.services import SERVICES, Details

TIMEOUT_SECONDS = 5.0

_TEAMS_QUERY = ("api-version", "sp", "sv", "sig")
_CAUSES = {
    r"certificate.verify": "its certificate could not be verified",
    r"starttls extension|wrong.version": "it does not offer that kind of encryption",
    r"\(53[045],|(error=|status code )40[13]": "it refused the password or key",
    r"(error=|status code )(404|410)": "it does not know that address",
    r"timed out|timeout": "it did not answer in time",
    r"refused to|was refused|\(55\d,": "it refused the sender or the recipient",
    r"connection.?(error|refused)|\[errno": "it could not be reached",
}
_heard: ContextVar[list[str] | None] = ContextVar("heard", default=None)


def deliver(service: str, details: Details, message: Message) -> str:
    """Returns why it failed, in our own words, or '' if the service took it."""
    with _overhearing() as heard:
        try:
            if _notifier(service, details, message).notify(body=message.body, title=message.title):
                return ""
        except Exception as error:  # whatever it is, its message may hold the address
            heard.append(repr(error))
    return _cause(" ".join(heard))


def call_webhook(address: str, payload: dict[str, object]) -> str:
    """Returns as `deliver` does."""
    import urllib3

    try:
        with _overhearing(), urllib3.PoolManager(timeout=TIMEOUT_SECONDS, retries=False) as pool:
            reply = pool.request(
                "POST", address, json=payload, redirect=False, preload_content=False
            )
            reply.close()
    except (urllib3.exceptions.HTTPError, ValueError) as error:
        return _cause(repr(error))
    return "" if 200 <= reply.status < 300 else f"it answered with status {reply.status}"


def require_usable(service: str, details: Details) -> None:
    """Refuse what Apprise would, without sending anything."""
    with _overhearing():
        try:
            usable = len(_notifier(service, details, Message("", "", ""))) > 0
        except Exception:
            usable = False
    if not usable:
        field = SERVICES[service].fields[0]
        raise InputError(f"Check “{field.label}”. {field.hint}")


def _notifier(service: str, details: Details, message: Message) -> Any:
    from apprise import AppriseAsset

    build, options = _BUILDERS[service](details, message)
    asset = AppriseAsset(app_id="Peerwell", app_desc="Peerwell", image_url_mask="")
    patience = {"cto": TIMEOUT_SECONDS, "rto": TIMEOUT_SECONDS}
    notifier = build(**options | patience | {"asset": asset, "verify": True, "redirect": False})
    notifier.logger = _Unlogged("apprise")
    return notifier


Built = tuple[Any, dict[str, Any]]


def _email(details: Details, message: Message) -> Built:
    from apprise.plugins.email import NotifyEmail

    return NotifyEmail, {
        "host": details["host"],
        "smtp_host": details["host"],
        "port": details["port"] or None,
        "secure_mode": details["security"],
        "user": quote(details["user"]),  # Apprise unquotes both
        "password": quote(details["password"]),
        "from_addr": f"Peerwell <{details['sender']}>",
        "targets": [details["to"]],
        "format": "text",
    }


def _slack(details: Details, message: Message) -> Built:
    from apprise.plugins.slack import NotifySlack

    parse: Any = NotifySlack.parse_native_url
    return NotifySlack, parse(details["address"]) | {"include_image": False}


def _teams(details: Details, message: Message) -> Built:
    from apprise.plugins.workflows import NotifyWorkflows

    parse: Any = NotifyWorkflows.parse_native_url
    parts = urlsplit(details["address"])
    query = urlencode([pair for pair in parse_qsl(parts.query) if pair[0] in _TEAMS_QUERY])
    return NotifyWorkflows, parse(parts._replace(query=query).geturl()) | {"include_image": False}


def _matrix(details: Details, message: Message) -> Built:
    from apprise.plugins.matrix import NotifyMatrix

    return NotifyMatrix, _server(details["server"]) | {
        "password": quote(details["token"]),
        "targets": [details["room"]],
        "discovery": False,  # only the server that was named is called
        "e2ee": False,  # which would need its keys kept on disk
        "hsreq": ":" in details["room"],
    }


def _ntfy(details: Details, message: Message) -> Built:
    from apprise.plugins.ntfy import NotifyNtfy

    return NotifyNtfy, _server(details["address"]) | {
        "mode": "private",
        "targets": [details["address"].rpartition("/")[2]],
        "auth": "token" if details["token"] else "basic",
        "token": details["token"] or None,
        "click": message.link,
        "priority": "max" if message.urgent else "default",
        "include_image": False,
    }


def _pushover(details: Details, message: Message) -> Built:
    from apprise.plugins.pushover import NotifyPushover

    priority = "high" if message.urgent else "normal"  # "high" sounds in quiet hours
    return NotifyPushover, {
        "user_key": details["user"],
        "token": details["token"],
        "priority": priority,
    }


_BUILDERS = {
    "email": _email,
    "slack": _slack,
    "teams": _teams,
    "matrix": _matrix,
    "ntfy": _ntfy,
    "pushover": _pushover,
}


def _server(address: str) -> dict[str, Any]:
    parts = urlsplit(address)
    return {"host": parts.hostname, "port": parts.port, "secure": parts.scheme == "https"}


def _cause(told: str) -> str:
    known = (cause for sign, cause in _CAUSES.items() if re.search(sign, told, re.IGNORECASE))
    return next(known, "it did not take the message")


@contextmanager
def _overhearing() -> Iterator[list[str]]:
    """What the libraries would log meanwhile, which is the only way Apprise tells of a cause."""
    logging.getLogger("apprise").setLevel(logging.DEBUG)
    for name in ("apprise", "urllib3.connectionpool", "urllib3.connection"):
        logging.getLogger(name).addFilter(_keep_from_log)
    heard: list[str] = []
    token = _heard.set(heard)
    try:
        yield heard
    finally:
        _heard.reset(token)


def _keep_from_log(record: logging.LogRecord) -> bool:
    if (heard := _heard.get()) is None:
        return record.name != "apprise"
    heard.append(f"{record.getMessage()} {sys.exception()!r}")
    return False


class _Unlogged(logging.Logger):
    """Its records keep their values, which a server's lose, and reach no handler."""

    def makeRecord(self, *fields: Any, **_: Any) -> logging.LogRecord:
        return logging.LogRecord(*fields[:7])

    def handle(self, record: logging.LogRecord) -> None:
        _keep_from_log(record)
