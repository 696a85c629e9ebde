"""Plain spelling, and the search for a screen's terms with who says them and whether denied."""

import re
import string
import tomllib
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from peerwell.safety.fingerprints import DATA_FOLDER as DATA_FOLDER

STOP = "."
OWN_TERMS = "community"  # the group that holds the terms a community gives
CONTEXTS = ("own", "plain", "other", "denied", "hashtag")

_WORDS = tomllib.loads((DATA_FOLDER / "words.toml").read_text("utf-8"))
_OWN, _OTHER, _DENIALS, _UNDOING = (
    frozenset(_WORDS[name].split()) for name in ("own", "other", "denials", "undoing")
)
COMMON = frozenset(_WORDS["common"].split())
_DENIAL_REACH, _SUBJECT_REACH = 3, 7
_SHORTEST_JOINED, _SHORTEST_SPACED = 6, 7
_ACCENTS_AND_INVISIBLES = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff‘’ʼ]")
_SYMBOLS = re.compile(r"[^\x00-\x7f](?<!\w)")
_HASHTAG = re.compile(r"#(\w+)")
_GAPS = (string.punctuation.replace(STOP, "") + "\0").encode()
_PUNCTUATION = bytes.maketrans(_GAPS, bytes(ord(STOP if c in b"!?;" else " ") for c in _GAPS))
_DISGUISES = {"a": "a4", "e": "e3", "i": "i1", "o": "o0", "s": "s5"}


def _disguises(word: str) -> Iterator[str]:
    """With digits for letters, or with a vowel starred out."""
    yield from map("".join, product(*(_DISGUISES.get(letter, letter) for letter in word)))
    if len(word) > 5:
        yield from (word[:i] + word[i + 1 :] for i in range(1, len(word) - 1) if word[i] in "aeiou")


_SPELLINGS = (
    {disguise: word for word in _WORDS["disguised"].split() for disguise in _disguises(word)}
    | {other: word for word, others in _WORDS["spellings"].items() for other in others.split()}
    | dict.fromkeys(_WORDS["fillers"].split(), "")
)


def plain(text: str) -> str:
    """Lower-case words and full stops, each between spaces, respelt and without fillers."""
    text = text.replace("’", "")  # as a phone types it, and often all that is not ASCII
    if not text.isascii():
        text = _ACCENTS_AND_INVISIBLES.sub("", unicodedata.normalize("NFKD", text))
        text = _SYMBOLS.sub(" ", text).casefold()
    bare = text.encode().lower().translate(_PUNCTUATION, b"'*`").decode()
    words = bare.replace(STOP, f" {STOP} ").split()
    respelt = " ".join(filter(None, map(_SPELLINGS.get, words, words)))
    return f" {respelt} ".replace(" can not ", " cannot ")


def hashtags_in(text: str) -> set[str]:
    return set(map(plain, _HASHTAG.findall(text)))


def expand(patterns: str) -> list[str]:
    """Every phrase in a list such as `hopeless, (want|need) to (just|) sleep`."""
    phrases: list[str] = []
    for pattern in re.findall(r"[^,\s][^,\n]*", patterns):
        parts = [part.split("|") for part in re.split(r"[()]", pattern)]
        phrases += map("".join, product(*parts))
    return phrases


class Match(NamedTuple):
    term: str
    group: int
    context: int  # a place in CONTEXTS


class Terms:
    """Named groups of phrases. A star at either end of one stands for the rest of a word.

    All that is searched must have passed through `plain`.
    """

    def __init__(self, groups: Mapping[str, Sequence[str]]) -> None:
        self.groups = {name: list(phrases) for name, phrases in groups.items()}
        found: dict[str, tuple[str, int]] = {}
        for group, phrases in enumerate(self.groups.values()):
            for phrase in phrases:
                left, right = ("" if end == "*" else " " for end in (phrase[0], phrase[-1]))
                for form in _forms(plain(phrase).split()):
                    found.setdefault(left + form + right, (" ".join(phrase.split()), group))
        self._meanings = list(found.values())
        self._automaton = AhoCorasick(list(found))
        self._names = list(self.groups)
        raising = [not name.startswith("harmless") for name in self.groups]
        self._topical = AhoCorasick([form for form, (_, group) in found.items() if raising[group]])

    def occur_in(self, text: str) -> bool:
        """Leaves aside the groups named harmless, which only ever count against a flag."""
        return bool(self._topical.find_matches_as_indexes(text))

    def is_topical(self, match: Match) -> bool:
        return not (self._is_of(match, "harmless") or self.is_namesake(match))

    def is_namesake(self, match: Match) -> bool:
        return self._is_of(match, "namesakes") and CONTEXTS[match.context] != "hashtag"

    def is_explicit(self, match: Match) -> bool:
        """A hashtag is not, since people also use one to reach a scene's members and warn them."""
        return self._is_of(match, "explicit") and CONTEXTS[match.context] != "hashtag"

    def is_decisive(self, match: Match) -> bool:
        """Whether the terms alone may flag its passage."""
        of_oneself = CONTEXTS[match.context] == "own" and self._is_of(match, "grave")
        return of_oneself or self._is_of(match, "explicit", OWN_TERMS)

    def _is_of(self, match: Match, *starts: str) -> bool:
        return self._names[match.group].startswith(starts)

    def find(self, text: str, hashtags: Collection[str] = ()) -> list[Match]:
        """Leaves out a shipped term inside a longer one, so that an idiom hides the words in it."""
        spans = self._automaton.find_matches_as_indexes(text, overlapping=True)
        matches, reached = [], 0
        for index, start, end in sorted(spans, key=lambda span: (span[1], -span[2])):
            own = self._names[self._meanings[index][1]] == OWN_TERMS
            if own or end > reached:
                reached = reached if own else end
                before = text[max(0, start - 80) : start].rpartition(STOP)[2].split()
                term = text[start:end]
                tagged = any(term in hashtag for hashtag in hashtags)
                context = "hashtag" if tagged else _context(before, term)
                matches.append(Match(*self._meanings[index], CONTEXTS.index(context)))
        return matches


def _forms(words: list[str]) -> Iterator[str]:
    """As written, run together as in a hashtag, and spelt out letter by letter."""
    joined = "".join(words)
    if joined.strip(STOP):
        yield " ".join(words)
    if 1 < len(words) < 5 and len(joined) >= _SHORTEST_JOINED and min(map(len, words)) > 1:
        yield joined
    if len(words) == 1 and len(joined) >= _SHORTEST_SPACED:
        yield from (plain(gap.join(joined)).strip() for gap in (" ", STOP))


def _context(before: list[str], term: str) -> str:
    near = before[-_DENIAL_REACH:]
    if not _DENIALS.isdisjoint(near) and _UNDOING.isdisjoint(near):
        return "denied"
    if not _OWN.isdisjoint(term.split()):
        return "own"
    for word in reversed(before[-_SUBJECT_REACH:]):
        if word in _OWN or word in _OTHER:
            return "own" if word in _OWN else "other"
    return "plain"
