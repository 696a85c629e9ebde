"""Has another process write the word index, while this one screens the same posts.

Both are Python's own work, so a thread would gain nothing. The process is only a head start: the
caller updates the index afterwards, which does what is left and reports any failure.
"""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from peerwell.records import Progress
from peerwell.store.database import Database

FEWEST_POSTS = 10_000  # that repay the start of a process
_REPORT_SECONDS = 0.2

log = logging.getLogger(__name__)


@contextmanager
def indexing_meanwhile(folder: Path, posts: int, progress: Progress) -> Iterator[None]:
    """Waits for the process at the end. An error, as when `progress` raises, stops it."""
    if not (child := _start(folder) if posts >= FEWEST_POSTS else None):
        yield
        return
    with child:
        try:
            yield
            while child.poll() is None:
                progress("Indexing", 0, None)
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_REPORT_SECONDS)
        finally:
            child.kill()


def _start(folder: Path) -> subprocess.Popen[bytes] | None:
    from loky import cpu_count  # it knows a container's limit

    if cpu_count() < 2:
        return None
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
    except OSError as error:
        log.info("Indexing waits for screening, since no process can be started: %s", error)
        return None


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    from peerwell.search.lexical import LexicalIndex

    threading.Thread(target=_end_with_parent, daemon=True).start()
    LexicalIndex(Database(Path(sys.argv[1]))).update()
