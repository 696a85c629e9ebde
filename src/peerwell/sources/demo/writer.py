"""Puts the demo's wording together into titles and posts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, product
from random import Random

from peerwell.sources.demo.catalogue import Condition, read_table
from peerwell.sources.demo.people import Person

CHOICE = re.compile(r"\[(.*?)\]")


@dataclass(slots=True)
class Conversation:
    """What a thread is about, and the lines that it has already used."""

    subject: str
    said: set[str] = field(default_factory=set)


class Deck:
    """Deals lines, and each line's variants, in turn, so that repeats fall far apart."""

    def __init__(self, rng: Random, lines: list[str]) -> None:
        self._variants = {line: _rounds(rng, _spell_out(line)) for line in lines}
        self._lines = _rounds(rng, lines)

    def deal(self, said: set[str]) -> str:
        """A line that is not yet in `said`, or nothing if all are."""
        # Two rounds' worth of lines always holds one whole round.
        for line in islice(self._lines, 2 * len(self._variants)):
            if line not in said:
                said.add(line)
                return next(self._variants[line])
        return ""

    def passage(self, length: int) -> list[str]:
        """Several lines in the order they were written, since later ones lean on earlier ones."""
        said: set[str] = set()
        while len(said) < min(length, len(self._variants)):
            said.add(next(self._lines))
        return [next(variants) for line, variants in self._variants.items() if line in said]


def _rounds(rng: Random, lines: list[str]) -> Iterator[str]:
    while lines:
        yield from rng.sample(lines, len(lines))


def _spell_out(line: str) -> list[str]:
    return ["".join(parts) for parts in product(*(p.split("|") for p in CHOICE.split(line)))]


def _voice(author: Person) -> str:
    return "technical" if author.technical else "lay"


class Writer:
    """Writes in a member's own voice, lay or technical."""

    def __init__(self, rng: Random, conditions: dict[str, Condition]) -> None:
        self._rng = rng
        self._conditions = conditions
        tables = read_table("subjects") | read_table("everyday") | read_table("phrases")
        self._decks = {
            (topic, voice, part): Deck(rng, lines)
            for topic, voices in tables.items()
            for voice, parts in voices.items()
            for part, lines in parts.items()
        }

    def opening(self, talk: Conversation, author: Person, channel: str) -> tuple[str, str]:
        """The title and text of a question on the board, or of a blog entry."""
        subject = self._line(talk, author, talk.subject, "names")
        # A subject without names, such as saying hello, has its own titles and asks nothing.
        own_title = not subject or (channel == "board" and self._rng.random() < 0.3)
        title = self._line(talk, author, talk.subject if own_title else channel, "titles")
        lines = [
            self._line(talk, author, channel if author.has_posted else "newcomer", "openers", 0.8),
            *self._deck(author, talk.subject, "stories").passage(self._rng.choice((2, 2, 3))),
        ]
        if subject:
            lines.append(self._line(talk, author, channel, "middles", 0.6))
            lines.append(self._line(talk, author, channel, "closers"))
        return self._join([title], author, subject), self._join(lines, author, subject)

    def answer(self, talk: Conversation, author: Person, to: Person, channel: str) -> str:
        """A reply to the opening post: advice while there is any left to give, and support."""
        kind = "comment" if channel == "comment" else "answer"
        advice = self._line(talk, author, talk.subject, "advice", 0.4 if kind == "comment" else 1)
        lines = [
            self._line(talk, author, kind, "openers", 0.6),
            advice or self._line(talk, author, kind, "support"),
            self._line(talk, author, kind, "closers", 0.5),
        ]
        return self._join(lines, author, name=to.handle) or self.aside(
            talk, author, to, "agreement"
        )

    def aside(self, talk: Conversation, author: Person, to: Person, kind: str) -> str:
        """A short reply to a reply, of the kind "thanks" or "agreement"."""
        fresh = Conversation(talk.subject)  # a very long thread may repeat itself
        opener = self._line(talk, author, kind, "openers") or self._line(fresh, to, kind, "openers")
        more = self._line(talk, author, talk.subject, "advice") if kind == "agreement" else ""
        closer = more or self._line(talk, author, kind, "closers", 0.7)
        return self._join([opener, closer], author, name=to.handle)

    def _line(
        self, talk: Conversation, author: Person, topic: str, part: str, chance: float = 1.0
    ) -> str:
        deck = self._deck(author, topic, part)
        return deck.deal(talk.said) if self._rng.random() < chance else ""

    def _deck(self, author: Person, topic: str, part: str) -> Deck:
        """Lines in the author's voice. Where there is no technical wording, everyone is lay."""
        return self._decks.get((topic, _voice(author), part)) or self._decks[topic, "lay", part]

    def _join(self, lines: list[str], author: Person, subject: str = "", name: str = "") -> str:
        condition = getattr(self._conditions[author.condition], _voice(author))
        subject = subject.format(condition=condition)
        filled = [
            line.format(condition=condition, subject=subject, name=name) for line in lines if line
        ]
        return " ".join(line[0].upper() + line[1:] for line in filled)
