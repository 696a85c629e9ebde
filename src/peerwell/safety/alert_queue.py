"""The calls that the crisis webhook is owed: one a post, until its urgent flags are decided."""

from typing import NamedTuple

from peerwell.store.database import Database
from peerwell.store.flags import IS_URGENT

_OWED = f"""alerts a CROSS JOIN flags f
    ON f.post_id = a.post_id AND {IS_URGENT} AND f.decision = ''"""


class Alert(NamedTuple):
    post_id: str
    flag: int
    kind: str
    attempts: int  # those made before this one


def next_due(database: Database) -> float | None:
    due: float | None = database.value(f"SELECT min(due_at) FROM {_OWED}")
    return due


def count_failing(database: Database) -> int:
    return int(database.value(f"SELECT count(DISTINCT a.post_id) FROM {_OWED} WHERE attempts"))


def claim(database: Database, now: float, until: float) -> Alert | None:
    """Take an alert that is due, so that no other process sends it before `until`."""
    with database.writing():
        database.execute(f"DELETE FROM alerts WHERE post_id NOT IN (SELECT a.post_id FROM {_OWED})")
        row = database.execute(
            f"""SELECT a.post_id, f.id, kind, attempts FROM {_OWED}
                WHERE due_at <= ? ORDER BY due_at, f.id LIMIT 1""",
            [now],
        ).fetchone()
        if row is None:
            return None
        database.execute("UPDATE alerts SET due_at = ? WHERE post_id = ?", [until, row[0]])
    return Alert(*row)


def mark_sent(database: Database, alert: Alert) -> None:
    database.write("DELETE FROM alerts WHERE post_id = ?", [alert.post_id])


def put_off(database: Database, alert: Alert, until: float) -> None:
    sql = "UPDATE alerts SET attempts = attempts + 1, due_at = ? WHERE post_id = ?"
    database.write(sql, [until, alert.post_id])
