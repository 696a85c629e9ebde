"""Names a theme with a phrase that several of its members use.

A phrase is kept as its places in their posts, and is read from there when it is shown. So the
saved themes hold nobody's words, and a name goes when the posts that gave it do.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.concepts import Vocabulary
from peerwell.text.names import folded
from peerwell.text.words import STOP_WORDS, term_of
from peerwell.themes.threads import Threads, unit

Embed = Callable[[list[str]], Floats]
Place = tuple[int, int, int]  # a post's key, and a start and end in its wording
Name = list[list[Place]]  # one or two phrases, each with its places

FEWEST_USERS = 3
_LEAST_USE = 0.08  # the share of a theme's members who use a phrase
READ_THREADS = 150  # of each theme
_LONGEST_PHRASE, _CANDIDATES, _PAIRED, _NAMES_KEPT, _PLACES_KEPT = 5, 40, 8, 6, 8
_WORD = re.compile(r"(?<![\w@/])\w+(?:[-'’.]\w+)*")
_BEFORE, _AFTER = re.compile(r"\b(\w+) \Z"), re.compile(r" (\w+)")
_LONE_VERB = re.compile(r"\w{3,}[^e]ed")
_LINKS = frozenset("a after and at for in of on the to with without".split())  # noqa: SIM905
_EMPTY = STOP_WORDS | frozenset(
    """across advice ago all almost already always another anything around back bit came come
    currently day days dr else even ever every everyone everything experience experiences feel
    feeling felt few go going gone good guys help hey idea im ive keep know last let like little
    long look looking lot make many maybe month months more most mr mrs ms much need never now
    often one only other others out over people post pretty question questions really recently
    said say see seems similar since someone something still sure take tell thing things think
    though thought thoughts time tips today told took tried try trying two until up us use used
    want wanted way week weeks well went wondering year years yesterday yet""".split()  # noqa: SIM905
)


class _Phrase(NamedTuple):
    terms: tuple[str, ...]
    text: str
    places: list[Place]  # one for each member
    weight: float
    polish: float  # how well it would stand as a heading
    users: frozenset[int]  # the keys of the posts that use it, one for each member


class Handles:
    """Members' names, which no theme may be named with."""

    def __init__(self, names: Iterable[str]) -> None:
        self._whole = {" ".join(_WORD.findall(folded(name))) for name in names}
        self._parts = {part for name in self._whole if " " in name for part in name.split()}

    def are_in(self, phrase: str) -> bool:
        """A whole name in any case, or a part of a longer one that is written as a name."""
        words = [re.sub("['’]s$", "", word) for word in _WORD.findall(phrase)]
        lower = [folded(word) for word in words]
        spans = (lower[i:j] for i in range(len(words)) for j in range(i + 1, len(words) + 1))
        runs = (" ".join(span) for span in spans)
        return any(run in self._whole and not run.isdigit() for run in runs) or any(
            word.istitle() and folded(word) in self._parts for word in words
        )


def spoken(phrases: Sequence[str]) -> str:
    name = " and ".join(phrases)
    return name[0].upper() + name[1:] if name.split()[0].islower() else name


