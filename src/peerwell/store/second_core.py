"""Has another process do a piece of work on the workspace, while this one does something else.

Both are Python's own work, so a thread would gain nothing. The process is only a head start: the
caller does what it leaves undone, and so meets and reports any failure.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name

from peerwell.background import end_with_parent, has_second_core, second_process
from peerwell.store.database import Database

_REPORT_SECONDS = 0.2


@contextmanager
def meanwhile(
    work: str,
    database: Database,
    worthwhile: bool,
    waiting: Callable[[], None],
    otherwise: Callable[[], None] = lambda: None,
) -> Iterator[None]:
    """`work` names a function of a database, as "module:function", which spares importing it here.

    At the end, this calls `waiting` until the process is done. An error stops the process.
    """
    if not (worthwhile and has_second_core()):
        yield
        otherwise()
        return
    with second_process(__name__, work, str(database.folder)) as child:
        yield
        while child and child.poll() is None:
            waiting()
            with suppress(subprocess.TimeoutExpired):
                child.wait(_REPORT_SECONDS)
    if not child or child.returncode:
        otherwise()


if __name__ == "__main__":
    end_with_parent()
    resolve_name(sys.argv[1])(Database(Path(sys.argv[2])))
