"""`community.rights`: erasure, exports, backups and the audit log."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import msgspec
from filelock import Timeout

from peerwell.errors import InputError, NotFoundError, PeerwellError, WorkspaceError
from peerwell.files import Location
from peerwell.rights import backups, erasing, erasure_lists
from peerwell.rights.audit_log import Entry, described
from peerwell.rights.database_copies import block_list
from peerwell.rights.files import clear_noted_drafts, drafting_in, private_file
from peerwell.rights.tidying import Tidier
from peerwell.store import audit
from peerwell.store.database import Database
from peerwell.store.erasure import erasures, member_data

log = logging.getLogger(__name__)


class Rights:
    def __init__(self, database: Database, tidier: Tidier) -> None:
        self._database, self._tidy = database, tidier.tidy
        self._damaged_lists: list[Path] = []

    def erase(
        self, member: str, in_advance: bool = False, actor: str = "Python"
    ) -> erasing.Erasure:
        """As `Community.erase`. The audit log names `actor`."""
        erasure = erasing.erase(self._database, str(member), in_advance, actor, self._tidy)
        _warn(erasure.notices)
        return erasure

    def member_data(self, member: str, file: Location | None = None) -> dict[str, Any]:
        """All that is held about a member, by table. It is also written to `file`, as JSON."""
        if not (member and member_data.is_known(self._database, str(member))):
            raise NotFoundError(f"No member has the id {member!r}.")
        data = member_data.member_record(self._database, str(member))
        if file:
            path = Path(file).expanduser()
            with drafting_in(self._database, path.parent), private_file(path) as draft:
                draft.write_bytes(msgspec.json.format(msgspec.json.encode(data)))
        return data

    def export(
        self,
        file: Location,
        *,
        text: bool = False,
        exact_times: bool = False,
        key_file: Location | None = None,
    ) -> int:
        """Write a pseudonymised table of public posts to a new .csv or .parquet file."""
        from peerwell.rights.research import export_table

        key = Path(key_file).expanduser() if key_file else None
        path = Path(file).expanduser()
        with drafting_in(self._database, path.parent):
            return export_table(self._database, path, text, exact_times, key)

    def backup(self, file: Location) -> Path:
        """Copy the workspace into a new file. Returns the erasure list that is kept beside it."""
        return backups.back_up(self._database, Path(file).expanduser())

    def open_backup(self) -> IO[bytes]:
        """A backup to read and close. Whoever keeps it must keep `erasure_list` too."""
        return backups.open_backup(self._database)

    def erasure_list(self) -> Path:
        """The workspace's own erasure list, brought up to date."""
        return erasure_lists.write_list(self._database, self._database.folder)

    def audit(self, limit: int = 100, offset: int = 0) -> list[Entry]:
        """What staff and keys have done, newest first."""
        return [described(*row) for row in audit.entries(self._database, limit, offset)]

    def record(self, actor: str, action: str, target: str = "") -> None:
        """Add to the audit log. Give a member as their id alone."""
        audit.record(self._database, actor, action, target)

    def reset_screens(self) -> list[str]:
        """The screens that an erasure lately made forget their training."""
        return erasures.reset_screens(self._database)

    def faults(self) -> list[str]:
        damaged = [
            f"The erasure list {path.name} in the workspace is damaged, so an import could bring "
            "back members who were erased. Replace it with the copy beside your backups."
            for path in self._damaged_lists
            if path.exists()
        ]
        return damaged + [erasing.UNFINISHED] * self.owes_clean_up()

    def owes_clean_up(self) -> bool:
        """Whether an erased member's words may still be in the workspace's files."""
        return bool(erasures.owed_clean_ups(self._database))

    def publish(self) -> None:
        """Copy the latest bars, opt-outs and revocations into the erasure lists."""
        with suppress(sqlite3.Error):  # the workspace is closed or damaged; they stay owed
            if erasure_lists.any_stale(self._database):
                erasure_lists.publish(self._database)

    def resume(self) -> None:
        """Make up for a kill or a lost database: drafts, erasure lists and unfinished erasures."""
        try:
            clear_noted_drafts(self._database)
            self._adopt_lists()
            if not self.owes_clean_up():
                return
            lock = erasing.erasure_lock(self._database.folder)
            with suppress(Timeout), lock.acquire(blocking=False):  # another process is at it
                _warn(erasing.finish(self._database, self._tidy))
        except PeerwellError as error:
            log.warning("An erasure is not finished. %s", error)

    def _adopt_lists(self) -> None:
        """The workspace's own list knows more than a database that was deleted or put back."""
        database = self._database
        for path in list(database.folder.glob(erasure_lists.PATTERN)):
            known = block_list(database)
            is_own = path.name == erasure_lists.list_name(known)
            try:
                listed = erasure_lists.read_list(path)
            except InputError:
                if is_own:
                    erasure_lists.write_list(database, database.folder)
                else:
                    self._damaged_lists.append(path)
                continue
            if not (is_own and erasure_lists.is_within(listed, known)):
                erasing.apply_lists(database, [listed])
                erasure_lists.write_list(database, database.folder)
            if not is_own:
                path.unlink(missing_ok=True)
        self.publish()

    @contextmanager
    def learning(self) -> Iterator[None]:
        """Round a fit that reads posts: an erasure made meanwhile drops its result too."""
        before = erasures.last_erasure(self._database)
        yield
        if erasures.last_erasure(self._database) != before:
            from peerwell.rights.models import drop_models

            drop_models(self._database)
            raise WorkspaceError("A member was erased while this ran. Start it again.")


def _warn(notices: list[str]) -> None:
    """The forum can ask for an erasure too, and then only the log is there to tell."""
    for notice in notices:
        log.warning("%s", notice)
