"""The groups' statuses at the last fit: vitality writes them, and suggestions read them."""

from collections.abc import Mapping
from typing import Literal

from peerwell.store.database import DAY, Database

# Those that most need a manager's attention come first.
Status = Literal["fading", "near critical mass", "new", "steady", "thriving", "quiet", "dormant"]

_HOLDS_FOR = 28 * DAY  # as far ahead as the forecast behind a status looks


def replace_statuses(database: Database, statuses: Mapping[str, Status], as_of: float) -> None:
    """A group that has been removed meanwhile is passed over."""
    with database.writing():
        database.execute("DELETE FROM group_status")
        database.execute_many(
            "INSERT INTO group_status SELECT id, ?, ? FROM groups WHERE id = ?",
            ((status, as_of, group) for group, status in statuses.items()),
        )


def groups_with_status(database: Database, status: Status, present: float) -> set[str]:
    """Empty if the statuses are too old at `present`, or come from a later day."""
    sql = "SELECT group_id FROM group_status WHERE status = ? AND as_of BETWEEN ? AND ?"
    return set(database.column(sql, [status, present - _HOLDS_FOR, present + DAY]))
