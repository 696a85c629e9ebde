"""The one queue: which alerts are open, whose turn it is, and what each channel is owed."""

import time
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from peerwell.store.database import DAY, LISTED, Database, as_list, as_optional_time, as_time
from peerwell.store.flags import IS_URGENT
from peerwell.store.preferences import load_settings

WEBHOOK = 0  # its channel
_LONGEST_SILENCE_SECONDS = 3600  # between reminders, unless `alert_minutes` is longer

About = Literal["flag", "outage", "digest"]

# A post's alert speaks of its most urgent flag that is still open.
_ALERTS = f"""alerts a LEFT JOIN flags f ON f.id = (SELECT id FROM flags
    WHERE post_id = a.post_id AND {IS_URGENT} ORDER BY decision != '', kind LIMIT 1)"""
_OPEN = "(ended_at IS NULL AND (about != 'flag' OR f.decision IS ''))"
_FIELDS = f"a.id, about, subject, f.id, f.kind, raised_at, taken_by, taken_at, {_OPEN}"
_UNSENT = f"alert_deliveries d CROSS JOIN {_ALERTS} WHERE a.id = d.alert AND due_at IS NOT NULL"
# The webhook is a program, which hears of a flag until it is decided.
_NEEDED = f"({_OPEN} AND (taken_at IS NULL OR channel = {WEBHOOK}))"


class Alert(NamedTuple):
    id: int
    about: About
    subject: str
    flag: int | None
    kind: str | None
    raised_at: datetime
    taken_by: str | None
    taken_at: datetime | None
    is_open: bool


class Delivery(NamedTuple):
    alert: Alert
    attempts: int  # that failed
    due_at: float


def raise_on_posts(database: Database, post_ids: Iterable[str]) -> bool:
    """Call it in the transaction that flags them. Returns whether there is anyone to tell."""
    now, has_webhook = time.time(), bool(load_settings(database).crisis_webhook)
    for post_id in post_ids:
        database.execute(
            "UPDATE alerts SET ended_at = ? WHERE post_id = ? AND ended_at IS NULL", [now, post_id]
        )
        alert = _add(database, "flag", now, post_id=post_id)
        _owe(database, alert, [WEBHOOK] if has_webhook else [])
    escalate(database, now)
    return has_webhook or bool(database.value("SELECT 1 FROM alert_channels WHERE contact"))


def raise_outage(database: Database, connection: str, now: float) -> None:
    """Once an outage."""
    if connection not in alerted_outages(database):
        _add(database, "outage", now, subject=connection)
        escalate(database, now)


def alerted_outages(database: Database) -> list[str]:
    return database.column(
        "SELECT subject FROM alerts WHERE post_id IS NULL AND about = 'outage' AND ended_at IS NULL"
    )


def end_outage(database: Database, connection: str, now: float) -> None:
    database.execute(
        """UPDATE alerts SET ended_at = ?
           WHERE about = 'outage' AND subject = ? AND ended_at IS NULL""",
        [now, connection],
    )


def raise_digest(database: Database, counts: str, channels: Iterable[int], now: float) -> None:
    """It replaces the last one, sent or not, and nobody need take it."""
    database.execute("DELETE FROM alerts WHERE about = 'digest'")
    _owe(database, _add(database, "digest", now, subject=counts), channels)


def last_digest(database: Database) -> float:
    sql = "SELECT raised_at FROM alerts WHERE post_id IS NULL AND about = 'digest'"
    return float(database.value(sql) or 0)


def next_escalation(database: Database) -> float | None:
    at: float | None = database.value("SELECT min(next_at) FROM alerts WHERE next_at IS NOT NULL")
    return at


def escalate(database: Database, now: float) -> None:
    """Give each alert whose time has come to the first contact who has not had it.

    When all have had a flag, all are reminded, at gaps that grow with its age.
    """
    with database.writing():
        turn = 60 * load_settings(database).alert_minutes
        sql = f"""SELECT a.id, about, raised_at, {_OPEN} AND taken_at IS NULL
                  FROM {_ALERTS} WHERE next_at <= ?"""
        for alert, about, raised_at, waits in database.execute(sql, [now]).fetchall():
            then = None
            if waits and (channels := _next_channels(database, alert)):
                _owe(database, alert, channels)
                then = now + turn
            elif waits and about == "flag" and _remind(database, alert):
                then = now + max(turn, min(now - raised_at, _LONGEST_SILENCE_SECONDS))
            database.execute("UPDATE alerts SET next_at = ? WHERE id = ?", [then, alert])


def take(database: Database, alert: int, moderator: str) -> None:
    """The first to take it keeps it."""
    database.write(
        """UPDATE alerts SET taken_by = ?, taken_at = ?, next_at = NULL
           WHERE id = ? AND taken_at IS NULL""",
        [moderator, time.time(), alert],
    )


def take_by_deciding(database: Database, flag: int, moderator: str) -> None:
    for alert in on_flags(database, [flag]).values():
        take(database, alert.id, moderator)


def find(database: Database, alert: int) -> Alert | None:
    rows = database.execute(
        f"SELECT {_FIELDS} FROM {_ALERTS} WHERE a.id {LISTED}", [as_list([alert])]
    )
    return next((_alert(row) for row in rows), None)


