"""`community.screens`: adds, trains and removes a workspace's screens."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from peerwell.errors import InputError, WorkspaceError
from peerwell.files import Location
from peerwell.labelling.schemes import MENTIONS
from peerwell.records import Progress, no_progress
from peerwell.safety import own_screens
from peerwell.safety.harms import KINDS
from peerwell.safety.moderation import Safety
from peerwell.safety.screen_files import read_labels
from peerwell.safety.screens import Screen, best_judge, term_screen
from peerwell.safety.training import Labelled, Trial, refit, texts_learnt
from peerwell.sources.options import ReadOptions
from peerwell.store.database import Database
from peerwell.store.erasure import erasures
from peerwell.store.flags import decided_texts
from peerwell.store.samples import authors_of, labelled_authors, sample_stretch

_EVERYDAY_POSTS = 2000


class ScreenSummary(NamedTuple):
    name: str
    origin: str  # shipped, adjusted or own
    terms: int
    decisions: int


def teach(
    database: Database, screen: Screen, labelled: list[Labelled], authors: Iterable[str] = ()
) -> tuple[Screen, Trial]:
    """Refit, and note whose posts it learnt from: `authors`, and any that the words give away."""
    everyday = sample_stretch(database, -math.inf, math.inf, _EVERYDAY_POSTS).texts
    new, trial = refit(screen, labelled, everyday, best_judge())
    if not trial.replaced:
        return screen, trial
    found = authors_of(database, texts_learnt(screen, labelled, everyday))
    digests = erasures.member_digests(database, found.union(authors))
    return replace(new, taught_by=screen.taught_by | digests), trial


class Screens:
    """Every change screens the stored posts again. `options` are those of `ingest`."""

    def __init__(self, database: Database, safety: Safety) -> None:
        self._database, self._rescreen = database, safety.rescreen

    def summaries(self) -> list[ScreenSummary]:
        saved = set(own_screens.saved_kinds(self._database))
        saved -= set(own_screens.damaged_kinds(self._database))
        return [
            ScreenSummary(
                name,
                "own" if name not in KINDS else "adjusted" if name in saved else "shipped",
                len(screen.words.own_terms) if screen.words else 0,
                len(decided_texts(self._database, name)),
            )
            for name, screen in own_screens.active_screens(self._database).items()
        ]

    def add(
        self,
        name: str,
        terms: Iterable[str],
        labels: Location | None = None,
        project: str | None = None,
        progress: Progress = no_progress,
        **options: Any,
    ) -> Trial | None:
        """Set the community's terms for a screen, which keeps all else that it knows.

        With labels it is then trained, and the trial is returned.
        """
        own_screens.check_name(name)
        screen, trial = term_screen(name, terms), None
        if screen.words and (known := own_screens.active_screens(self._database).get(name)):
            words = (known.words or screen.words).with_terms(screen.words.own_terms)
            screen = replace(known, words=words)
        if labels or project:
            screen, trial = self._refit(screen, labels, project, options)
        self._save(screen, progress)
        return trial

    def train(
        self,
        name: str,
        labels: Location | None = None,
        project: str | None = None,
        progress: Progress = no_progress,
        **options: Any,
    ) -> Trial:
        """Refit on moderators' decisions, with a table's or a project's labels if given."""
        if not (screen := own_screens.active_screens(self._database).get(name)):
            raise own_screens.no_such_screen(name)
        screen, trial = self._refit(screen, labels, project, options)
        if trial.replaced:
            self._save(screen, progress)
        return trial

    def remove(self, name: str, progress: Progress = no_progress) -> None:
        own_screens.remove_screen(self._database, name)
        self._rescreen(progress)

    def reset(self, name: str, progress: Progress = no_progress) -> None:
        """Return to the shipped screen."""
        own_screens.reset_screen(self._database, name)
        self._rescreen(progress)

    def _labels(
        self, name: str, table: Location | None, project: str | None, options: dict[str, Any]
    ) -> list[Labelled]:
        labelled = [(text, label) for _, text, label in decided_texts(self._database, name)]
        if table:
            labelled += read_labels(Path(table).expanduser(), ReadOptions.named(options))
        if project:
            from peerwell.labelling import Labelling

            projects = Labelling(self._database)
            if projects.scheme(project) == MENTIONS:
                raise InputError(
                    f"{project} labels health mentions, not posts to flag. "
                    "Make a project with --scheme yes-no."
                )
            labelled += projects.labelled(project).select("text", "positive").rows()
        return labelled

    def _refit(
        self, screen: Screen, table: Location | None, project: str | None, options: dict[str, Any]
    ) -> tuple[Screen, Trial]:
        before = erasures.last_erasure(self._database)
        labelled = self._labels(screen.kind, table, project, options)
        authors = labelled_authors(self._database) if project else []
        result = teach(self._database, screen, labelled, authors)
        if erasures.last_erasure(self._database) != before:
            raise WorkspaceError("A member was erased while this ran. Start it again.")
        return result

    def _save(self, screen: Screen, progress: Progress) -> None:
        own_screens.save_screen(self._database, screen)
        self._rescreen(progress)
