"""`community.imports`: whatever comes in, its saved choices, and the posts an export lacks."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, get_origin
from zoneinfo import ZoneInfo

from peerwell.errors import InputError, WorkspaceError
from peerwell.imports.formats import read_export
from peerwell.library import merge_documents
from peerwell.records import ImportReport, Post, Progress, Remembered
from peerwell.rights.tidying import Tidier
from peerwell.safety.moderation import Safety
from peerwell.safety.screening.progress import marking_live
from peerwell.sources import ReadOptions, read_rows
from peerwell.sources.table.privacy_columns import PRIVACY_COLUMNS
from peerwell.store.activity import holds_posts
from peerwell.store.database import Database
from peerwell.store.erasure.block_list import id_key
from peerwell.store.merging.federation import refuse_second_ids
from peerwell.store.merging.import_choices import Choice, forget_choices, load_choices, save_choices
from peerwell.store.merging.merge import Terms, merge_records
from peerwell.store.merging.missing import count_missing, newest_missing, take_missing
from peerwell.store.merging.staging import Staged
from peerwell.store.preferences import load_settings, save_settings
from peerwell.text.names import folded

_WHOLE = "whole"
_DEMO_SETTINGS = {"invented": True, "community_name": "Living Well Together"}
_CHANGES_THE_READING = ("columns", "timezone", "date_order", "encoding")
_LETTING_IN = ("include_groups", "public_groups", "restricted_groups")
_KINDS = {option.name: get_origin(option.type) for option in fields(ReadOptions)}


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

    def read_export(self, path: Path, given: Mapping[str, Any], progress: Progress) -> ImportReport:
        """For `Community.ingest`. What is given is saved only if the import is."""
        if load_settings(self._database).invented:
            raise WorkspaceError("This workspace holds the demo. Import into a new one.")
        ReadOptions.named(given)
        saved = self.choices()
        new, outdated = _news(saved, given)
        kept = [it for it in saved if it not in outdated]
        options = _options(kept, new, bool(given.get("all_groups")))
        options = replace(options, id_key=id_key(self._database))
        whole = next((it.value for it in saved if it.option == _WHOLE), None)
        terms = Terms(
            ZoneInfo(options.timezone),
            reread=any(it.option in _CHANGES_THE_READING and it not in saved for it in new),
            partial=whole is False,
            excluded=options.exclude_groups,
            all_groups=options.all_groups,
        )

        def save(staged: Staged) -> None:
            refuse_second_ids(self._database)
            # "All" means these groups. One that comes later is of unknown standing again.
            public = [Choice("public_groups", id_, True) for id_ in staged.groups]
            forget_choices(self._database, outdated)
            save_choices(self._database, new + (public if options.all_groups else []))

        records = read_export(path, options, progress)
        report = merge_records(self._database, records, progress, terms=terms, saving=save)
        if whole and report.missing:
            report.removed, report.missing = report.removed + self._settle(whole), 0
        self._tidier.tidy(progress)
        report.notices += filter(None, [self._safety.language_notice()])
        return report

    def add_rows(self, rows: Iterable[Mapping[str, Any]]) -> ImportReport:
        """For `Community.add_posts`. Only the choices about what stays out apply."""
        saved = [it for it in self.choices() if _is_about_privacy(it)]
        records = list(read_rows(rows, _options(saved, [])))  # before the write lock is taken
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
            save_choices(self._database, [Choice(_WHOLE, "", whole)])
            missing = take_missing(self._database)
            if whole:
                merge_records(self._database, missing)
        return len(missing)


def _is_about_privacy(choice: Choice) -> bool:
    if choice.option == "columns":
        return choice.item in (*PRIVACY_COLUMNS, "recipient")
    return choice.option in ("exclude_groups", "ignore_columns")


def _news(saved: list[Choice], given: Mapping[str, Any]) -> tuple[list[Choice], list[Choice]]:
    """The choices that are given, and the saved ones that they replace or contradict."""
    new = [
        choice
        for option, value in given.items()
        if value is not None and option != "all_groups"
        for choice in _as_choices(option, value)
    ]
    outdated = [old for old in saved if any(_replaces(it, old) for it in new)]
    if not any(it.option == "include_groups" for it in saved):
        # To bring back a group that was left out is not to shut out all the others.
        back = {folded(it.item) for it in outdated if it.option == "exclude_groups"}
        new = [it for it in new if it.option != "include_groups" or folded(it.item) not in back]
    return new, outdated


def _as_choices(option: str, value: Any) -> list[Choice]:
    if _KINDS[option] is Mapping:
        return [Choice(option, *pair) for pair in value.items()]
    if _KINDS[option] is tuple:
        items = [value] if isinstance(value, str | int) else value
        return [Choice(option, str(item), True) for item in items]
    return [Choice(option, "", value)]


def _replaces(new: Choice, old: Choice) -> bool:
    same_item = folded(new.item) == folded(old.item)
    if new.option == old.option:
        return same_item or (new.option == "columns" and folded(new.value) == folded(old.value))
    options = {new.option, old.option}
    if options == {"columns", "ignore_columns"}:
        return (
            len({folded(it.value if it.option == "columns" else it.item) for it in (new, old)}) == 1
        )
    return same_item and "exclude_groups" in options and not options.isdisjoint(_LETTING_IN)


def _options(saved: list[Choice], new: list[Choice], all_groups: bool = False) -> ReadOptions:
    remembered = [
        Choice(option, Remembered(item), Remembered(value) if isinstance(value, str) else value)
        for option, item, value in saved
        if option in _KINDS
    ]
    options: dict[str, Any] = {"all_groups": all_groups}
    for option, item, value in remembered + new:
        if _KINDS[option] is Mapping:
            options.setdefault(option, {})[item] = value
        else:
            options[option] = (*options.get(option, ()), item) if _KINDS[option] is tuple else value
    return ReadOptions(**options)