class Namer:
    def __init__(
        self, threads: Threads, wordings: Mapping[int, str], handles: Handles, embed: Embed | None
    ) -> None:
        """`wordings` holds, by key, those of each theme's sample and of a sample of all threads."""
        self._threads, self._wordings = threads, wordings
        self._handles, self._embed = handles, embed
        self._mean = threads.vectors.mean(axis=0)
        self._found = {key: dict(_phrases_in(wording)) for key, wording in wordings.items()}
        self._everywhere = Counter(terms for found in self._found.values() for terms in found)

    def names(self, rows: Ints) -> list[Name]:
        """The best first, so that another can stand in for one that the gate refuses."""
        if not (phrases := self._candidates(rows)):
            return []
        # Leaning away from the forum's mean, so that not every theme is called "Diabetes".
        centre = unit(self._threads.vectors[rows].mean(axis=0) - 0.5 * self._mean)
        top = phrases[0].weight
        members = len(set(self._threads.members[rows].tolist()))

        def merits(names: list[tuple[_Phrase, ...]]) -> dict[int, float]:
            texts = [spoken([phrase.text for phrase in name]) for name in names]
            cosines = self._embed(texts) @ centre if self._embed and texts else np.zeros(len(texts))
            return {
                number: float(cosine) + _plainness(name, top) + self._breadth(name, members)
                for number, (cosine, name) in enumerate(zip(cosines, names, strict=True))
            }

        names: list[tuple[_Phrase, ...]] = [(phrase,) for phrase in phrases]
        scores = merits(names)
        best = [phrases[n] for n in sorted(scores, key=lambda n: -scores[n])[:_PAIRED]]
        pairs: list[tuple[_Phrase, ...]] = [
            (a, b) for n, a in enumerate(best[:3]) for b in best[n + 1 :] if _can_pair(a, b)
        ]
        scores |= {len(names) + number: score for number, score in merits(pairs).items()}
        names += pairs
        kept = sorted(scores, key=lambda number: -scores[number])[:_NAMES_KEPT]
        return [[phrase.places for phrase in names[number]] for number in kept]

    def _breadth(self, name: tuple[_Phrase, ...], members: int) -> float:
        """A name that few here use tells of one corner, and one that all use tells nothing."""
        here = len({key for phrase in name for key in phrase.users}) / members
        anywhere = sum(self._everywhere[phrase.terms] for phrase in name) / len(self._found)
        return 0.2 * (here - 2 * anywhere)

    def _candidates(self, rows: Ints) -> list[_Phrase]:
        """Phrases that many of these members use, and few others. A title counts double."""
        uses: defaultdict[tuple[str, ...], dict[int, Place]] = defaultdict(dict)
        keys, members = self._threads.keys[rows].tolist(), self._threads.members[rows].tolist()
        here: Counter[tuple[str, ...]] = Counter()
        for key, member in zip(keys, members, strict=True):
            for terms, (start, end) in self._found.get(key, {}).items():
                uses[terms].setdefault(member, (key, start, end))
                here[terms] += 1
        weights = {}
        for terms, places in uses.items():
            if len(places) >= max(FEWEST_USERS, _LEAST_USE * len(set(members))):
                titled = sum(self._wordings[key].find("\n") > at for key, at, _ in places.values())
                lift = here[terms] / len(keys) / (self._everywhere[terms] / len(self._found))
                length = 1 if len(terms) == 1 else 2
                weights[terms] = length * (len(places) + titled) * math.log(max(lift, 1.01))
        likely = sorted(weights, key=lambda terms: -weights[terms])[:_CANDIDATES]
        phrases = [self._phrase(terms, uses[terms].values(), weights[terms]) for terms in likely]
        phrases = [phrase for phrase in phrases if not _LONE_VERB.fullmatch(phrase.text)]
        return [phrase for phrase in phrases if not self._handles.are_in(phrase.text)]

    def _phrase(self, terms: tuple[str, ...], places: Iterable[Place], weight: float) -> _Phrase:
        """As most write it. Capitals that only start a sentence or fill a title count less."""
        written = {place: self._wordings[place[0]][place[1] : place[2]] for place in places}
        votes = Counter(written.values())
        ordered = sorted(
            written, key=lambda it: -votes[written[it]] * (4 if written[it].islower() else 1)
        )
        text, users = written[ordered[0]], frozenset(key for key, _, _ in written)
        polish = self._polish(text, ordered)
        return _Phrase(terms, text, ordered[:_PLACES_KEPT], weight, polish, users)

    def _polish(self, text: str, places: list[Place]) -> float:
        """A heading is a whole phrase, as titles have it, and often names something medical."""
        titled = cut = 0
        for key, start, end in places:
            wording = self._wordings[key]
            titled += wording.find("\n") > start
            beside = (_BEFORE.search(wording[:start]), _AFTER.match(wording, end))
            cut += any(word and word[1].lower() not in _EMPTY for word in beside)
        is_medical = bool(Vocabulary.shipped().find(text))
        return 0.06 * (titled >= FEWEST_USERS) + 0.03 * is_medical - 0.1 * cut / len(places)


def _plainness(name: tuple[_Phrase, ...], top: float) -> float:
    """Common phrases are better than rare ones, and one phrase is better than a word or a pair."""
    usage = sum(math.sqrt(phrase.weight / top) for phrase in name) / len(name)
    awkward = 0.07 if len(name) > 1 else 0.05 * (len(name[0].terms) == 1)
    length = sum(len(phrase.terms) for phrase in name)
    return 0.2 * usage + min(it.polish for it in name) - awkward - 0.02 * max(0, length - 4)


def _can_pair(first: _Phrase, second: _Phrase) -> bool:
    terms = [*first.terms, *second.terms]
    return len({term[:5] for term in terms}) == len(terms) <= 5 and _LINKS.isdisjoint(terms)


def _phrases_in(wording: str) -> Iterator[tuple[tuple[str, ...], tuple[int, int]]]:
    """Runs of words that start and end with one that means something. The last come first."""
    run: list[tuple[str, int, int, bool]] = []
    for word in reversed(list(_WORD.finditer(wording))):
        lower, (start, end) = word[0].lower(), word.span()
        is_link = lower in _LINKS
        is_empty = re.split("['’]", lower)[0] in _EMPTY or "_" in lower or "." in lower
        is_empty = is_empty or lower.endswith(("n't", "n’t"))
        if run and wording[end : run[0][1]] != " ":
            run = []
        if is_empty and not is_link:
            run = []
            continue
        run = [(term_of(lower), start, end, is_link), *run[: _LONGEST_PHRASE - 1]]
        if is_link or lower[0].isdigit() or len(lower) < 2:
            continue
        for length, (_, _, last, ends_in_link) in enumerate(run, 1):
            if not ends_in_link:
                yield tuple(part[0] for part in run[:length]), (start, last)
