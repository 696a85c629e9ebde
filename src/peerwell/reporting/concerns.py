"""The subjects that rose in a report's dates."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from peerwell.reporting.figures import Span
from peerwell.stats.small_counts import FEWEST
from peerwell.store.database import as_time

if TYPE_CHECKING:
    from peerwell.themes.facade import Subjects

_OBSTACLES = {
    "empty": "There are too few threads to tell.",
    "small": "There are too few threads to tell.",
    "no model": "Not known: finding subjects needs search by meaning, which is switched off.",
    "embedding": "Not known yet: Peerwell has not finished reading the threads.",
}


@dataclass(frozen=True)
class Concern:
    name: str
    members: int  # who started a thread on it. Their threads would differ by a small count.


def rising_concerns(subjects: "Subjects", span: Span, compared: bool) -> tuple[list[Concern], str]:
    """The fastest rising first, or else why they cannot be known."""
    if not compared:
        return [], "Not known: there are too few earlier posts to compare with."
    if obstacle := _OBSTACLES.get(subjects.status().state):
        return [], obstacle
    found = subjects.rising(as_time(span.start), as_time(span.start + span.covered))
    return [Concern(it.name, it.members) for it in found if it.members >= FEWEST], ""
