"""A workspace's flags: the moderators' queue and their decisions."""

import math
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import islice
from typing import TYPE_CHECKING, get_args

from peerwell.errors import FlagChangedError, InputError, NotFoundError
from peerwell.flag_kinds import SHIPPED, URGENT, flag_kind
from peerwell.records import Page, Post, Progress, Shelf, no_progress, page_of
from peerwell.safety.alerts.facade import Alerts
from peerwell.safety.alerts.queue import take_by_deciding
from peerwell.safety.choices import taught_in_force
from peerwell.safety.screening.progress import count_arrivals
from peerwell.safety.screening.screener import Screener
from peerwell.safety.screening.verdicts import raise_missed
from peerwell.store import activity, audit, flags
from peerwell.store.database import Database, as_optional_time, as_time
from peerwell.store.flags import Decision
from peerwell.store.gate import Gate, as_post
from peerwell.store.samples import texts_between
from peerwell.text.plurals import counted

if TYPE_CHECKING:
    from peerwell.safety.screens import Screen

QUEUE_DAYS = flags.QUEUE_DAYS
MOST_AT_ONCE = 200  # flags in one decision
_LANGUAGE_SAMPLE = 500  # posts
_GONE = (
    "There is no such flag. It may have gone with its post or its member, or because a careful "
    "reading did not bear it out."
)


@dataclass(frozen=True)
class Flag:
    id: int
    kind: str
    score: float
    post: Post  # of one that was removed, only who wrote it, where and when
    passage: str  # the sentence that raised it
    reasons: list[str]  # the community's terms in that sentence, or else the sentence
    decision: str  # the one in force, or ''
    decisions: list[Decision]  # earliest first
    choices: tuple[str, ...]
    reworded_at: datetime | None  # since it was first flagged
    removed_at: datetime | None
    others: dict[int, str]  # the other flags that stand on the post: their kinds, by their ids

    COLUMNS = ("id", "kind", "score", "decision", "passage", "reasons", "removed_at", "post")


