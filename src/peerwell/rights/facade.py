"""`community.rights`: erasure, exports, backups and the audit log."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from filelock import Timeout

from peerwell.errors import NotFoundError, PeerwellError, WorkspaceError
from peerwell.rights import backups, erasing
from peerwell.rights.files import private_file
from peerwell.store import audit, erasures, member_data
from peerwell.store.database import Database

log = logging.getLogger(__name__)

Location = str | os.PathLike[str]


class Rights:
    def __init__(self, database: Database, tidy: Callable[[], None]) -> None:
        self._database, self._tidy = database, tidy

    def erase(self, member: str, in_advance: bool = False) -> erasing.Erasure:
        erasure = erasing.erase(self._database, str(member), in_advance, self._tidy)
        _warn(erasure.notices)
        return erasure

    def member_data(self, member: str, file: Location | None = None) -> dict[str, Any]:
        """All that is held about a member, by table. It is also written to `file`, as JSON."""
        if not (member and member_data.is_known(self._database, str(member))):
            raise NotFoundError(f"No member has the id {member!r}.")
        data = member_data.member_record(self._database, str(member))
        if file:
            with private_file(Path(file).expanduser()) as draft:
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
        return export_table(self._database, Path(file).expanduser(), text, exact_times, key)

    def backup(self, file: Location) -> Path:
        """Copy the workspace into a new file. Returns the erasure list that is kept beside it."""
        return backups.back_up(self._database, Path(file).expanduser())

    def audit(self, limit: int = 100, offset: int = 0) -> list[audit.Entry]:
        """What staff and keys have done, newest first."""
        return audit.entries(self._database, limit, offset)

    def reset_screens(self) -> list[str]:
        """The screens that an erasure lately made forget their training."""
        return erasures.reset_screens(self._database)

    def resume(self) -> None:
        """Finish an erasure that was cut short, unless another process is at it."""
        if not erasures.chores(self._database):
            return
        try:
            lock = erasing.erasure_lock(self._database.folder)
            with suppress(Timeout), lock.acquire(blocking=False):
                _warn(erasing.finish(self._database, self._tidy))
        except PeerwellError as error:
            log.warning("An erasure is not finished. %s", error)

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
