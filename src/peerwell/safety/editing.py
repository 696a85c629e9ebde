"""`community.screens`: teaches, trains, tunes and removes a workspace's screens."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from peerwell.errors import InputError, ModelUnavailableError, WorkspaceError
from peerwell.files import Location
from peerwell.flag_kinds import flag_kind
from peerwell.frames import Frame
from peerwell.labelling.schemes import MENTIONS
from peerwell.records import Progress, no_progress
from peerwell.safety import own_screens
from peerwell.safety.choices import SENSITIVITIES, Choice, choice_of, choose
from peerwell.safety.harms import KINDS, CarefulJudge
from peerwell.safety.moderation import Safety
from peerwell.safety.preview import Preview, count_flags, try_out
from peerwell.safety.screen_files import read_labels
from peerwell.safety.screening.judges import Judges
from peerwell.safety.screens import Screen, term_screen
from peerwell.safety.taught import lessons
from peerwell.safety.training import Labelled, Trial, refit, texts_learnt
from peerwell.sources.files.archives import source_of
from peerwell.sources.options import ReadOptions
from peerwell.store.database import Database
from peerwell.store.erasure import erasures
from peerwell.store.flags import decided_texts
from peerwell.store.samples import authors_of, labelled_authors, sample_stretch

_EVERYDAY_POSTS = 2000
_LONGEST_NAME = 60
_RESERVED = ("unscreened", "missing", "restricted")  # other reasons for which a post is withheld


class ScreenSummary(NamedTuple):
    name: str
    origin: str  # shipped, adjusted or own
    terms: int
    decisions: int


class Listed(NamedTuple):
    name: str
    origin: str
    state: str  # draft, on or off
    sensitivity: str
    taught: bool  # by examples


def teach(
    database: Database, screen: Screen, labelled: list[Labelled], authors: Iterable[str] = ()
) -> tuple[Screen, Trial]:
    """Refit, and note whose posts it learnt from: `authors`, and any that the words give away."""
    everyday = sample_stretch(database, -math.inf, math.inf, _EVERYDAY_POSTS).texts
    new, trial = refit(screen, labelled, everyday, Judges(database).best())
    if not trial.replaced:
        return screen, trial
    found = authors_of(database, texts_learnt(screen, labelled, everyday))
    digests = erasures.member_digests(database, found.union(authors))
    return replace(new, taught_by=screen.taught_by | digests), trial


class Screens:
    """Every change screens the stored posts again, and one with `progress` waits for that.

    `options` are those of `ingest`.
    """

    def __init__(self, database: Database, safety: Safety) -> None:
        self._database, self._screening, self._rescreen = (
            database,
            safety.screening,
            safety.rescreen,
        )

    def summaries(self) -> list[ScreenSummary]:
        """Those in force."""
        origins = {each.name: each.origin for each in self.listing()}
        return [
            ScreenSummary(
                name,
                origins[name],
                len(screen.words.own_terms) if screen.words else 0,
                len(decided_texts(self._database, name)),
            )
            for name, screen in own_screens.active_screens(self._database).items()
        ]

    def listing(self) -> list[Listed]:
        """Every screen, with drafts and those that are off."""
        database, found = self._database, []
        saved, active = own_screens.saved_kinds(database), own_screens.active_screens(database)
        for name in own_screens.all_screens(database):
            origin = "own" if name not in KINDS else "adjusted" if name in saved else "shipped"
            choice = choice_of(database, name)
            state = "on" if name in active else "draft" if choice.state == "draft" else "off"
            found.append(Listed(name, origin, state, choice.sensitivity, choice.taught))
        return found

    def find(self, name: str) -> Listed:
        for each in self.listing():
            if each.name == name:
                return each
        raise own_screens.no_such_screen(name)

    def draft(self, name: str, to_flag: Sequence[str], to_leave: Sequence[str] = ()) -> str:
        """Teach a new screen by examples. It flags nothing yet. Returns the name as it is kept."""
        name, labelled = " ".join(name.split()), lessons.checked_examples(to_flag, to_leave)
        if not (any(map(str.isalnum, name)) and name.isprintable() and len(name) <= _LONGEST_NAME):
            raise InputError(f"Give the screen a name in words, of up to {_LONGEST_NAME} letters.")
        given = lessons.with_authors(self._database, name, labelled)
        with self._database.writing():
            if lessons.examples(self._database, name) == labelled:  # as after a double click
                return name
            taken = [*own_screens.all_screens(self._database), *_RESERVED]
            taken += own_screens.damaged_kinds(self._database)
            titles = [*taken, *(flag_kind(kind).title for kind in taken)]
            if _folded(name) in map(_folded, titles):
                raise InputError(f"The name “{name}” is taken. Choose another.")
            choose(self._database, name, Choice("draft", taught=True))
            lessons.save_examples(self._database, name, given)
        return name

    def examples(self, name: str) -> tuple[list[str], list[str]]:
        """Those to flag, and those to leave."""
        found = lessons.examples(self._database, name)
        return [it for it, flag in found if flag], [it for it, flag in found if not flag]

    def set_examples(self, name: str, to_flag: Sequence[str], to_leave: Sequence[str] = ()) -> None:
        labelled = lessons.checked_examples(to_flag, to_leave)
        given = lessons.with_authors(self._database, name, labelled)
        with self._teaching(name):
            lessons.save_examples(self._database, name, given)

    def mark(self, name: str, marks: Mapping[int, bool | None]) -> None:
        """Say, by their keys in a preview, whether posts should be flagged. None unmarks one."""
        with self._teaching(name):
            lessons.save_marks(self._database, name, marks)

    def preview(self, name: str) -> Preview:
        """What it would flag among the recent posts, at each sensitivity. Takes a few seconds."""
        if not (screen := own_screens.all_screens(self._database).get(name)):
            raise own_screens.no_such_screen(name)
        if not screen.taught:
            return count_flags(self._database, screen, self._screening.judges.best())
        judge = self._careful_judge()
        if not (meaning := screen.taught.meaning(judge)):
            raise InputError("Its examples went with an erased member. Give it new ones below.")
        return try_out(self._database, screen, meaning, judge)

    def set_sensitivity(self, name: str, step: str) -> None:
        """Flags that a lower step would not have raised stay, until a moderator decides."""
        if step not in SENSITIVITIES:
            raise InputError(f"Choose from {', '.join(SENSITIVITIES)}, not {step[:60]!r}.")
        with self._changing(name):
            choose(self._database, name, choice_of(self._database, name)._replace(sensitivity=step))

    def switch(self, name: str, on: bool) -> None:
        with self._changing(name):
            own_screens.switch(self._database, name, on)

    def add(
        self,
        name: str,
        terms: Iterable[str],
        labels: Location | Frame | None = None,
        project: str | None = None,
        progress: Progress = no_progress,
        **options: Any,
    ) -> Trial | None:
        """Set the community's terms for a screen, which keeps all else that it knows.

        With labels it is then trained, and the trial is returned.
        """
        if choice_of(self._database, name).state == "draft":
            raise InputError(f"{name} is a draft on the Screens page. Choose another name.")
        if not (known := own_screens.all_screens(self._database).get(name)):
            own_screens.check_name(name)
        screen, trial = term_screen(name, terms), None
        if screen.words and known:
            words = (known.words or screen.words).with_terms(screen.words.own_terms)
            screen = replace(known, words=words)
        if labels is not None or project:
            screen, trial = self._refit(screen, labels, project, options)
        own_screens.switch(self._database, name, on=True)
        self._save(screen, progress)
        return trial

    def train(
        self,
        name: str,
        labels: Location | Frame | None = None,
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

    def remove(self, name: str, progress: Progress = no_progress, wait: bool = True) -> None:
        own_screens.remove_screen(self._database, name)
        (self._rescreen if wait else self._screening.keep_up)(progress)

    def reset(self, name: str, progress: Progress = no_progress) -> None:
        """Return to the shipped screen."""
        own_screens.reset_screen(self._database, name)
        self._rescreen(progress)

    @contextmanager
    def _changing(self, name: str) -> Iterator[Listed]:
        with self._database.writing():
            yield self.find(name)
        self._screening.keep_up()

    @contextmanager
    def _teaching(self, name: str) -> Iterator[None]:
        with self._changing(name) as found:
            if not found.taught:
                raise InputError(f"The {name} screen does not learn from pasted examples.")
            yield

    def _careful_judge(self) -> CarefulJudge:
        if not isinstance(judge := self._screening.judges.careful(), CarefulJudge):
            raise ModelUnavailableError(
                "This screen judges by meaning, so it needs the careful model, which is switched "
                "off or not on this machine yet. All that you have taught it is kept."
            )
        return judge

    def _labels(
        self,
        name: str,
        table: Location | Frame | None,
        project: str | None,
        options: dict[str, Any],
    ) -> list[Labelled]:
        labelled = [(text, label) for _, text, label in decided_texts(self._database, name)]
        if table is not None:
            labelled += read_labels(source_of(table), ReadOptions.named(options))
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
        self,
        screen: Screen,
        table: Location | Frame | None,
        project: str | None,
        options: dict[str, Any],
    ) -> tuple[Screen, Trial]:
        if screen.taught:
            self._careful_judge()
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


def _folded(name: str) -> str:
    return name.replace("_", " ").casefold()
