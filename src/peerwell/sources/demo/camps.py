"""Two camps in the demo, who blog about an invented remedy and comment on each other.

What a study of them should find: members mostly comment within their camp, the miracle cure gets
more likes for each view, and a comment from the other camp makes a member likelier to drop the
subject. Times are days since the community began.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from random import Random
from typing import Protocol

from peerwell.records import Group, Post
from peerwell.sources.demo.catalogue import read_table
from peerwell.sources.demo.people import Crowd, Person
from peerwell.sources.demo.writer import Deck

GROUP = Group("remedies", "Remedies and evidence")
SHARED_TAGS = ("moonleaf", "remedies", "tea")
SHORTEST_STAY = 150  # long enough to drop the subject and still be seen elsewhere
TAKES_A_SIDE = 0.3
DAYS_BETWEEN_ENTRIES = 45
WITHIN_CAMP = 0.75
# The chance of dropping the subject after a comment.
STOPS_IF_BACKED, STOPS_IF_OPPOSED = 0.03, 0.25


class Stage(Protocol):
    """What the camps need of the simulation."""

    now: float

    def after(self, days: float, event: Callable[[], Post | None]) -> None: ...

    def post(self, id_: str, author: Person, channel: str, text: str) -> Post: ...


@dataclass(slots=True)
class Camp:
    name: str
    tags: list[str]
    likes_per_view: float
    decks: dict[str, Deck]
    crowd: Crowd


class Camps:
    """Has a generator of its own, so that the rest of the community is the same without it."""

    def __init__(self, rng: Random, stage: Stage) -> None:
        self._rng, self._stage = rng, stage
        self._camps = [
            Camp(
                name,
                row.pop("tags"),
                row.pop("likes_per_view"),
                {part: Deck(rng, lines) for part, lines in row.items()},
                Crowd(),
            )
            for name, row in read_table("camps").items()
        ]
        self._stopped: set[Person] = set()
        self._numbers = count(1)
        self.labels: dict[str, str] = {}  # of those who have blogged on the subject

    def meet(self, person: Person) -> None:
        """Somebody has settled in, and may take a side."""
        if person.stay > SHORTEST_STAY and self._rng.random() < TAKES_A_SIDE:
            self._plan_entry(person, self._rng.choice(self._camps))

    def count_readers(self, post: Post, likes_per_view: float = 0.04) -> None:
        post.views = 5 + int(self._rng.lognormvariate(3.6, 0.6))
        appeal = likes_per_view * self._rng.uniform(0.5, 1.5)
        post.likes = sum(self._rng.random() < appeal for _ in range(post.views))

    def _plan_entry(self, author: Person, camp: Camp) -> None:
        wait = self._rng.expovariate(1 / DAYS_BETWEEN_ENTRIES)
        self._stage.after(wait, partial(self._entry, author, camp))

    def _still_at_it(self, person: Person) -> bool:
        return person.leaves > self._stage.now and person not in self._stopped

    def _entry(self, author: Person, camp: Camp) -> Post | None:
        if not self._still_at_it(author):
            return None
        self._plan_entry(author, camp)
        if not author.has_posted:
            return None
        if author.id not in self.labels:
            self.labels[author.id] = camp.name
            camp.crowd.add(author, 1)
        rng = self._rng
        post = self._post(author, "blog", " ".join(camp.decks["stories"].passage(3)))
        post.thread_id, post.title = post.id, camp.decks["titles"].deal(set())
        post.tags = (*rng.sample(camp.tags, 2), rng.choice(SHARED_TAGS))
        self.count_readers(post, camp.likes_per_view)
        for _ in range(rng.randint(1, 3)):
            self._stage.after(rng.uniform(0.01, 0.6), partial(self._comment, post.id, author, camp))
        return post

    def _comment(self, entry: str, blogger: Person, theirs: Camp) -> Post | None:
        backed = self._rng.random() < WITHIN_CAMP
        camp = next(each for each in self._camps if (each is theirs) == backed)
        drawn = (camp.crowd.draw(self._rng, self._stage.now) for _ in range(20))
        author = next((p for p in drawn if p and p is not blogger and self._still_at_it(p)), None)
        if author is None:
            return None
        if self._rng.random() < (STOPS_IF_BACKED if backed else STOPS_IF_OPPOSED):
            self._stopped.add(blogger)
        line = camp.decks["agreeing" if backed else "disagreeing"].deal(set())
        post = self._post(author, "comment", line.format(name=blogger.handle))
        post.thread_id = post.parent_id = entry
        return post

    def _post(self, author: Person, channel: str, text: str) -> Post:
        post = self._stage.post(f"c{next(self._numbers)}", author, channel, text)
        post.groups = (GROUP.id,)
        return post
