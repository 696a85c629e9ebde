"""The groups that the user asked to leave out."""

import unicodedata
from collections.abc import Iterable

from peerwell.errors import InputError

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
        if self._unmet:
            names = ", ".join(map(repr, self._unmet.values()))
            raise InputError(
                f"it has no group with the id or name {names}; check what --exclude-group is given"
            )


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).casefold()
