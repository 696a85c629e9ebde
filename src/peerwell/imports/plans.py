"""How an export is to be read: what the user says now, over what they said before."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, get_origin
from zoneinfo import ZoneInfo

from peerwell.errors import WorkspaceError
from peerwell.records import Remembered
from peerwell.sources import ReadOptions
from peerwell.store.database import Database
from peerwell.store.erasure.block_list import id_key
from peerwell.store.merging.federation import refuse_second_ids
from peerwell.store.merging.import_choices import Choice, forget_choices, load_choices, save_choices
from peerwell.store.merging.merge import Terms
from peerwell.store.merging.staging import Staged
from peerwell.store.preferences import load_settings
from peerwell.text.names import folded

WHOLE = "whole"
READMIT = "readmit_groups"  # an option that only drops the saved choice to leave a group out
LETTING_IN = ("include_groups", "public_groups", "restricted_groups")
_CHANGES_THE_READING = ("columns", "timezone", "date_order", "encoding")
_KINDS = {option.name: get_origin(option.type) for option in fields(ReadOptions)}


class Plan:
    def __init__(self, database: Database, given: Mapping[str, Any]) -> None:
        if load_settings(database).invented:
            raise WorkspaceError("This workspace holds the demo. Import into a new one.")
        readmitted = set(map(folded, given.get(READMIT, ())))
        given = {name: value for name, value in given.items() if name != READMIT}
        ReadOptions.named(given)
        every = load_choices(database)
        lifted = [
            it for it in every if it.option == "exclude_groups" and folded(it.item) in readmitted
        ]
        saved = [it for it in every if it not in lifted]
        new, outdated = _news(saved, given)
        kept = [it for it in saved if it not in outdated]
        options = chosen_options(kept, new, bool(given.get("all_groups")))
        self._database, self._new, self._outdated = database, new, outdated + lifted
        self.options = replace(options, id_key=id_key(database))
        self.whole: bool | None = next((it.value for it in saved if it.option == WHOLE), None)
        self.terms = Terms(
            ZoneInfo(options.timezone),
            reread=any(it.option in _CHANGES_THE_READING and it not in saved for it in new),
            partial=self.whole is False,
            excluded=options.exclude_groups,
            all_groups=options.all_groups,
        )

    def save(self, staged: Staged) -> None:
        """Within the merge, so that the choices are saved only if the import is."""
        refuse_second_ids(self._database)
        # "All" means these groups. One that comes later is of unknown standing again.
        public = [Choice("public_groups", id_, True) for id_ in staged.groups]
        forget_choices(self._database, self._outdated)
        save_choices(self._database, self._new + (public if self.options.all_groups else []))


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
    return same_item and "exclude_groups" in options and not options.isdisjoint(LETTING_IN)


def chosen_options(saved: list[Choice], new: list[Choice], all_groups: bool = False) -> ReadOptions:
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
