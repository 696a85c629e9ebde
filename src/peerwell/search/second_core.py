"""Has another process write the word index, while this one screens the same posts.

Both are Python's own work, so a thread would gain nothing. The process is only a head start: the
caller updates the index afterwards, which does what is left and reports any failure.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from peerwell.background import end_with_parent, has_second_core, second_process
from peerwell.records import Progress
from peerwell.store.database import Database

FEWEST_POSTS = 10_000  # that repay the start of a process
_REPORT_SECONDS = 0.2


@contextmanager
def indexing_meanwhile(folder: Path, posts: int, progress: Progress) -> Iterator[None]:
    """Waits for the process at the end. An error, as when `progress` raises, stops it."""
    if posts < FEWEST_POSTS or not has_second_core():
        yield
        return
    with second_process(__name__, str(folder)) as child:
        yield
        while child and child.poll() is None:
            progress("Indexing", 0, None)
            with suppress(subprocess.TimeoutExpired):
                child.wait(_REPORT_SECONDS)


if __name__ == "__main__":
    from peerwell.search.lexical import LexicalIndex

    end_with_parent()
    LexicalIndex(Database(Path(sys.argv[1]))).update()