def on_flags(database: Database, flags: Iterable[int]) -> dict[int, Alert]:
    """The latest alert on the post of each urgent flag that has raised one."""
    rows = database.execute(
        f"""SELECT asked.id, {_FIELDS}
            FROM (SELECT id, post_id FROM flags WHERE id {LISTED} AND {IS_URGENT}) asked
            CROSS JOIN {_ALERTS} WHERE a.post_id = asked.post_id AND ended_at IS NULL""",
        [as_list(flags)],
    )
    return {flag: _alert(fields) for flag, *fields in rows}


def recent(database: Database) -> list[Alert]:
    """The untaken, then the taken, then those settled in the last day. The newest of each first."""
    rows = database.execute(
        f"""SELECT {_FIELDS} FROM {_ALERTS}
            WHERE (about = 'outage' OR f.id IS NOT NULL AND ended_at IS NULL)
                AND ({_OPEN} OR coalesce(ended_at, taken_at) > ?)
            ORDER BY NOT {_OPEN}, taken_at IS NOT NULL, a.id DESC""",
        [time.time() - DAY],
    )
    return [_alert(row) for row in rows]


def owed_channels(database: Database) -> list[int]:
    return database.column("SELECT DISTINCT channel FROM alert_deliveries WHERE due_at IS NOT NULL")


def owed(database: Database, channel: int) -> list[Delivery]:
    """The longest due first. What is no longer needed is struck off."""
    rows = database.execute(
        f"""SELECT {_NEEDED}, attempts, due_at, {_FIELDS} FROM {_UNSENT} AND channel = ?
            ORDER BY due_at, a.id""",
        [channel],
    ).fetchall()
    if needless := [row[3] for row in rows if not row[0]]:
        strike_off(database, channel, needless)
    return [Delivery(_alert(row[3:]), row[1], row[2]) for row in rows if row[0]]


def strike_off(database: Database, channel: int, alerts: Iterable[int]) -> None:
    database.write(
        f"""UPDATE alert_deliveries SET due_at = NULL, attempts = 0
            WHERE channel = ? AND alert {LISTED}""",
        [channel, as_list(alerts)],
    )


def put_off(database: Database, channel: int, alerts: Sequence[int], until: float) -> None:
    """An alert that has failed on every way to its latest contact goes to the next at once."""
    database.execute(
        f"""UPDATE alert_deliveries SET attempts = attempts + 1, due_at = ?
            WHERE channel = ? AND alert {LISTED}""",
        [until, channel, as_list(alerts)],
    )
    database.execute(
        f"""UPDATE alerts SET next_at = 0 WHERE id {LISTED} AND next_at IS NOT NULL
            AND 0 < (SELECT min(attempts) FROM alert_deliveries d
                JOIN alert_channels c ON c.id = d.channel JOIN alert_contacts p ON p.id = contact
                WHERE alert = alerts.id GROUP BY p.id ORDER BY position DESC LIMIT 1)""",
        [as_list(alert for alert in alerts if _next_channels(database, alert))],
    )


def hurry(database: Database) -> None:
    """Try all that is owed now, as when an address has been put right."""
    database.write("UPDATE alert_deliveries SET due_at = 0 WHERE due_at IS NOT NULL")


def _alert(fields: Sequence[Any]) -> Alert:
    id_, about, subject, flag, kind, raised_at, taken_by, taken_at, is_open = fields
    raised, taken = as_time(raised_at), as_optional_time(taken_at)
    return Alert(id_, about, subject, flag, kind, raised, taken_by, taken, bool(is_open))


def _add(
    database: Database, about: About, now: float, post_id: str | None = None, subject: str = ""
) -> int:
    [alert] = database.column(
        """INSERT INTO alerts (about, post_id, subject, raised_at, next_at)
           VALUES (?, ?, ?, ?, ?) RETURNING id""",
        [about, post_id, subject, now, None if about == "digest" else now],
    )
    return int(alert)


def _owe(database: Database, alert: int, channels: Iterable[int]) -> None:
    sql = "INSERT INTO alert_deliveries (alert, channel) VALUES (?, ?)"
    database.execute_many(sql, [(alert, channel) for channel in channels])


def _remind(database: Database, alert: int) -> bool:
    """Owe it again on every way to a contact. Returns whether there is any."""
    return bool(
        database.column(
            """INSERT INTO alert_deliveries (alert, channel)
               SELECT ?, id FROM alert_channels WHERE contact
               ON CONFLICT DO UPDATE SET due_at = coalesce(due_at, 0) RETURNING channel""",
            [alert],
        )
    )


def _next_channels(database: Database, alert: int) -> list[int]:
    return database.column(
        """SELECT id FROM alert_channels WHERE contact = (
               SELECT p.id FROM alert_contacts p JOIN alert_channels c ON c.contact = p.id
               LEFT JOIN alert_deliveries d ON d.channel = c.id AND d.alert = ?
               GROUP BY p.id HAVING count(d.alert) = 0 ORDER BY position LIMIT 1)""",
        [alert],
    )
