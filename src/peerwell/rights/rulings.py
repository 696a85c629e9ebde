"""What staff and members have decided, and a restore must not undo. Triggers keep the record."""

from collections.abc import Iterable

import msgspec

from peerwell.store.database import Database

_ACCOUNT = "id || ' ' || folded_name = :item"
_EFFECTS = {
    "revoked key": "DELETE FROM api_keys WHERE token_hash = :item",
    "removed staff": f"DELETE FROM staff WHERE {_ACCOUNT}",
    "new password": f"UPDATE staff SET password_hash = '' WHERE {_ACCOUNT}",
}
_RESTRICT = "INSERT OR IGNORE INTO restrictions (member, kind, since) VALUES (:member, :kind, :at)"
_LIFT = "DELETE FROM restrictions WHERE member = :member AND kind = :kind"


class Ruling(msgspec.Struct, frozen=True):
    kind: str
    member: str
    item: str
    holds: bool
    at: float


def all_rulings(database: Database) -> list[Ruling]:
    rows = database.execute("SELECT kind, member, item, holds, at FROM rulings")
    return [Ruling(kind, member, item, bool(holds), at) for kind, member, item, holds, at in rows]


def latest(rulings: Iterable[Ruling]) -> list[Ruling]:
    """The last word on each thing. Of two at one moment, the one listed later."""
    in_order = sorted(rulings, key=lambda ruling: ruling.at)
    return list({(it.kind, it.member, it.item): it for it in in_order}.values())


def apply_rulings(database: Database, rulings: Iterable[Ruling]) -> None:
    """Carry out those that are later than what the database knows."""
    with database.writing():
        known = all_rulings(database)
        for ruling in set(latest([*rulings, *known])).difference(known):
            fields = msgspec.structs.asdict(ruling)
            effect = _EFFECTS.get(ruling.kind, _RESTRICT if ruling.holds else _LIFT)
            database.execute(effect, fields)
            sql = "INSERT OR REPLACE INTO rulings VALUES (:kind, :member, :item, :holds, :at)"
            database.execute(sql, fields)
