"""Reads and writes the workspace's settings."""

from collections.abc import Mapping

from peerwell.settings import Settings, parse_settings, settings_from_environment
from peerwell.store.database import Database
from peerwell.store.sensitive import find_groups


def load_settings(database: Database) -> Settings:
    saved = dict(database.execute("SELECT name, value FROM settings").fetchall())
    return parse_settings(saved | settings_from_environment())


def save_settings(database: Database, given: Mapping[str, object]) -> None:
    changes = {
        name: "|".join(map(str, value)) if isinstance(value, list | tuple | set) else str(value)
        for name, value in given.items()
    }
    parse_settings(changes)
    with database.writing():
        if "sensitive_groups" in changes:  # kept as ids, which outlast a change of name
            marked = load_settings(database).sensitive_groups.split("|")
            ids = find_groups(database, changes["sensitive_groups"], marked)
            changes["sensitive_groups"] = "|".join(sorted(ids))
        database.execute_many("INSERT OR REPLACE INTO settings VALUES (?, ?)", changes.items())
