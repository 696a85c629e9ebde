"""`community.alerts.contacts`: whom alerts go to, in which order and by which channels."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from peerwell.errors import InputError, NotFoundError
from peerwell.safety.alerts import queue, services, transport
from peerwell.safety.alerts.services import SERVICES, Details
from peerwell.store.database import LISTED, Database, as_list, as_optional_time
from peerwell.store.preferences import WEBHOOK_SECRET, load_settings
from peerwell.store.vault import Vault

MOST_CONTACTS, MOST_CHANNELS, LONGEST_NAME = 20, 6, 80
LOST = "its address or password was not restored, and must be entered again"

_MAIL_SERVER = "alerts/mail-server"
_GONE = "That contact or channel has been removed."


@dataclass(frozen=True)
class Channel:
    id: int
    contact: int | None  # None for the webhook
    service: str
    label: str
    problem: str  # why it does not work, or ''
    worked_at: datetime | None
    quiet_until: float

    @property
    def title(self) -> str:
        return SERVICES[self.service].title if self.contact else "The crisis webhook"


@dataclass(frozen=True)
class Contact:
    id: int
    name: str
    digest: bool
    channels: list[Channel]


class Contacts:
    def __init__(self, database: Database, on_mended: Callable[[], None]) -> None:
        self._database, self._vault, self._on_mended = database, Vault(database), on_mended

    def all(self) -> list[Contact]:
        """In the order in which they are alerted."""
        rows = self._database.execute(
            "SELECT id, name, digest FROM alert_contacts ORDER BY position"
        ).fetchall()
        return [
            Contact(id_, name, bool(digest), self._channels("contact", id_))
            for id_, name, digest in rows
        ]

    def add(self, name: str) -> int:
        """Add a person or a team at the end of the order, and return their id."""
        if not 0 < len(name := " ".join(name.split())) <= LONGEST_NAME:
            raise InputError(f"Give the contact a name of up to {LONGEST_NAME} characters.")
        with self._database.writing():
            names = self._database.column("SELECT name FROM alert_contacts")
            if name.casefold() in map(str.casefold, names):
                raise InputError(f"{name} is a contact already.")
            if len(names) >= MOST_CONTACTS:
                raise InputError(f"There can be {MOST_CONTACTS} contacts. Remove one first.")
            [contact] = self._database.column(
                """INSERT INTO alert_contacts (name, position)
                   SELECT ?, coalesce(max(position), 0) + 1 FROM alert_contacts RETURNING id""",
                [name],
            )
        return int(contact)

    def remove(self, contact: int) -> None:
        with self._database.writing():
            for channel in self._channels("contact", contact):
                self.remove_channel(channel.id)
            sql = f"DELETE FROM alert_contacts WHERE id {LISTED}"
            self._database.execute(sql, [as_list([contact])])

    def move(self, contact: int, place: int) -> None:
        """Put a contact at this place in the order. The first is 1."""
        with self._database.writing():
            order = [each.id for each in self.all()]
            order.remove(self._find(contact).id)
            order.insert(min(max(place - 1, 0), len(order)), contact)
            sql = "UPDATE alert_contacts SET position = ? WHERE id = ?"
            self._database.execute_many(sql, enumerate(order, 1))

    def set_digest(self, contact: int, wanted: bool) -> None:
        sql = "UPDATE alert_contacts SET digest = ? WHERE id = ?"
        self._database.write(sql, [wanted, self._find(contact).id])

    def add_channel(self, contact: int, service: str, /, **details: str) -> int:
        """Give a contact a way to be reached, and return its id. A repeat adds nothing."""
        if service not in SERVICES:
            raise InputError(f"Choose from {', '.join(SERVICES)}.")
        details = services.checked(SERVICES[service].fields, details)
        if service == "email" and not self._secret(_MAIL_SERVER):
            raise InputError("Enter the mail server first.")
        transport.require_usable(service, self._completed(service, details))
        with self._database.writing():
            channels = self._find(contact).channels
            for channel in channels:
                if (channel.service, self._secret(_name(channel.id))) == (service, details):
                    return channel.id
            if len(channels) >= MOST_CHANNELS:
                raise InputError(f"A contact can have {MOST_CHANNELS} channels. Remove one first.")
            [added] = self._database.column(
                """INSERT INTO alert_channels (contact, service, label)
                   VALUES (?, ?, ?) RETURNING id""",
                [contact, service, details.get(SERVICES[service].shown, "")],
            )
            self._vault.put(_name(added), json.dumps(details))
        return int(added)

    def remove_channel(self, channel: int) -> None:
        with self._database.writing():
            sql = f"DELETE FROM alert_channels WHERE id {LISTED} AND contact IS NOT NULL"
            self._database.execute(sql, [as_list([channel])])
            self._vault.remove(_name(channel))

    def channel(self, channel: int) -> Channel | None:
        return next(iter(self._channels("id", channel)), None)

    def webhook(self) -> Channel | None:
        """Its channel, if the `crisis_webhook` setting names one."""
        is_set = load_settings(self._database).crisis_webhook or self._vault.is_lost(WEBHOOK_SECRET)
        return self.channel(queue.WEBHOOK) if is_set else None

    def mail_server(self) -> dict[str, str]:
        """All of it but the password. Empty if there is none."""
        server = self._secret(_MAIL_SERVER)
        return {name: value for name, value in server.items() if name != "password"}

    def set_mail_server(self, /, **details: str) -> None:
        """With no password, the saved one stays, provided that it goes where it went before."""
        saved = self._secret(_MAIL_SERVER)
        same = all(details.get(name, "").strip() == saved.get(name) for name in ("host", "user"))
        if same and not details.get("password"):
            details["password"] = saved["password"]
        with self._database.writing():
            self._vault.put(_MAIL_SERVER, json.dumps(services.checked_mail_server(details)))
            queue.hurry(self._database)
        self._on_mended()

    def address(self, channel: int, service: str) -> Details:
        """All that it takes to send, secrets included. Empty if any of that is lost."""
        if channel == queue.WEBHOOK:
            address = load_settings(self._database).crisis_webhook
            return {"address": address} if address else {}
        return self._completed(service, self._secret(_name(channel)))

    def note_try(self, channel: int, problem: str, at: float, quiet_until: float = 0) -> None:
        self._database.write(
            """UPDATE alert_channels SET problem = ?1, worked_at = iif(?1 = '', ?2, worked_at),
                   quiet_until = max(quiet_until, ?3) WHERE id = ?4""",
            [problem, at, quiet_until, channel],
        )

    def _completed(self, service: str, details: Details) -> Details:
        if service != "email" or not details:
            return details
        server = self._secret(_MAIL_SERVER)
        return server and {**server, **details}

    def _find(self, contact: int) -> Contact:
        for each in self.all():
            if each.id == contact:
                return each
        raise NotFoundError(_GONE)

    def _channels(self, column: str, value: int) -> list[Channel]:
        sql = f"SELECT * FROM alert_channels WHERE {column} {LISTED} ORDER BY id"
        return [
            Channel(
                row["id"], row["contact"], row["service"], row["label"],
                row["problem"] if self.address(row["id"], row["service"]) else LOST,
                as_optional_time(row["worked_at"]), row["quiet_until"],
            )
            for row in self._database.execute(sql, [as_list([value])]).fetchall()
        ]  # fmt: skip

    def _secret(self, name: str) -> dict[str, str]:
        details: dict[str, str] = json.loads(self._vault.get(name) or "{}")
        return details


def _name(channel: int) -> str:
    return f"alerts/channel/{channel}"
