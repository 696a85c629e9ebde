"""The matcher: which phrases of a table start at which words of a text."""

import re
import unicodedata
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import compress, count
from typing import Generic, TypeVar

Value = TypeVar("Value")

_APOSTROPHES = "\u2018\u2019\u02bc\u00b4`"
# A number, a word, or a mark that parts them. Hyphens and quotation marks are as good as spaces.
# A word may hold soft hyphens, and accents that are written after their letter.
TOKEN = re.compile(
    r"([0-9]+|\w[\w\u00ad\u0300-\u036f]*(?:'\w+)*"
    r"|[^\w\s\-\u2010-\u2013'\"*\u201c\u201d]|\n\r?\n|\n)"
)
_MOST_SKIPPED = 3


def fold(text: str) -> str:
    """Lower case with straight apostrophes, as long as the original."""
    for apostrophe in _APOSTROPHES:
        text = text.replace(apostrophe, "'")
    # The dotted capital I is the one letter that lower() lengthens.
    return text.replace("\u0130", "i").lower()


def key(wording: str) -> str:
    """A wording as it is looked up: its tokens in lower case, without apostrophes."""
    return " ".join(plain(TOKEN.findall(fold(" ".join(wording.split())))))


def plain(tokens: Sequence[str]) -> list[str]:
    """A word for each token, with no apostrophe, and ordinary letters for wide or styled ones."""
    joined = " ".join(tokens).replace("'", "")
    words = joined.split(" ")
    return words if joined.isascii() else [w if w.isascii() else _ordinary(w) for w in words]


def _ordinary(word: str) -> str:
    return unicodedata.normalize("NFKC", word.replace("\u00ad", "")).replace(" ", "").lower()


class Matcher(Generic[Value]):
    """Phrases are words with one space between. The work at a word is bounded by the longest."""

    def __init__(self, table: Mapping[str, Value], skippable: Container[str] = ()) -> None:
        self._table, self._skippable = table, skippable
        self._openings: set[str] = set()  # each phrase's first word, first two words, and so on
        for phrase in table:
            while phrase and phrase not in self._openings:
                self._openings.add(phrase)
                phrase = phrase.rpartition(" ")[0]

    def candidates(self, words: Sequence[str]) -> Iterator[tuple[int, int, str, Value]]:
        """(First word, last word, phrase, value), from left to right and then longest first."""
        table, openings, skippable, total = self._table, self._openings, self._skippable, len(words)
        for first in compress(count(), map(openings.__contains__, words)):
            found, paths = [], [(words[first], first)]
            for phrase, last in paths:  # which grow as they are followed
                if phrase in table:
                    found.append((first, last, phrase, table[phrase]))
                at = last + 1
                while at < total:
                    if (longer := f"{phrase} {words[at]}") in openings:
                        paths.append((longer, at))
                    if words[at] not in skippable or at - last > _MOST_SKIPPED:
                        break
                    at += 1
            if len(found) > 1:
                found.sort(key=lambda match: (-match[1], -len(match[2])))
            yield from found
