"""One person is one labeller, however their name is written."""

from collections.abc import Iterable

from peerwell.text.names import folded


class Labellers:
    """Names match as those of staff accounts do, and keep the spelling that came first."""

    def __init__(self, answers: Iterable[Iterable[str]]) -> None:
        """`answers` holds, for each item, the names of those who answered it."""
        self._spellings: dict[str, str] = {}
        for name in dict.fromkeys(name for given in answers for name in given):
            self.named(name)

    def named(self, name: str) -> str:
        return self._spellings.setdefault(folded(name), name)
