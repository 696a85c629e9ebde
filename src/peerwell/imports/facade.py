"""`community.imports`: whatever comes in, its saved choices, and the posts an export lacks."""

from collections.abc import Iterable, Mapping
from typing import Any

from peerwell.errors import InputError, WorkspaceError
from peerwell.files import Location
from peerwell.frames import Frame
from peerwell.imports.doubts import Doubted, Doubts, leaving_out
from peerwell.imports.formats import read_export
from peerwell.imports.plans import WHOLE, Plan, chosen_options
from peerwell.imports.preview import Preview, glance, preview_export
from peerwell.imports.undoing import LastImport, last_import, take_back
from peerwell.library import merge_documents
from peerwell.records import ImportReport, Post, Progress, no_progress
from peerwell.rights import erasing
from peerwell.rights.tidying import Tidier
from peerwell.safety.moderation import Safety
from peerwell.safety.screening.progress import marking_live
from peerwell.sources import ReadOptions, read_rows
from peerwell.sources.files.archives import Source, source_of
from peerwell.sources.table.members import read_members
from peerwell.sources.table.memberships import read_memberships
from peerwell.sources.table.privacy_columns import PRIVACY_COLUMNS
from peerwell.store.activity import holds_posts
from peerwell.store.database import Database
from peerwell.store.merging import journal
from peerwell.store.merging.import_choices import Choice, forget_choices, load_choices, save_choices
from peerwell.store.merging.merge import merge_joins, merge_records
from peerwell.store.merging.missing import count_missing, newest_missing, take_missing
from peerwell.store.preferences import load_settings, save_settings

_DEMO_SETTINGS = {"invented": True, "community_name": "Living Well Together"}


class Imports:
    def __init__(self, database: Database, safety: Safety, tidier: Tidier) -> None:
        self._database, self._safety, self._tidier = database, safety, tidier

    def choices(self) -> list[Choice]:
        """What earlier imports were told, and later ones go by."""
        return load_choices(self._database)

    def forget(self, option: str, item: str | None = None) -> None:
        """Drop a saved choice: all that an option holds, or one of its columns or groups."""
        found = [it for it in self.choices() if it.option == option and item in (None, it.item)]
        if not found:
            raise InputError(f"No choice is saved for {' '.join(filter(None, [option, item]))}.")
        forget_choices(self._database, found)

    def missing(self) -> int:
        """How many posts are withheld because an export lacked them."""
        return count_missing(self._database)

    def missing_posts(self, k: int = 5) -> list[Post]:
        """The newest of them, for staff to look up on the forum."""
        return newest_missing(self._database, k)

    def settle(self, whole: bool) -> int:
        """Remove the missing posts if exports are `whole`, or else show them. Returns how many."""
        count = self._settle(whole)
        self._tidier.tidy()
        return count

    def preview(
        self, export: Location | Frame, progress: Progress = no_progress, **options: Any
    ) -> Preview:
        """What `ingest` would do, with guesses for what it would have to ask. Nothing is kept."""
        return preview_export(self._database.folder, source_of(export), options, progress)

    def ingest_warily(
        self, export: Location | Frame, progress: Progress = no_progress, **options: Any
    ) -> ImportReport:
        """As `Community.ingest`, but without the boards that a preview would leave unticked."""
        path = source_of(export)
        table = glance(path, Plan(self._database, options).options)
        if table and "group" in table.guesses:  # only a preview would see these boards
            left_out = self.preview(export, progress, **options).options.get("exclude_groups", ())
            if not (
                doubted := [it for it in left_out if it not in options.get("exclude_groups", ())]
            ):
                return self.read_export(path, options, progress)
            options["columns"] = {**options.get("columns", {}), "group": table.guesses["group"]}
        else:
            try:
                doubts = Doubts(self._database, options) if table else None
                return self.read_export(path, options, progress, doubts)
            except Doubted as stop:
                doubted = list(stop.args)
        report = self.read_export(path, leaving_out(options, doubted), progress)
        report.notices += [
            f"The board {name!r} sounds private, so it was left out. If it is public, import "
            "again and name it (--include-group GROUP)."
            for name in doubted
        ]
        return report

    def last(self) -> LastImport | None:
        """The import that can be undone, and what that would do."""
        self.expire_undo()
        return last_import(self._database)

    def undo(self) -> LastImport:
        """Take back the last import. Returns what that did."""
        self.expire_undo()
        with erasing.erasure_lock(self._database.folder):
            with self._database.writing():
                if not (last := last_import(self._database)):
                    raise InputError("There is no import to undo.")
                take_back(self._database)
            erasing.finish(self._database, self._tidier.tidy)
        return last

    def expire_undo(self) -> None:
        """Forget what an import replaced, once it is too old to be undone."""
        journal.expire(self._database)

    def read_export(
        self,
        export: Location | Frame | Source,
        given: Mapping[str, Any],
        progress: Progress,
        doubts: Doubts | None = None,
    ) -> ImportReport:
        """For `Community.ingest`. What is given is saved only if the import is."""
        path, plan = source_of(export), Plan(self._database, given)
        records = read_export(path, plan.options, progress)
        report = merge_records(
            self._database,
            doubts.watch(records) if doubts else records,
            progress,
            terms=plan.terms,
            saving=plan.save,
            undoable_as=path.name or str(path),
        )
        if plan.whole and report.missing:
            report.removed, report.missing = report.removed + self._settle(True), 0
        self._tidier.tidy(progress)
        report.notices += filter(None, [self._safety.language_notice()])
        return report

    def read_members(self, table: Location | Frame, given: Mapping[str, Any]) -> ImportReport:
        """For `Community.add_members`."""
        return merge_joins(self._database, read_members(source_of(table), ReadOptions.named(given)))

    def read_memberships(self, table: Location | Frame, given: Mapping[str, Any]) -> ImportReport:
        """For `Community.add_memberships`."""
        records = read_memberships(source_of(table), ReadOptions.named(given))
        return merge_joins(self._database, records)

    def add_rows(self, rows: Iterable[Mapping[str, Any]] | Frame) -> ImportReport:
        """For `Community.add_posts`. Only the choices about what stays out apply."""
        saved = [it for it in self.choices() if _is_about_privacy(it)]
        records = list(read_rows(rows, chosen_options(saved, [])))  # before the write lock is taken
        with marking_live(self._database):
            report = merge_records(self._database, records, live=True)
        self._safety.screen_arrivals()
        if report.removed or report.updated:
            self._tidier.soon()
        return report

    def load_demo(self, seed: int, progress: Progress) -> None:
        from peerwell.sources.demo import generate

        database = self._database
        if holds_posts(database):
            if load_settings(database).invented:
                return
            raise WorkspaceError(
                f"{database.folder} holds real posts. Give the demo a new workspace."
            )
        progress("Inventing a community", 0, None)
        demo = generate(seed)
        with database.writing():
            save_settings(database, _DEMO_SETTINGS | {"demo_seed": seed})
            merge_records(database, demo.records, progress)
            merge_documents(database, demo.documents)
        self._tidier.tidy(progress)

    def _settle(self, whole: bool) -> int:
        with self._database.writing():
            save_choices(self._database, [Choice(WHOLE, "", whole)])
            missing = take_missing(self._database)
            if whole:
                journal.note_removed(self._database, merge_records(self._database, missing).removed)
        return len(missing)


def _is_about_privacy(choice: Choice) -> bool:
    if choice.option == "columns":
        return choice.item in (*PRIVACY_COLUMNS, "recipient")
    return choice.option in ("exclude_groups", "ignore_columns")
