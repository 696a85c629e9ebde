"""Judges the groups during a fit, on the core that is idle while the history is read."""

from contextlib import AbstractContextManager
from functools import partial
from pkgutil import resolve_name

from peerwell.records import Progress
from peerwell.store.database import Database
from peerwell.store.revisions import current_revision
from peerwell.store.second_core import meanwhile

_WORK = "peerwell.vitality.status:save_statuses"
# Going by the keys given out. Fewer are done before a process has started.
# With more, the two at once take too much memory.
_FEWEST_POSTS, _MOST_POSTS = 1500, 500_000


def judging_groups(database: Database, progress: Progress) -> AbstractContextManager[None]:
    """When it ends, their statuses are saved."""
    worthwhile = _FEWEST_POSTS <= current_revision(database).latest <= _MOST_POSTS
    waiting = partial(progress, "Judging the groups", 0, None)
    return meanwhile(_WORK, database, worthwhile, waiting, lambda: resolve_name(_WORK)(database))
