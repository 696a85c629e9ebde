"""The matcher: which phrases of a table start at which words of a text."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import compress, count

_APOSTROPHES = re.compile("[\u2018\u2019\u02bc\u00b4`]")
# A word, or a mark that parts words. Hyphens and single line breaks are as good as spaces.
TOKEN = re.compile(r"(\w+(?:'\w+)*|[^\w\s\-\u2010-\u2013'\"*\u201c\u201d]|\n\r?\n)")
_MOST_SKIPPED = 3


def fold(text: str) -> str:
    """Lower case with straight apostrophes, as long as the original."""
    # The dotted capital I is the one letter that lower() lengthens.
    return _APOSTROPHES.sub("'", text).replace("\u0130", "i").lower()


def key(wording: str) -> str:
    """A wording as it is looked up: its tokens in lower case, without apostrophes."""
    return " ".join(TOKEN.findall(fold(wording))).replace("'", "")


def openings(phrases: Iterable[str]) -> set[str]:
    """Each phrase's first word, first two words, and so on to the whole."""
    found = set()
    for phrase in phrases:
        while phrase and phrase not in found:
            found.add(phrase)
            phrase = phrase.rpartition(" ")[0]
    return found


def candidates(
    words: Sequence[str], known: set[str], skippable: Container[str] = ()
) -> Iterator[tuple[int, list[tuple[str, int]]]]:
    """For each word that starts one of the `known` openings: those there, and their last words.

    They come shortest first. The work at a word is bounded by the longest phrase.
    """
    total = len(words)
    for first in compress(count(), map(known.__contains__, words)):
        phrase, skipped = words[first], 0
        found = [(phrase, first)]
        for last in range(first + 1, total):
            if (longer := f"{phrase} {words[last]}") in known:
                phrase, skipped = longer, 0
                found.append((phrase, last))
            elif words[last] in skippable and skipped < _MOST_SKIPPED:
                skipped += 1
            else:
                break
        yield first, found
