"""A workspace's flags: screening, the moderators' queue and their decisions."""

import logging
import math
import sqlite3
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, get_args

from peerwell.errors import InputError, NotFoundError, PeerwellError
from peerwell.records import Post, Progress, no_progress
from peerwell.safety.alerts import Alerter
from peerwell.store import activity, alerts, browse, flags, screening
from peerwell.store.browse import Page
from peerwell.store.database import Database
from peerwell.store.flags import CRISIS, Decision, Shelf
from peerwell.store.gate import Gate
from peerwell.store.post_texts import texts_between
from peerwell.text.language import language_notice
from peerwell.text.plurals import counted

if TYPE_CHECKING:
    from peerwell.safety.screens import Screen

log = logging.getLogger(__name__)

QUEUE_DAYS = 14
_LANGUAGE_SAMPLE = 500  # posts


@dataclass(frozen=True)
class Flag:
    id: int
    kind: str
    score: float
    post: Post
    passage: str  # the part of the post that scored highest
    reasons: list[str]  # the terms and words that weighed most
    decision: str  # the one in force, or ''
    decisions: list[Decision]  # earliest first
    choices: tuple[str, ...]


def choices_for(kind: str) -> tuple[str, ...]:
    """Only "clear" says that the screen was wrong. It and "release" let members find the post."""
    return ("handled", "release", "clear") if kind == CRISIS else ("confirm", "clear")


class Safety:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._alerter = Alerter(database)

    def resume(self) -> None:
        """Do what an upgrade or a kill left undone. If that fails, the posts stay withheld."""
        try:
            if activity.holds_posts(self._database):
                self.rescreen()
        except PeerwellError as error:
            log.warning("Posts are waiting to be screened. %s", error)

    def close(self) -> None:
        self._alerter.close()

    def screen_arrivals(self, progress: Progress = no_progress) -> None:
        """Screen the posts that are new or edited, and send any alerts that are owed."""
        from peerwell.safety.screening import screen_arrivals

        screen_arrivals(self._database, progress)
        self._alerter.wake()

    def rescreen(self, progress: Progress = no_progress) -> None:
        """Bring every flag up to date with the screens in force. Decisions stand."""
        from peerwell.safety.screening import screen_again

        self.screen_arrivals(progress)
        screen_again(self._database, progress)

    def flags(self, shelf: Shelf = "queue", page: int = 1, kind: str | None = None) -> Page[Flag]:
        """The "queue" of recent open flags, most urgent first; the "backlog"; or the "decided"."""
        if shelf not in get_args(Shelf):
            raise InputError(f"Choose from {', '.join(get_args(Shelf))}, not {shelf!r}.")
        with self._database.reading():
            ids = flags.shelved(self._database, shelf, self._queue_start(), kind)
            found = browse.page_of(ids, max(page, 1))
            return Page(self._described(found.items), found.number, found.has_next)

    def flag(self, flag: int) -> Flag:
        for found in self._described([flag]):
            return found
        raise NotFoundError(
            "There is no such flag. Its post may have been edited or deleted: see the queue."
        )

    def counts(self, kind: str | None = None) -> dict[str, int]:
        """How many flags are in the "queue", in the "backlog" and "decided"."""
        return flags.count_shelves(self._database, self._queue_start(), kind)

    def withheld(self, posts: Iterable[str]) -> dict[str, dict[int, str]]:
        """For each of these posts that flags keep from members, the flags' kinds by their ids."""
        return flags.withholding(self._database, posts)

    def decide(self, flag: int, decision: str, moderator: str) -> None:
        """Log a decision. It holds for these words of the post, until another replaces it."""
        if not moderator.strip():
            raise InputError("Give the name of the moderator who decided.")
        with self._database.writing():
            choices = self.flag(flag).choices
            if decision not in choices:
                raise InputError(f"This flag takes {' or '.join(choices)}, not {decision!r}.")
            flags.add_decision(self._database, flag, decision, moderator, time.time())

    def kinds(self) -> list[str]:
        """The names of the screens in force, which are the kinds of flag."""
        return sorted(self._screens(), key=lambda kind: (kind != CRISIS, kind))

    def flag_missed(self, post: str, kind: str, moderator: str) -> Flag:
        """Flag a post that a screen missed. It is withheld, and counts as a label."""
        if kind not in (kinds := self.kinds()):
            raise InputError(f"Choose from {', '.join(kinds)}, not {kind[:60]!r}.")
        with self._database.writing():
            if (flag := screening.raise_missed(self._database, post, kind)) is None:
                raise NotFoundError("There is no such post. It may have been deleted.")
            self.decide(flag, choices_for(kind)[0], moderator)
            return self.flag(flag)

    def unscreened(self) -> int:
        """How many posts are withheld only because no screen has read them yet."""
        return screening.count_between(self._database, screening.watermark(self._database))

    def failing_alerts(self) -> int:
        """How many calls the crisis webhook has refused or not answered, and is still owed."""
        return alerts.count_failing(self._database)

    def faults(self) -> list[str]:
        if failing := self.failing_alerts():
            return [
                f"The crisis webhook has not taken {counted(failing, 'alert')}. Peerwell keeps "
                "trying. An admin can check its address on the Data page."
            ]
        return []

    def miss_rates(self) -> dict[str, float | None]:
        """The share of harmful posts that each screen missed. None: this one was not measured."""
        from peerwell.safety.screens import MEASURED, shipped_screens

        caught = {it.fingerprint: MEASURED[kind] for kind, it in shipped_screens().items()}
        shares = {kind: caught.get(it.fingerprint) for kind, it in self._screens().items()}
        return {kind: None if share is None else 1 - share for kind, share in shares.items()}

    def language_notice(self) -> str | None:
        """A warning, if many recent posts are in a language that the shipped models do not know."""
        recent = texts_between(self._database, 0, math.inf, _LANGUAGE_SAMPLE)
        return language_notice(post.text for post in recent)

    def _queue_start(self) -> float:
        if not activity.holds_posts(self._database):
            return 0.0
        return (activity.newest_post_time(self._database) - timedelta(QUEUE_DAYS)).timestamp()

    def _screens(self) -> "Mapping[str, Screen]":
        from peerwell.safety.own_screens import active_screens

        return active_screens(self._database)

    def _described(self, ids: list[int]) -> list[Flag]:
        if not (rows := flags.flags_by_id(self._database, ids)):
            return []
        posts = Gate(self._database, staff=True).posts(row["post_key"] for row in rows)
        screens = self._screens()
        return [
            self._flag(row, posts[row["post_key"]], screens.get(row["kind"]))
            for row in rows
            if row["post_key"] in posts
        ]

    def _flag(self, row: sqlite3.Row, post: sqlite3.Row, screen: "Screen | None") -> Flag:
        """The reasons are worked out on request, so that no words are kept with the flag."""
        raised = row["score"] > 0  # a flag by a moderator has no score
        passage, reasons = (
            screen.explain(flags.screened_words(post)) if screen and raised else ("", [])
        )
        return Flag(
            row["id"], row["kind"], row["score"], browse.as_post(post), passage, reasons,
            row["decision"], flags.decisions_on(self._database, row["id"]),
            choices_for(row["kind"]),
        )  # fmt: skip
