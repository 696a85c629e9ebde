"""Threads for a table that has none, from the subjects of its rows."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

from peerwell.sources.table import cells
from peerwell.sources.table.columns import Row, converted
from peerwell.text.markup import plain_title

THREAD_TITLE_CLUE = {"thread_title": "topic_title thread_title thread_subject discussion_title"}

# As forums and mail programs write "Re:" and "Fwd:", perhaps after a mailing list's name.
_REPLY = re.compile(
    r"^(\[[^\]]{1,40}\] ?)?(?:(?:re|reply to|r|aw|antw|sv|vs|r[eé]f|r[eé]p|rif|res|odp|ynt|отв|回复"
    r"|回覆|答复|fwd?|wg|tr|rv)(?: ?[\[(^]?\d+[\])]?)? ?[:：] ?(?:\1)?)+"
)
_SOLVED = re.compile(r"\[(?:solved|resolved|answered|closed)\]")
_LEAST_REPEATS = 4


class _Entry(NamedTuple):
    at: datetime
    is_reply: bool
    number: int
    author: str


_Subject = tuple[str, tuple[str, ...]]  # with its groups


def lacks_threads(row: dict[str, Any]) -> bool:
    """Whether only its subject can place a row. On Reddit, a row with a title opens a thread."""
    return "title" in row and row.keys().isdisjoint(("thread_id", "parent_id", "on_reddit"))


def threads_by_subject(rows: Iterable[Row]) -> dict[int, str]:
    """A thread's id by row number. Empty if nothing shows that any row is a reply.

    A subject's first thread has the same id in every file, so later replies find it.
    """
    subjects: dict[_Subject, list[_Entry]] = defaultdict(list)
    has_ids = names_thread = False
    for number, row in rows:
        if row.get("thread_id") or row.get("parent_id"):
            return {}
        has_ids, names_thread = has_ids or "post_id" in row, "thread_title" in row
        [(subject, is_reply, author)] = converted([(number, row)], _read)
        if subject[0] and row.get("created_at") and not row.get("recipient"):
            subjects[subject].append(_Entry(row["created_at"], is_reply, number, author))
    _adopt_ungrouped(subjects)
    for entries in subjects.values():
        entries.sort()
    marked = any(entry.is_reply for entries in subjects.values() for entry in entries)
    repeats_reply = names_thread or not (has_ids or marked) or _mostly_repeated(subjects.values())
    if not (marked or (repeats_reply and any(len(it) > 1 for it in subjects.values()))):
        return {}
    return {
        number: thread
        for subject, entries in subjects.items()
        for number, thread in _threads(subject, entries, repeats_reply)
    }


def _read(row: dict[str, Any]) -> tuple[_Subject, bool, str]:
    title = " ".join(
        _SOLVED.sub("", plain_title(cells.long_text(row.get("title"))).casefold()).split()
    )
    bare, replies = _REPLY.subn(r"\1", title)
    groups = tuple(sorted(group.casefold() for group in cells.identifiers(row.get("group"))))
    return (bare.rstrip(".!? ") or bare, groups), bool(replies), cells.identifier(row.get("author"))


def _adopt_ungrouped(subjects: dict[_Subject, list[_Entry]]) -> None:
    """Replies often leave their group empty."""
    homes = defaultdict(list)
    for title, groups in subjects:
        if groups:
            homes[title].append(groups)
    for title, places in homes.items():
        if len(places) == 1:
            subjects[title, places[0]] += subjects.pop((title, ()), [])


def _mostly_repeated(subjects: Iterable[list[_Entry]]) -> bool:
    """Whether subjects recur with no "Re:" too often for people to have chosen them by chance."""
    writers = [[it.author for it in entries if not it.is_reply] for entries in subjects]
    repeated = [authors for authors in writers if len(authors) > 1]
    repeats = sum(map(len, repeated))
    conversation = any(len(list(groupby(authors))) > len(set(authors)) for authors in repeated)
    return 2 * repeats >= sum(map(len, writers)) and (repeats >= _LEAST_REPEATS or conversation)


def _threads(
    subject: _Subject, entries: list[_Entry], repeats_reply: bool
) -> Iterator[tuple[int, str]]:
    """A reply joins the latest thread of its subject."""
    thread, opened = _thread_id(subject[0], *subject[1]), False
    for entry in entries:
        if not (entry.is_reply or repeats_reply):
            if opened:
                clock = entry.at.replace(tzinfo=None).isoformat()
                thread = _thread_id(subject[0], *subject[1], clock, entry.author)
            opened = True
        yield entry.number, thread


def _thread_id(*parts: str) -> str:
    return "s" + hashlib.blake2b("\0".join(parts).encode(), digest_size=10).hexdigest()
