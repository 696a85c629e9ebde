"""What `community.subjects` offers."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Literal, NamedTuple

from peerwell.errors import InputError
from peerwell.frames import Rows
from peerwell.records import Hit, Progress, no_progress
from peerwell.store.database import Database
from peerwell.store.preferences import load_settings
from peerwell.themes import identity
from peerwell.themes.concerns import Concern, find_concerns
from peerwell.themes.fitting import fit_themes
from peerwell.themes.questions import FEWEST_ASKERS, is_question
from peerwell.themes.saved import (
    FEWEST_THREADS,
    Example,
    Saved,
    Theme,
    examples,
    show_themes,
    themes_file,
)
from peerwell.themes.threads import count_threads, shown

_READY_SHARE = 0.9  # of threads with vectors, before a server finds the themes
_FRESH_SECONDS, _MUCH_CHANGE = 3600, 0.1


class Status(NamedTuple):
    state: Literal["empty", "small", "no model", "embedding", "ready"]
    threads: int
    embedded: int


@dataclass(frozen=True)
class Question:
    title: str
    threads: list[str]
    typical: list[Example]
    members: int
    answered: int
    page: Hit | None  # the library's page on it
    related: Hit | None  # failing that, one on the same subject, which may or may not answer it


class Subjects:
    def __init__(self, database: Database, find_pages: Callable[[str, bool], list[Hit]]) -> None:
        self._database, self._find_pages = database, find_pages
        self._file = themes_file(database)

    def status(self) -> Status:
        """Whether there can be themes yet."""
        threads, embedded, _ = count_threads(self._database, self._model)
        if threads < FEWEST_THREADS:
            return Status("small" if threads else "empty", threads, embedded)
        if not self._model:
            return Status("no model", threads, embedded)
        is_ready = embedded >= _READY_SHARE * threads
        return Status("ready" if is_ready else "embedding", threads, embedded)

    def fit(self, progress: Progress = no_progress) -> None:
        """Find the themes again, from the threads that have vectors."""
        self._file.save(fit_themes(self._database, self._model, progress).as_model())

    def refresh(self, progress: Progress = no_progress) -> None:
        """Fit, if any thread has come or gone since the last time."""
        saved, (_, embedded, stamp) = self._saved(), count_threads(self._database, self._model)
        if embedded and (saved is None or saved.stamp != stamp):
            self.fit(progress)

    def is_due(self) -> bool:
        """Whether a server should fit: at once after a great change, and otherwise hourly."""
        if not self._model or self.status().state != "ready":
            return False
        saved, (_, embedded, stamp) = self._saved(), count_threads(self._database, self._model)
        if saved is None or abs(embedded - saved.embedded) > _MUCH_CHANGE * saved.embedded:
            return True
        age = time.time() - self._file.path.stat().st_mtime
        return saved.stamp != stamp and age >= _FRESH_SECONDS

    def themes(self, hidden: bool = False) -> Rows[Theme]:
        """Those of the last fit: the fastest rising first, then the largest."""
        saved = self._saved()
        themes = show_themes(self._database, saved.themes) if saved else []
        return Rows((theme for theme in themes if hidden or not theme.hidden), Theme)

    def most_asked(self) -> Rows[Question]:
        """The last fit's questions that keep coming back, those with the most askers first."""
        saved, questions = self._saved(), []
        for keys in saved.questions if saved else []:
            openings = shown(self._database, keys)
            own = [openings[key] for key in keys if key in openings]
            members = len({opening.member for opening in own})
            asking = examples(opening for opening in own if is_question(opening.title))
            if members >= FEWEST_ASKERS and asking:
                related = self._page(asking, loosely=True)
                page = self._page(asking, loosely=False) if related else None
                pages = (page, None if page else related)
                threads, answered = [it.thread for it in own], sum(it.answered for it in own)
                questions.append(
                    Question(asking[0].title, threads, examples(own), members, answered, *pages)
                )
        return Rows(sorted(questions, key=lambda question: -question.members), Question)

    def rising(self, since: datetime, until: datetime) -> Rows[Concern]:
        """The subjects that rose between two times, the fastest first. It needs no fit."""
        start, end = (it.replace(tzinfo=it.tzinfo or UTC).timestamp() for it in (since, until))
        if start >= end:
            raise InputError("The first date must be before the last.")
        themes = partial(self.themes, hidden=True)
        return Rows(find_concerns(self._database, self._model, start, end, themes), Concern)

    def rename(self, theme: int, name: str) -> None:
        """An empty name brings back the one that was found."""
        identity.rename(self._database, theme, name)

    def hide(self, theme: int, hidden: bool = True) -> None:
        identity.hide(self._database, theme, hidden)

    def _page(self, asking: list[Example], loosely: bool) -> Hit | None:
        hits = (hit for it in asking for hit in self._find_pages(it.title, loosely)[:1])
        return max(hits, key=lambda hit: hit.score, default=None)

    @property
    def _model(self) -> str:
        return load_settings(self._database).embedding_model

    def _saved(self) -> Saved | None:
        """None also if it is another model's, or has themes that a restored database lacks."""
        saved, known = self._file.load(), identity.known_themes(self._database)
        if saved and saved.model == self._model and all(it.id in known for it in saved.themes):
            return saved
        return None
