"""The API's replies, where they are not the Python API's own records."""

from dataclasses import dataclass
from datetime import datetime

from peerwell.records import Help, Hit
from peerwell.text.links import full_link
from peerwell.vitality.waiting import Waiting

POST_FIELDS = {
    "post_id": "The forum's own id. A known one updates its post.",
    "thread_id": "The thread's id. Left out: that of its parent, or else it opens a thread.",
    "parent_id": "The id of the post that this one replies to.",
    "author": "The member's id.",
    "author_name": "The name to show.",
    "created_at": "As 2025-03-01T09:30:00Z. With no zone, UTC.",
    "edited_at": "Stops an older version from undoing a newer one, or a deletion.",
    "group": "A group's id or name, or a list of them.",
    "title": "The thread's title.",
    "text": "Plain text, HTML or BBCode.",
    "url": "The post's address on the forum.",
    "tags": "A list of words.",
    "likes": "A count.",
    "accepted": "With true, this reply was marked as the answer to its thread.",
    "deleted": "With true, the post is removed.",
    "recipient": "A member's id, which makes this a private tie. Its words are dropped.",
}


@dataclass(frozen=True)
class Refusal:
    error: str


@dataclass(frozen=True)
class SearchResults:
    help: list[Help]
    disclaimer: str
    hits: list[Hit]


@dataclass(frozen=True)
class WaitingThread:
    id: str
    title: str
    url: str
    author: str
    author_name: str
    groups: list[str]
    created_at: datetime
    waited_seconds: int
    newcomer: bool


@dataclass(frozen=True)
class WaitingThreads:
    threads: list[WaitingThread]
    total: int
    from_newcomers: int
    page: int
    has_next: bool


def waiting_thread(waiting: Waiting, forum_url: str) -> WaitingThread:
    thread, opening = waiting.thread, waiting.thread.opening
    return WaitingThread(
        id=thread.id,
        title=thread.title,
        url=full_link(thread.url, forum_url),
        author=opening.author,
        author_name=opening.author_name,
        groups=[group.id for group in thread.groups],
        created_at=opening.created_at,
        waited_seconds=int(waiting.waited.total_seconds()),
        newcomer=waiting.newcomer,
    )