class Safety:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.alerts = Alerts(database)
        self.screening = Screener(database, self.alerts.wake)

    def close(self) -> None:
        self.screening.close()
        self.alerts.close()

    def screen_arrivals(self) -> None:
        """Screen the posts that are new or edited, and send any alerts that are owed."""
        self.screening.arrivals()

    def rescreen(self, progress: Progress = no_progress) -> None:
        """Bring every flag up to date with the screens in force. Decisions stand."""
        self.screening.again(progress)

    def flags(
        self,
        shelf: Shelf = "queue",
        page: int = 1,
        kind: str | None = None,
        urgent: bool | None = None,
    ) -> Page[Flag]:
        """The "queue" of recent open flags, most urgent first; the "backlog"; or the "decided"."""
        if shelf not in get_args(Shelf):
            raise InputError(f"Choose from {', '.join(get_args(Shelf))}, not {shelf!r}.")
        with self._database.reading():
            ids = flags.shelved(self._database, shelf, self._queue_start(), kind, urgent)
            return self._page(ids, page)

    def flags_on(self, author: str, page: int = 1) -> Page[Flag]:
        """The open flags on one member's posts, recent or not."""
        with self._database.reading():
            return self._page(flags.open_by(self._database, author), page)

    def counts_on(self, authors: Iterable[str]) -> dict[str, int]:
        """How many flags are open on each of these members' posts, if any."""
        return flags.count_open_by(self._database, authors)

    def decidable_together(self, author: str) -> dict[int, int]:
        """A member's open flags that are not urgent, each with the number of its decisions."""
        found = flags.count_decisions(self._database, flags.open_by(self._database, author))
        return dict(islice(found.items(), MOST_AT_ONCE))

    def sidelining(self, member: str) -> dict[int, str]:
        """The flags for which a member is suggested to nobody: their kinds, by their ids."""
        return flags.sidelining(self._database, member)

    def flag(self, flag: int) -> Flag:
        """An id from before an edit leads to the flag as it is now."""
        with self._database.reading():
            for found in self._described([flags.present_id(self._database, flag)]):
                return found
        raise NotFoundError(_GONE)

    def counts(self, kind: str | None = None, urgent: bool | None = None) -> dict[str, int]:
        """How many flags are in the "queue", in the "backlog" and "decided"."""
        return flags.count_shelves(self._database, self._queue_start(), kind, urgent)

    def withheld(self, posts: Iterable[str]) -> dict[str, dict[int, str]]:
        """For each of these posts that flags keep from members, the flags' kinds by their ids."""
        return flags.holding(self._database, posts, flags.WITHHOLDS)

    def standing(self, posts: Iterable[str]) -> dict[str, dict[int, str]]:
        """The same for every flag that nobody has lifted, whether it withholds or not."""
        return flags.holding(self._database, posts, flags.STANDS)

    def decide(self, flag: int, decision: str, moderator: str, seen: int | None = None) -> None:
        """Log a decision. It holds for these words of the post, until another replaces it.

        Raises FlagChangedError if the post has been edited since the flag had this id, or if
        there are more `decisions` than the moderator has `seen`.
        """
        with self._database.writing():
            row = self._unchanged(flag)
            if decision not in (choices := flag_kind(row["kind"]).choices):
                raise InputError(f"This flag takes {' or '.join(choices)}, not {decision!r}.")
            self._record(flag, decision, moderator, seen)

    def undo(self, flag: int, moderator: str, seen: int | None = None) -> None:
        """Go back to the decision before the latest, or open the flag. Refused as `decide` is."""
        with self._database.writing():
            since = as_optional_time(self._unchanged(flag)["reworded_at"])
            decisions = flags.decisions_on(self._database, flag)[:seen]
            made = [it.decision for it in decisions if not since or it.at > since]
            self._record(flag, made[-2] if len(made) > 1 else "", moderator, seen)

    def decide_many(self, seen: Mapping[int, int], decision: str, moderator: str) -> None:
        """Decide on all of these flags or, if `decide` refuses one, on none.

        `seen` is as `decidable_together` gave it, so a flag raised since then stays open.
        """
        with self._together(seen):
            for flag, count in seen.items():
                self.decide(flag, decision, moderator, count)

    def undo_many(self, seen: Mapping[int, int], moderator: str) -> None:
        with self._together(seen):
            for flag, count in seen.items():
                self.undo(flag, moderator, count)

    def lapsed(self) -> dict[str, int]:
        """By kind, how many open flags came from a screen that has since changed or gone."""
        counts = flags.count_lapsed(self._database, self.screening.judges.expected)
        idle = {*self._damaged(), *self._stalled()}
        return {kind: count for kind, count in counts.items() if kind not in idle}

    def release_lapsed(self, kind: str, moderator: str, seen: int | None = None) -> int:
        """Drop those flags, and return how many. Refused if they are more than were `seen`."""
        _require_name(moderator)
        with self._database.writing():
            if not (count := self.lapsed().get(kind, 0)):
                return 0
            if seen is not None and count > seen:
                raise InputError("The screen has changed again. Look at Review, then choose.")
            flags.drop_lapsed(self._database, kind, self.screening.judges.expected)
            action = f"released {counted(count, 'post')} that a screen no longer flags"
            audit.record(self._database, moderator, action, f"screen {kind}")
        return count

    def kinds(self) -> list[str]:
        """The names of the screens in force, which are the kinds of flag."""
        return sorted(self._screens(), key=lambda kind: (kind not in URGENT, kind not in SHIPPED))

    def flag_missed(self, post: str, kind: str, moderator: str) -> Flag:
        """Flag a post that a screen missed. It counts as decided, and as a label."""
        if kind not in (kinds := self.kinds()):
            raise InputError(f"Choose from {', '.join(kinds)}, not {kind[:60]!r}.")
        with self._database.writing():
            if (flag := raise_missed(self._database, post, kind)) is None:
                raise NotFoundError("There is no such post. It may have been deleted.")
            self.decide(flag, next(iter(flag_kind(kind).choices)), moderator)
            return self.flag(flag)

    def unscreened(self) -> int:
        """How many posts are withheld only because no screen has read them yet."""
        return count_arrivals(self._database)

    def faults(self) -> list[str]:
        found = [*map(_damage_notice, self._damaged()), *self.screening.faults()]
        found += [
            f"Your screen “{kind}” cannot run, {why}" for kind, why in self._stalled().items()
        ]
        return found + self.alerts.faults()

    def miss_rates(self) -> dict[str, float | None]:
        """The share of harmful posts that each screen missed. None: this one was not measured."""
        from peerwell.safety.harms import caught_shares
        from peerwell.safety.screens import shipped_screens

        caught = {it.fingerprint: caught_shares()[kind] for kind, it in shipped_screens().items()}
        shares = {kind: caught.get(it.fingerprint) for kind, it in self._screens().items()}
        return {kind: None if share is None else 1 - share for kind, share in shares.items()}

    def language_notice(self) -> str | None:
        """A warning, if many recent posts are in a language that the shipped models do not know."""
        recent = texts_between(self._database, 0, math.inf, _LANGUAGE_SAMPLE)
        from peerwell.text.language import language_notice

        return language_notice(post.text for post in recent)

    def _queue_start(self) -> float:
        if not activity.holds_posts(self._database):
            return 0.0
        return (activity.newest_post_time(self._database) - timedelta(QUEUE_DAYS)).timestamp()

    def _screens(self) -> "Mapping[str, Screen]":
        from peerwell.safety.own_screens import active_screens

        return active_screens(self._database)

    def _stalled(self) -> dict[str, str]:
        """The taught screens that are on and cannot read posts, each with the reason."""
        found = {}
        for kind, has_examples in taught_in_force(self._database).items():
            if not has_examples:
                found[kind] = "as its examples were erased. An admin can add more on Screens."
            elif not self.screening.judges.careful():
                found[kind] = "as it needs the careful model. It will catch up once that is on."
        return found

    def _damaged(self) -> list[str]:
        if not self._database.value("SELECT 1 FROM screens"):  # which spares loading the models
            return []
        from peerwell.safety.own_screens import damaged_kinds

        return damaged_kinds(self._database)

    @contextmanager
    def _together(self, ids: Collection[int]) -> Iterator[None]:
        with self._database.writing():
            if any(row["kind"] in URGENT for row in flags.flags_by_id(self._database, ids)):
                raise InputError("Urgent flags are decided one by one.")
            try:
                yield
            except NotFoundError as change:
                raise FlagChangedError(
                    "One of these flags or its post has changed meanwhile, so nothing was decided. "
                    "Read them again."
                ) from change

    def _unchanged(self, seen_id: int) -> sqlite3.Row:
        """The flag, provided that its post has the words that went with this id."""
        for row in flags.flags_by_id(self._database, [flags.present_id(self._database, seen_id)]):
            if row["id"] == seen_id and row["present_key"] in (None, row["post_key"]):
                return row
            raise FlagChangedError(
                "The post has been edited, so nothing was decided. "
                f"Read it again: flag {row['id']}."
            )
        raise NotFoundError(_GONE)

    def _record(self, flag: int, decision: str, moderator: str, seen: int | None) -> None:
        _require_name(moderator)
        since = [] if seen is None else flags.decisions_on(self._database, flag)[seen:]
        if any(made[:2] != (decision, moderator) for made in since):  # a repeated click is harmless
            raise FlagChangedError(
                f"{since[-1].moderator} has decided on this meanwhile, so nothing was changed."
            )
        flags.add_decision(self._database, flag, decision, moderator, time.time())
        take_by_deciding(self._database, flag, moderator)

    def _page(self, ids: list[int], number: int) -> Page[Flag]:
        found = page_of(ids, max(number, 1))
        return Page(self._described(found.items), found.number, found.has_next)

    def _described(self, ids: list[int]) -> list[Flag]:
        if not (rows := flags.flags_by_id(self._database, ids)):
            return []
        posts = Gate(self._database, staff=True).posts(row["present_key"] for row in rows)
        screens = self._screens()
        return [
            self._flag(row, posts.get(row["present_key"]), screens.get(row["kind"])) for row in rows
        ]

    def _flag(self, row: sqlite3.Row, post: sqlite3.Row | None, screen: "Screen | None") -> Flag:
        from peerwell.safety.screening.reading import explain

        raised = row["score"] > 0  # on these words, and not by a moderator
        passage, reasons = (
            explain(row, flags.screened_words(post), screen) if post and raised else ("", [])
        )
        holding = self.standing([row["post_id"]]).get(row["post_id"], {}) if post else {}
        return Flag(
            row["id"], row["kind"], row["score"], _post_of(row, post), passage, reasons,
            row["decision"], flags.decisions_on(self._database, row["id"]),
            tuple(flag_kind(row["kind"]).choices), as_optional_time(row["reworded_at"]),
            as_optional_time(row["removed_at"]),
            {id_: kind for id_, kind in holding.items() if id_ != row["id"]},
        )  # fmt: skip


def _post_of(flag: sqlite3.Row, post: sqlite3.Row | None) -> Post:
    if post:
        return replace(as_post(post), tags=tuple(filter(None, post["tags"].split("|"))))
    return Post(
        flag["post_id"], flag["author"], as_time(flag["posted_at"]), flag["thread_id"],
        author_name=flag["author_name"],
    )  # fmt: skip


def _require_name(moderator: str) -> None:
    if not moderator.strip():
        raise InputError("Give the name of the moderator who decided.")


def _damage_notice(kind: str) -> str:
    from peerwell.safety.harms import KINDS

    meanwhile, command = (
        ("the shipped one runs in its place", "reset") if kind in KINDS
        else ("new posts are not checked by it", "remove")
    )  # fmt: skip
    return (
        f"Your {kind} screen is damaged or lost, so {meanwhile}. Its flags stay, and the other "
        f"screens go on. An admin can make it again with `peerwell screens add {kind}`, or give "
        f"it up with `peerwell screens {command} {kind}`."
    )
