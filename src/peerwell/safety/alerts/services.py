"""The services that carry alerts, and what an admin is asked about each, in plain words."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from peerwell.errors import InputError

LONGEST_VALUE = 2000

Details = Mapping[str, str]

_EMAIL = r"[\w.+'-]+@[\w-]+(\.[\w-]+)+"
_PORT = r"(6553[0-5]|655[0-2]\d|65[0-4]\d\d|6[0-4]\d{3}|[1-5]\d{4}|[1-9]\d{0,3})"
_LOOPBACK = r"(localhost|127\.0\.0\.1)"
# Nothing travels unencrypted, unless it stays on this machine.
_SERVER = rf"(https://[a-z0-9.-]+|http://{_LOOPBACK})(:{_PORT})?"


class Field(NamedTuple):
    name: str
    label: str
    hint: str
    pattern: str = r".+"
    secret: bool = False  # it is never shown again
    optional: bool = False


class Service(NamedTuple):
    title: str
    fields: tuple[Field, ...]
    shown: str = ""  # the field that tells one such channel from another


# fmt: off
SERVICES = {
    "email": Service("E-mail", (
        Field("to", "E-mail address", "One address, such as sam@example.org.", _EMAIL),
    ), shown="to"),
    "slack": Service("Slack", (
        Field("address", "Slack webhook address",
              "Add Incoming Webhooks to a channel in Slack, and paste the address that it gives. "
              "It starts with https://hooks.slack.com/services/.",
              r"https://hooks\.slack(-gov)?\.com/services(/[a-z0-9]+){3}/?", secret=True),
    )),
    "teams": Service("Teams", (
        Field("address", "Teams workflow address",
              "In a Teams channel, open Workflows, choose “Send webhook alerts to a channel”, and "
              "paste the whole address that it gives.",
              r"https://\S+/workflows/\S+[?&]sig=\S+", secret=True),
    )),
    "matrix": Service("Matrix", (
        Field("server", "Homeserver", "Such as https://matrix-client.matrix.org.", f"{_SERVER}/?"),
        Field("room", "Room", "Its address, such as #night:example.org, or its id. The account "
              "must have joined it.", r"#[^\s,:]+:[^\s,]+|![^\s,]+"),
        Field("token", "Access token", "Of the account that sends the alerts.", r"[!-~]+",
              secret=True),
    ), shown="room"),
    "ntfy": Service("Phone push with ntfy", (
        Field("address", "Topic address",
              "In the ntfy app, subscribe to a topic with a long name that nobody could guess. "
              "Its address is like https://ntfy.sh/that-name.",
              rf"{_SERVER}/[\w-]{{1,64}}", secret=True),
        Field("token", "Access token", "Only if the topic needs one.", r"[!-~]+", secret=True,
              optional=True),
    )),
    "pushover": Service("Phone push with Pushover", (
        Field("user", "User key", "The 30 letters and digits shown in the Pushover app.",
              r"[a-z0-9]{30}", secret=True),
        Field("token", "Application token",
              "The 30 letters and digits of an application that you create at pushover.net.",
              r"[a-z0-9]{30}", secret=True),
    )),
}
MAIL_SERVER = (
    Field("host", "Mail server", "Its name, such as smtp.example.org.", r"[a-z0-9][a-z0-9.-]*"),
    Field("security", "Encryption", "As your mail provider says.", r"starttls|ssl|insecure"),
    Field("port", "Port", "Leave it empty for the usual one.", _PORT, optional=True),
    Field("sender", "Send from", "An e-mail address that the server may send from.", _EMAIL),
    Field("user", "User name", "If the server asks for one.", optional=True),
    Field("password", "Password", "Many providers want an “app password” here.", secret=True,
          optional=True),
)
# fmt: on


def checked(fields: tuple[Field, ...], given: Details) -> dict[str, str]:
    """Only these fields, each in its form. A refusal never quotes what was typed."""
    details = {field.name: given.get(field.name, "").strip() for field in fields}
    for field in fields:
        value = details[field.name]
        if field.optional and not value:
            continue
        if len(value) > LONGEST_VALUE or not re.fullmatch(field.pattern, value, re.IGNORECASE):
            raise InputError(f"Check “{field.label}”. {field.hint}")
    return details


def checked_mail_server(given: Details) -> dict[str, str]:
    server = checked(MAIL_SERVER, {"security": "starttls", **given})
    server["security"] = server["security"].lower()
    if bool(server["user"]) != bool(server["password"]):
        raise InputError("Give the mail server both a user name and a password, or neither.")
    in_clear = server["security"] == "insecure" and not re.fullmatch(_LOOPBACK, server["host"])
    if in_clear and server["password"]:
        raise InputError("Choose an encryption, or the password would cross the network in clear.")
    return server
