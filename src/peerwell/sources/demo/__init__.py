"""An invented health community, for trying Peerwell without anybody's real words."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from peerwell.errors import InputError
from peerwell.records import Document, Group, Member, Post
from peerwell.sources.demo.catalogue import load_library
from peerwell.sources.demo.simulation import Simulation

__all__ = ["DemoCommunity", "camp_labels", "generate"]


@dataclass(frozen=True, slots=True)
class DemoCommunity:
    """Two years of an invented forum, and its library."""

    seed: int
    end: datetime
    members: int

    @property
    def records(self) -> Iterator[Group | Member | Post]:
        """Groups, members, then posts in time order. Each access streams the same ones afresh."""
        return Simulation(self.seed, self.end, self.members).records()

    @property
    def documents(self) -> list[Document]:
        """Sample pages in two collections, "plain" and "clinical"."""
        return load_library()


def generate(seed: int = 0, end: datetime | None = None, members: int = 600) -> DemoCommunity:
    """Invent a community with about twenty posts for each member.

    It runs up to the last midnight (UTC) at or before `end`, which defaults to now, so that its
    nights stay quiet. Another `end` moves the dates and changes nothing else.
    """
    if members < 1:
        raise InputError(f"A demo community needs at least one member, not {members}.")
    if end is None:
        end = datetime.now(UTC)
    if end.utcoffset() is None:
        raise InputError("The demo's end has no time zone: give it one, such as UTC.")
    midnight = end.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    return DemoCommunity(seed, midnight, members)


def camp_labels(seed: int = 0) -> dict[str, str]:
    """The camp, "miracle-cure" or "evidence", of each member of the demo who took a side."""
    demo = generate(seed)
    simulation = Simulation(demo.seed, demo.end, demo.members)
    deque(simulation.records(), maxlen=0)
    return simulation.camps.labels
