"""Has another process write the word index, while this one screens the same posts.

Both are Python's own work, so a thread would gain nothing. The process is only a head start: the
caller updates the index afterwards, which does what is left and reports any failure.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from peerwell.background import second_process
from peerwell.records import Progress
from peerwell.store.database import Database

FEWEST_POSTS = 10_000  # that repay the start of a process
_REPORT_SECONDS = 0.2


@contextmanager
def indexing_meanwhile(folder: Path, posts: int, progress: Progress) -> Iterator[None]:
    """Waits for the process at the end. An error, as when `progress` raises, stops it."""
    if posts < FEWEST_POSTS or not _has_second_core():
        yield
        return
    with second_process(__name__, str(folder)) as child:
        yield
        while child and child.poll() is None:
            progress("Indexing", 0, None)
            with suppress(subprocess.TimeoutExpired):
                child.wait(_REPORT_SECONDS)


def _has_second_core() -> bool:
    from loky import cpu_count  # it knows a container's limit

    return bool(cpu_count() >= 2)


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    from peerwell.search.lexical import LexicalIndex

    threading.Thread(target=_end_with_parent, daemon=True).start()
    LexicalIndex(Database(Path(sys.argv[1]))).update()
