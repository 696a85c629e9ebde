"""Reads and writes the workspace's settings."""

from collections.abc import Mapping
from functools import lru_cache

from peerwell.settings import Settings, parse_settings, settings_from_environment
from peerwell.store.database import Database
from peerwell.store.sensitive import find_groups
from peerwell.store.vault import Vault

WEBHOOK_SECRET = "crisis_webhook"  # the one setting that is kept in the vault


def load_settings(database: Database) -> Settings:
    saved = dict(database.execute("SELECT name, value FROM settings").fetchall())
    if webhook := Vault(database).get(WEBHOOK_SECRET):
        saved.setdefault(WEBHOOK_SECRET, webhook)
    return _parsed(tuple((saved | settings_from_environment()).items()))


@lru_cache(4)  # a request asks several times
def _parsed(values: tuple[tuple[str, str], ...]) -> Settings:
    return parse_settings(dict(values))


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
        if WEBHOOK_SECRET in changes:
            _save_webhook(database, changes.pop(WEBHOOK_SECRET))
        database.execute_many("INSERT OR REPLACE INTO settings VALUES (?, ?)", changes.items())


def seal_webhook(database: Database) -> None:
    """Move an address that an earlier release saved in clear into the vault."""
    address = database.value("SELECT value FROM settings WHERE name = ?", [WEBHOOK_SECRET])
    if address is not None:
        with database.writing():
            _save_webhook(database, address)
        database.flush_log()


def _save_webhook(database: Database, address: str) -> None:
    database.execute("DELETE FROM settings WHERE name = ?", [WEBHOOK_SECRET])
    database.execute(
        "UPDATE alert_channels SET problem = '', worked_at = NULL WHERE service = 'webhook'"
    )
    if address:
        Vault(database).put(WEBHOOK_SECRET, address)
    else:
        Vault(database).remove(WEBHOOK_SECRET)
