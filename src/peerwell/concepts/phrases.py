"""A text's words, and which phrases of a table start at which of them."""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import cached_property, partial, reduce
from itertools import accumulate, compress, count
from operator import iadd
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")

_APOSTROPHES = "\u2018\u2019\u02bc\u00b4`"
# A number, a word, or a mark that parts them. Hyphens and quotation marks are as good as spaces.
# A word may hold soft hyphens, and accents that are written after their letter.
TOKEN = re.compile(
    r"([0-9]+|\w[\w\u00ad\u0300-\u036f]*(?:'\w+)*"
    r"|[^\w\s\-\u2010-\u2013'\"*\u201c\u201d]|\n\r?\n|\n)"
)
_MOST_SKIPPED = 3
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 1 << 18, 30  # strings, and characters of one

Node = dict[str | None, Any]
"""Under each word that may come next, its node. Under None, the phrase that ends here."""
_DEAD_END: Node = {}
_END = " "  # of a text: no word is a space


def fold(text: str) -> str:
    """Lower case with straight apostrophes, as long as the original."""
    if text.isascii():
        return text.replace("`", "'").lower()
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


class Memo(dict[str, Value]):
    """Bounded like `lru_cache`, at half the cost, for what is asked of every word or line."""

    def __init__(self, work_out: Callable[[str], Value]) -> None:
        self._work_out = work_out

    def __missing__(self, text: str) -> Value:
        value = self._work_out(text)
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        if len(text) <= _LONGEST_REMEMBERED:
            self[text] = value
        return value


class Reader:
    """Splits texts into plain words, with slips put right.

    No token holds a space, and what stands between two spaces has nearly always been seen before.
    """

    def __init__(self, slips: Mapping[str, str]) -> None:
        self._slips = slips
        self._words_of = Memo(self._words).__getitem__

    def read(self, text: str) -> "Reading":
        chunks = fold(text).split(" ")
        return Reading(chunks, list(map(self._words_of, chunks)))

    def _words(self, chunk: str) -> tuple[str, ...]:
        if chunk.isascii() and chunk.isalpha():
            return (self._slips.get(chunk, chunk),)
        if chunk[:-1].isalpha() and chunk[-1] in ".,?!":
            return (*self._words_of(chunk[:-1]), chunk[-1])
        words = plain(tokens) if (tokens := TOKEN.findall(chunk)) else []
        return tuple(map(self._slips.get, words, words))


class Reading:
    """A text's words. Where they stand is worked out only if it is asked for."""

    def __init__(self, chunks: list[str], words: list[tuple[str, ...]]) -> None:
        self._chunks, self._grouped = chunks, words
        self._edges: dict[int, list[int]] = {}
        self.words: list[str] = reduce(iadd, words, [])

    def span(self, first: int, last: int) -> tuple[int, int]:
        """The characters from one word to another."""
        return self._edge(first, 0), self._edge(last, 1)

    def _edge(self, word: int, side: int) -> int:
        words_before, letters_before = self._totals
        chunk = bisect_right(words_before, word) - 1
        if chunk not in self._edges:
            if self._chunks[chunk].isalpha():
                return letters_before[chunk + side] + chunk
            self._edges[chunk] = list(accumulate(map(len, TOKEN.split(self._chunks[chunk]))))
        within = self._edges[chunk][2 * (word - words_before[chunk]) + side]
        return letters_before[chunk] + chunk + within

    @cached_property
    def _totals(self) -> list[list[int]]:
        return [[*accumulate(map(len, each), initial=0)] for each in (self._grouped, self._chunks)]


class Matcher(Generic[Value]):
    """Phrases are words with one space between. The work at a word is bounded by the longest."""

    def __init__(self, table: Mapping[str, Value], skippable: Container[str] = frozenset()) -> None:
        self._table, self._skippable = table, skippable
        by_first_word = defaultdict(list)
        for phrase in table:
            by_first_word[phrase.partition(" ")[0]].append(phrase)
        self._tree_of = Memo(partial(_tree, by_first_word)).__getitem__  # few are ever needed

    def candidates(self, words: Sequence[str]) -> Iterator[tuple[int, int, str, Value]]:
        """(First word, last word, phrase, value), from left to right and then longest first."""
        skippable, trees = self._skippable, list(map(self._tree_of, words))
        words = [*words, _END]
        for first in compress(count(), trees):
            tree, at = trees[first], first + 1
            # Common words open many phrases, so most of the time goes on leaving them.
            while (word := words[at]) not in tree:
                if word not in skippable or at - first > _MOST_SKIPPED:
                    if None in tree:
                        yield first, first, tree[None], self._table[tree[None]]
                    break
                at += 1
            else:
                yield from self._followed(words, first, tree)

    def _followed(
        self, words: Sequence[str], first: int, tree: Node
    ) -> list[tuple[int, int, str, Value]]:
        found, paths = [], [(tree, first)]
        for node, last in paths:  # which grow as they are followed
            if None in node:
                found.append((first, last, node[None], self._table[node[None]]))
            at = last + 1
            while True:
                if (word := words[at]) in node:
                    paths.append((node[word], at))
                if word not in self._skippable or at - last > _MOST_SKIPPED:
                    break
                at += 1
        if len(found) > 1:
            found.sort(key=lambda match: (-match[1], -len(match[2])))
        return found


def _tree(by_first_word: Mapping[str, list[str]], first: str) -> Node:
    if first not in by_first_word:
        return _DEAD_END
    tree: Node = {}
    for phrase in by_first_word[first]:
        node = tree
        for word in phrase.split(" ")[1:]:
            node = node.setdefault(word, {})
        node[None] = phrase
    return tree
