"""Takes back a dismissal."""

from peerwell.records import Offer
from peerwell.store.database import Database


def undo_dismissal(database: Database, member: str, kind: Offer, item: str) -> None:
    with database.writing():
        sql = "DELETE FROM dismissals WHERE member = ? AND kind = ? AND item = ?"
        database.execute(sql, [member, kind, item])
