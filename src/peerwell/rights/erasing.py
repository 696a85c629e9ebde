"""Erases a member: first from the tables, then from the files, in steps that can be run again."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from peerwell.errors import InputError, NotFoundError
from peerwell.rights import erasure_lists
from peerwell.store import erasures
from peerwell.store.database import Database
from peerwell.store.member_data import is_known
from peerwell.store.snapshots import compact

RESTORING_FOLDER = "restoring"

_UNFINISHED = (
    "The member is no longer shown, but a long task or a full disk kept their words from being "
    "cleared from the database's files. That is tried again when the workspace is next opened."
)


@dataclass(frozen=True)
class Erasure:
    posts: int  # public posts and private ties
    notices: list[str]  # what staff now have to see to


def erasure_lock(folder: Path) -> FileLock:
    return FileLock(folder / "erasure.lock", mode=0o600)


def erase(database: Database, member: str, in_advance: bool, tidy: Callable[[], None]) -> Erasure:
    if not member.strip():
        raise InputError("Give the member's id.")
    with erasure_lock(database.folder):
        if erasures.is_erased(database, member) and not is_known(database, member):
            return Erasure(0, finish(database, tidy))
        if not (in_advance or is_known(database, member)):
            raise NotFoundError(
                f"No member has the id {member!r}. Check it, or block it with --in-advance."
            )
        return Erasure(erasures.erase_rows(database, member), finish(database, tidy))


def finish(database: Database, tidy: Callable[[], object]) -> list[str]:
    """Do the chores that are owed, with the lock held. `tidy` purges the index."""
    if not (owed := erasures.chores(database)):
        return []
    from peerwell.rights.models import drop_models, refit_screens

    notices = erasure_lists.publish(database)
    if erasures.MODELS in owed.values():
        notices += drop_models(database)
    notices += refit_screens(database, owed.values())  # they outlast posts that were deleted
    # These are done, and must not cost a later fit if the rest has to wait.
    erasures.finish_chores(database, [n for n in owed if owed[n] != erasures.FILES])
    shutil.rmtree(database.folder / RESTORING_FOLDER, ignore_errors=True)  # of a killed restore
    tidy()
    if compact(database):
        erasures.finish_chores(database, owed)
    else:
        notices.append(_UNFINISHED)
    return notices
