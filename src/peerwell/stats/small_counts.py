"""The smallest count that a report for passing on may show."""

from typing import NamedTuple

FEWEST = 5
HIDDEN = "hidden"


def written_count(count: float, least: int = FEWEST) -> str:
    return f"{count:,.15g}" if count >= least else f"under {least}"


class Remark(NamedTuple):
    """A sentence whose counts stay numbers until it is written. Each has a %s in `words`."""

    words: str = ""
    counts: tuple[float, ...] = ()

    def written(self, least: int = 0) -> str:
        counts = tuple(written_count(count, least) for count in self.counts)
        return self.words % counts if counts else self.words

    def after(self, opening: str) -> "Remark":
        return Remark(f"{opening} {self.words}", self.counts)
