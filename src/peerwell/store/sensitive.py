"""Turns the setting `sensitive_groups`, as someone typed it, into groups' ids."""

from collections import defaultdict
from collections.abc import Collection

from peerwell.settings import SettingError, Settings, settings_from_environment
from peerwell.store.database import Database
from peerwell.text.names import folded

_ALIKE = 60  # of 100


def sensitive_ids(database: Database, settings: Settings) -> set[str]:
    """A saved setting holds ids already. One from the environment has not been checked."""
    if "sensitive_groups" in settings_from_environment():
        return find_groups(database, settings.sensitive_groups)
    return set(filter(None, settings.sensitive_groups.split("|")))


def find_groups(database: Database, written: str, marked: Collection[str] = ()) -> set[str]:
    """A name stands for every group that has it. An id in `marked` need not exist any more."""
    by_id = {id_: {id_} for id_ in marked}
    by_name: defaultdict[str, set[str]] = defaultdict(set)
    names = []
    for id_, name in database.execute("SELECT id, name FROM groups"):
        by_id[id_] = {id_}
        by_name[folded(name)].add(id_)
        names.append(name)
    found: set[str] = set()
    for entry in filter(None, map(str.strip, written.split("|"))):
        if not (ids := by_id.get(entry) or by_name.get(folded(entry))):
            from rapidfuzz import fuzz, process  # slow to import

            near = process.extractOne(entry, names, scorer=fuzz.ratio, score_cutoff=_ALIKE)
            guess = f" Is it {near[0]!r}?" if near else ""
            raise SettingError(
                f"In sensitive_groups, no group has the id or name {entry!r}.{guess} "
                "Separate several with |.",
                f"No group has the name or id {entry!r}.{guess}",
            )
        found |= ids
    return found
