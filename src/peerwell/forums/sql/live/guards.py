"""Tells a forum that has changed from one that is half restored, or is another forum."""

from collections.abc import Collection

from peerwell.errors import InputError
from peerwell.forums.connection import ConnectionFailedError
from peerwell.forums.sql.live import state
from peerwell.forums.sql.live.client import Client
from peerwell.forums.sql.live.state import Reached
from peerwell.store.database import Database

_WITNESSES = 20  # at each end of the forum's history
_FEW = 10  # so few posts may all have been deleted
_NEWEST = 200  # so many of the newest posts are not deleted at once
_RESTORING = "as while a backup is restored. Nothing was removed."
_IF_RIGHT = (
    "If the forum is as it should be, disconnect it and connect it again (--full does as much)."
)


def require_content(database: Database, client: Client, full: bool) -> None:
    program = client.program
    if not state.witnesses(database, 1):
        return
    for table in program.post, program.thread, program.board_tables[0], program.member_tables[0]:
        if not client.has_rows(table):
            raise ConnectionFailedError(f"The table {client.name(table)} is empty, {_RESTORING}")
    for table, column in () if full else ((program.post, "id"), (program.thread, "thread_id")):
        newest = state.newest_ids(database, column, _NEWEST)
        is_cut = len(newest) == _NEWEST and min(newest) > client.last_id(table, "id")
        if is_cut and len(set(newest)) > _FEW:
            raise ConnectionFailedError(
                f"The table {client.name(table)} lacks its newest rows, {_RESTORING} {_IF_RIGHT}"
            )


def require_permissions(reached: Reached, filled: Collection[str], boards: Collection[int]) -> None:
    """An emptied table of permissions could close every board, or open a private one."""
    if (emptied := set(reached.filled) - set(filled)) and set(boards) != set(reached.boards):
        raise ConnectionFailedError(f"The table {min(emptied)} is empty, {_RESTORING} {_IF_RIGHT}")


def require_same_forum(database: Database, client: Client, followed: bool) -> None:
    """Stored posts with the same id and time in the database show that it is this forum."""
    program, known = client.program, state.witnesses(database, _WITNESSES)
    own = {
        int(id_): at
        for id_, (at, url) in known.items()
        if id_.isdecimal() and url.startswith(program.link_prefix)
    }
    agree = [row.posted == own[row.id] for row in client.outlines(program.post, "id", own)]
    is_proved = any(agree) and 4 * sum(agree) >= len(agree)  # a restore can renew the newest half
    if known and not is_proved and not (followed and not agree and len(known) < _FEW):
        raise InputError(
            "The posts in this workspace are not those of that database. A workspace holds one "
            "community: connect this forum to a new one."
        )
