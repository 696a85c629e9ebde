"""What one row of an export cannot always show: that its thread is closed, or its group's name."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from peerwell.records import Group, Place, Post, Record, Skipped

_CLOSED = "in a thread that is not public"


def with_threads_closed(read: Callable[[], Iterable[Record]]) -> Iterator[Record]:
    """An export's records, then a Skipped for each further post that an import would leave out.

    Those take a second reading, which most exports are spared.
    """
    closed: dict[str, float] = {}  # each goes unless it has a public post before this time
    by_parent_alone = False
    for record in read():
        if isinstance(record, Skipped) and record.thread_id:
            since = record.created_at.timestamp() if record.created_at else -math.inf
            closed[record.thread_id] = min(since, closed.get(record.thread_id, since))
        elif isinstance(record, Post) and not _thread(record):
            by_parent_alone = True
        yield record
    if closed and (by_parent_alone or max(closed.values()) > -math.inf):
        for place in _within(closed, read()):
            yield Skipped(_CLOSED, place.id, count=0, created_at=place.created_at)


def with_group_names(records: Iterable[Record]) -> Iterator[Record]:
    """A forum's export lists its groups first, and its posts give only their ids."""
    names: dict[str, str] = {}
    for record in records:
        if isinstance(record, Group) and record.name:
            names[record.id] = record.name
        elif names and isinstance(record, Post):
            record.groups = tuple(names.get(group, group) for group in record.groups)
        yield record


def _within(closed: dict[str, float], records: Iterable[Record]) -> Iterator[Place]:
    """The posts that name a closed thread, and the chains of replies that hang from them."""
    members: dict[str, list[Place]] = defaultdict(list)
    replies: dict[str, list[Place]] = defaultdict(list)
    opened_in_public = set()
    for record in records:
        if place := _place(record):
            if not (thread := _thread(place)):
                replies[place.parent_id].append(place)
            elif thread in closed:
                members[thread].append(place)
                if isinstance(record, Post) and record.created_at.timestamp() < closed[thread]:
                    opened_in_public.add(thread)
    for thread in sorted(closed.keys() - opened_in_public):
        waiting = members[thread] + replies.pop(thread, [])
        while waiting:
            place = waiting.pop()
            waiting += replies.pop(place.id, [])
            yield place


def _place(record: Record) -> Place | None:
    if isinstance(record, Post) and not record.recipient:
        return Place(record.id, record.thread_id, record.parent_id, (), record.created_at, False)
    if isinstance(record, Skipped) and record.post_id and record.thread_id:
        return Place(record.post_id, record.thread_id, "", (), record.created_at, False)
    return record.place if isinstance(record, Skipped) else None


def _thread(post: Post | Place) -> str:
    return post.thread_id or ("" if post.parent_id else post.id)
