"""A medicine shortage in the demo's last three weeks, for the themes to notice."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from random import Random

from peerwell.records import Post
from peerwell.sources.demo.camps import Stage
from peerwell.sources.demo.catalogue import read_table
from peerwell.sources.demo.people import Person
from peerwell.sources.demo.writer import Deck

GROUP = "everyday-life"
THREADS, DAYS = 18, 21


class Shortage:
    """Has a generator of its own, so that the rest of the community is the same without it."""

    def __init__(self, rng: Random, stage: Stage, people: Sequence[Person]) -> None:
        self._rng, self._stage, self._people = rng, stage, people
        self._decks = {part: Deck(rng, lines) for part, lines in read_table("shortage").items()}
        self._numbers = count(1)

    def plan(self, end: float, scale: float) -> None:
        for _ in range(round(THREADS * scale)):
            self._stage.after(end - self._rng.uniform(1, DAYS), self._ask)

    def _ask(self) -> Post | None:
        around = [it for it in self._people if it.contacts and it.leaves > self._stage.now + 1]
        if len(around) < 2:
            return None
        asker, helper = self._rng.sample(around, 2)
        post = self._post(asker, " ".join(self._decks["stories"].passage(3)))
        post.thread_id, post.title = post.id, self._decks["titles"].deal(set())
        post.tags, post.views, post.likes = ("shortage",), self._rng.randint(20, 90), 0
        self._stage.after(self._rng.uniform(0.02, 0.5), partial(self._answer, post.id, helper))
        return post

    def _answer(self, thread: str, helper: Person) -> Post:
        post = self._post(helper, self._decks["advice"].deal(set()))
        post.thread_id = post.parent_id = thread
        return post

    def _post(self, author: Person, text: str) -> Post:
        post = self._stage.post(f"s{next(self._numbers)}", author, "board", text)
        post.groups = (GROUP,)
        return post
