"""The demo's members, and how one is drawn from those who are around."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, product
from random import Random

from peerwell.sources.demo.catalogue import Condition, GroupPlan, read_table

MAX_ACTIVITY = 40


@dataclass(slots=True, eq=False)
class Person:
    """An invented member. Times are days since the community began."""

    id: str
    handle: str
    condition: str
    technical: bool
    activity: int  # how often they post, beside the quietest member's 1
    favourites: list[str]  # subjects that a helper looks out for
    stay: float  # how long they remain if they settle in
    leaves: float = 0.0
    has_posted: bool = False
    contacts: list["Person"] = field(default_factory=list)  # one entry for each exchange


class Crowd:
    """People to draw from, by weight and in constant time, until they leave."""

    def __init__(self) -> None:
        self._tickets: list[Person] = []

    def add(self, person: Person, weight: int) -> None:
        self._tickets += [person] * weight

    def draw(self, rng: Random, now: float) -> Person | None:
        while self._tickets:
            at = rng.randrange(len(self._tickets))
            if self._tickets[at].leaves > now:
                return self._tickets[at]
            self._tickets[at] = self._tickets[-1]
            self._tickets.pop()
        return None


def invent_people(
    rng: Random, size: int, conditions: dict[str, Condition], groups: list[GroupPlan]
) -> list[Person]:
    """Members with heavy-tailed activity. The keener ones stay longer, and are the helpers."""
    subjects = {
        key: sorted({s for group in groups if group.condition == key for s in group.subjects})
        for key in conditions
    }
    # The first members cover every condition, so that each has somebody there from the start.
    shares = [condition.share for condition in conditions.values()]
    theirs = [*conditions, *rng.choices(list(conditions), shares, k=size)][:size]
    people = []
    for number, condition, handle in zip(count(1), theirs, _handles(rng)):
        activity = min(int(rng.paretovariate(1.1)), MAX_ACTIVITY)
        helper = activity >= 4
        people.append(
            Person(
                id=f"m{number}",
                handle=handle,
                condition=condition,
                technical=rng.random() < (0.35 if helper else 0.2),
                activity=activity,
                favourites=rng.sample(subjects[condition], 2) if helper else [],
                stay=rng.expovariate(1 / 170) * activity**0.6 + 7,
            )
        )
    return people


def _handles(rng: Random) -> Iterator[str]:
    words = read_table("community")["handles"]
    pairs = [f"{a}_{b}" for a, b in product(words["first"].split(), words["second"].split())]
    rng.shuffle(pairs)
    yield from pairs
    for number in count(2):
        yield from (f"{pair}{number}" for pair in pairs)
