"""The groups that the user asked to leave out."""

import unicodedata
from collections.abc import Iterable, Iterator

from peerwell.errors import InputError
from peerwell.records import GroupMissing, Remembered

EXCLUDED = "excluded group"


class Exclusions:
    """Matches ids and names in any letter case, and remembers which it has met."""

    def __init__(self, groups: Iterable[str]) -> None:
        self._unmet = {_folded(group): group for group in groups}
        self._groups = frozenset(self._unmet)

    def cover(self, names: Iterable[str]) -> bool:
        if not self._groups:
            return False
        met = self._groups.intersection(map(_folded, names))
        for name in met:
            self._unmet.pop(name, None)
        return bool(met)

    def require_all_met(self) -> None:
        """A mistyped name would let in the very posts that the user wants to keep out."""
        if given := [name for name in self._unmet.values() if not isinstance(name, Remembered)]:
            raise InputError(
                f"it has no group with the id or name {', '.join(map(repr, given))}; "
                "check the groups to leave out (--exclude-group)"
            )

    def missing(self) -> Iterator[GroupMissing]:
        """For when the export has been read. Refuses a name that was given with it."""
        self.require_all_met()
        return map(GroupMissing, self._unmet.values())


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).casefold()
