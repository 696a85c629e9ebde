"""Keeps two forums out of one workspace."""

from peerwell.errors import InputError
from peerwell.forums.discourse.sync import state
from peerwell.forums.discourse.sync.client import Client, ForumError, NotShownError, RateLimitError
from peerwell.store.database import Database

_WITNESSES = 12


def require_same_posts(database: Database, client: Client, address: str, trusted: bool) -> None:
    """A stored post with the same id, thread and time on the forum shows that it is this forum.

    At a `trusted` address it is enough that no thread says otherwise, since any may be deleted.
    """
    threads = list(state.thread_groups(database))
    doubt = bool(threads) and not trusted
    failure: ForumError | None = None
    for thread in threads[:: len(threads) // _WITNESSES + 1]:
        if not thread.isdecimal():
            continue
        try:
            posts = client.first_page(thread).post_stream.posts
        except NotShownError:
            continue
        except RateLimitError:
            raise
        except ForumError as error:  # one broken thread must not stop every run
            failure = error
            continue
        times = state.post_times(database, thread)
        if any(abs(times.get(str(it.id), 0) - it.created_at.timestamp()) <= 1 for it in posts):
            return
        doubt = True
    if failure:
        raise failure
    if doubt:
        raise InputError(
            f"The posts in this workspace are not those of {address}. A workspace holds one "
            "community: sync into a new one."
        )
