"""A feed knows a member only by name, and an export by an id. Erasing one must reach the other."""

from collections.abc import Collection, Mapping

from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.erasure.block_list import erased_among
from peerwell.text.traces import NAME, name_key

_BY_NAME = "by-name:"


def id_by_name(name: str) -> str:
    """The id of a member of whom nothing else is known."""
    return name and _BY_NAME + name_key(name)


def has_erased_name(database: Database, member: str) -> bool:
    """For an `id_by_name`. A name that is a number is listed only as such an id."""
    return bool(erased_among(database, [member, member.removeprefix(_BY_NAME)], NAME))


def other_selves(database: Database, member: str) -> list[str]:
    """The stored members who are the same person. A name that several have picks out none."""
    name = database.value("SELECT name FROM members WHERE id = ?", [member]) or ""
    if not member.startswith(_BY_NAME):
        return database.column("SELECT id FROM members WHERE id = ?", [id_by_name(name)])
    others = database.column("SELECT id FROM members WHERE name = ? AND id != ?", [name, member])
    return others if len(others) == 1 else []


def erased_by_name(database: Database, names: Mapping[str, str]) -> set[str]:
    """Of incoming members and their names, those who were erased as their other self."""
    erased = erased_among(database, map(id_by_name, names.values()))
    with_ids = {member for member, name in names.items() if id_by_name(name) in erased}
    by_name = (it for it in names if it.startswith(_BY_NAME) and has_erased_name(database, it))
    return {*by_name, *(with_ids - _stored(database, with_ids))}


def _stored(database: Database, members: Collection[str]) -> set[str]:
    return set(database.column(f"SELECT id FROM members WHERE id {LISTED}", [as_list(members)]))
