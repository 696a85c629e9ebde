"""Members who may have left the forum for good. Erasure cannot be undone, so it waits for proof.

A trigger notes each change to an anonymised member's kind of name, whichever source brings it.
"""

from typing import Literal, NamedTuple

from peerwell.store.database import Database


class Doubt(NamedTuple):
    member: str
    name: str
    kind: Literal["renamed", "deleted"]
    checked: bool  # the forum has been asked for proof


def open_doubts(database: Database) -> list[Doubt]:
    sql = """SELECT id, members.name, kind, checked
        FROM doubted_members CROSS JOIN members ON id = member"""
    return [Doubt(*row) for row in database.execute(sql)]


def note_deleted(database: Database, member: str) -> None:
    sql = """INSERT INTO doubted_members SELECT id, 'deleted', name, 0 FROM members WHERE id = ?
        ON CONFLICT DO UPDATE SET kind = 'deleted', checked = 0"""
    database.write(sql, [member])


def note_checked(database: Database, member: str) -> None:
    database.write("UPDATE doubted_members SET checked = 1 WHERE member = ?", [member])


def settle(database: Database, member: str) -> None:
    database.write("DELETE FROM doubted_members WHERE member = ?", [member])
