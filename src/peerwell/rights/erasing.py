"""Erases a member: first from the tables, then from the files, in steps that can be run again."""

import logging
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from peerwell.errors import InputError, NotFoundError, WorkspaceError
from peerwell.rights import erasure_lists
from peerwell.rights.database_copies import BlockList, adopt, compact
from peerwell.store import audit
from peerwell.store.database import Database
from peerwell.store.erasure import erasures
from peerwell.store.erasure.block_list import erased_among
from peerwell.store.erasure.member_data import is_known, named_members
from peerwell.store.erasure.namesakes import other_selves

RESTORING_FOLDER = "restoring"

UNFINISHED = (
    "What was erased or undone is no longer shown, but the clean-up is pending: a long task, a "
    "full disk or a damaged file has kept its words in the workspace's files. It is tried again "
    "by itself."
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Erasure:
    posts: int  # public posts and private ties
    notices: list[str]  # what staff now have to see to
    pending: bool  # their words may still be in the workspace's files
    repeated: bool  # they had been erased already


def erasure_lock(folder: Path) -> FileLock:
    return FileLock(folder / "erasure.lock", mode=0o600)


def erase(
    database: Database, member: str, in_advance: bool, actor: str, tidy: Callable[[], None]
) -> Erasure:
    if not member.strip():
        raise InputError("Give the member's id.")
    with erasure_lock(database.folder):
        repeated = erasures.is_erased(database, member) and not is_known(database, member)
        if not (repeated or in_advance or is_known(database, member)):
            raise NotFoundError(
                f"No member has the id {member!r}. Check it, or block it all the same "
                "(--in-advance)."
            )
        posts = 0
        if not repeated:
            with database.writing():
                selves = [member, *other_selves(database, member)]
                posts = sum(erasures.erase_rows(database, it) for it in selves)
                audit.record(database, actor, "erase")
        notices = finish(database, tidy)
        return Erasure(posts, notices, bool(erasures.owed_clean_ups(database)), repeated)


def apply_lists(database: Database, lists: Iterable[BlockList]) -> int:
    """Take in other lists, and erase whom they name. Returns how many of those were here."""
    with database.writing():
        for listed in lists:
            adopt(database, listed)
        members = erased_among(database, named_members(database))
        for member in sorted(members):
            erasures.erase_rows(database, member)
        audit.forget_erased(database)
        erasures.mark_lists_stale(database)
    return len(members)


def finish(database: Database, tidy: Callable[[], object]) -> list[str]:
    """Do the clean-ups that are owed, with the lock held. `tidy` purges the index.

    The member is already gone from the tables, so a failure here only leaves the clean-ups owed.
    """
    if not (owed := erasures.owed_clean_ups(database)):
        return []
    notices = erasure_lists.publish(database)
    shutil.rmtree(database.folder / RESTORING_FOLDER, ignore_errors=True)  # of a killed restore
    done = [
        _attempt(lambda: notices.extend(_clear_models(database, owed))),
        _attempt(tidy),
        _attempt(lambda: _compact(database)),
    ]
    if not (all(done) and _attempt(lambda: erasures.finish_clean_ups(database, owed))):
        notices.append(UNFINISHED)
    return notices


def _attempt(step: Callable[[], object]) -> bool:
    try:
        step()
    except Exception as error:  # each library has its own for a damaged file or a full disk
        log.warning("A step of an erasure's clean-up failed: %s.", type(error).__name__)
        return False
    return True


def _clear_models(database: Database, owed: dict[int, str]) -> list[str]:
    from peerwell.rights.models import drop_models, refit_screens

    notices = drop_models(database) if erasures.MODELS in owed.values() else []
    notices += refit_screens(database, owed.values())  # they outlast posts that were deleted
    # These are done, and must not cost a later fit if the rest has to wait.
    erasures.finish_clean_ups(database, [n for n in owed if owed[n] != erasures.FILES])
    return notices


def _compact(database: Database) -> None:
    if not compact(database):
        raise WorkspaceError(UNFINISHED)
