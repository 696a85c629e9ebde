"""Which message answers which. Most people in a chat answer without pressing Reply."""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

PAUSE_SECONDS = 3600
MENTION_SECONDS = 7 * 24 * 3600


class Turn(NamedTuple):
    """A member's message without its words. Turns sort by time."""

    at: float
    id: str
    author: str
    reply_to: str
    mentions: tuple[str, ...]


def parents_in_channel(
    turns: Iterable[Turn], starters: Container[str]
) -> Iterator[tuple[str, str]]:
    """Each message's id and its parent's, which is empty if it opens a conversation."""
    latest: dict[str, Turn] = {}  # by author
    current, last_at = "", float("-inf")
    for turn in turns:
        named = (latest[it] for it in turn.mentions if it in latest and it != turn.author)
        recent = (it.id for it in named if turn.at - it.at <= MENTION_SECONDS)
        parent = turn.reply_to or next(recent, "")
        if turn.id in starters:  # somebody made a thread of it
            parent, current = "", turn.id
        elif parent or turn.at - last_at > PAUSE_SECONDS:
            current = turn.id
        else:
            parent = current
        yield turn.id, parent
        latest[turn.author], last_at = turn, turn.at


def parents_in_thread(turns: Iterable[Turn], opener: str) -> Iterator[tuple[str, str]]:
    return ((turn.id, "" if turn.id == opener else turn.reply_to or opener) for turn in turns)
