"""Shares helpers out among threads, so that nobody has more than they have room for."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple


class Match(NamedTuple):
    """A member who could answer a thread."""

    thread: str
    member: str
    knows_subject: bool
    for_newcomer: bool
    score: float  # the log of the member's share of the thread's odds, so threads compare


def assign(
    matches: Iterable[Match],
    room: Mapping[str, int],
    asked: Mapping[str, int],
    each: int,
    allowed: Callable[[Match], bool],
) -> dict[str, list[Match]]:
    """Up to `each` helpers for a thread, best first.

    It goes in rounds, so that every thread has a helper before any has two. A thread sits out one
    round for each member already `asked`. In a round, those who know a subject are placed first,
    then newcomers' threads are served, and otherwise the likeliest pair goes first.
    """
    pending = sorted(matches, key=_precedence)
    chosen: dict[str, list[Match]] = {match.thread: [] for match in pending}
    left = Counter(room)
    for turn in sorted({asked.get(thread, 0) + n for thread in chosen for n in range(each)}):
        unserved = {thread for thread in chosen if 0 <= turn - asked.get(thread, 0) < each}
        later = []
        for match in pending:
            if left[match.member] <= 0:
                continue
            if match.thread not in unserved:
                later.append(match)
            elif allowed(match):
                unserved.remove(match.thread)
                left[match.member] -= 1
                chosen[match.thread].append(match)
        pending = later
    return chosen


def _precedence(match: Match) -> tuple[bool, bool, float, str, str]:
    return not match.knows_subject, not match.for_newcomer, -match.score, match.thread, match.member
