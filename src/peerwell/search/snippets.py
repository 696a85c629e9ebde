"""Picks the part of a text that best shows why it matched."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from peerwell.text.words import term_of, word_spans

_LENGTH = 240
_LEAD = 50  # characters before the first match


class Snippet(NamedTuple):
    text: str
    marks: tuple[tuple[int, int], ...]


class _Match(NamedTuple):
    start: int
    end: int
    term: str


def make_snippet(
    text: str, wanted: Collection[str], more_before: bool = False, more_after: bool = False
) -> Snippet:
    """The stretch with the most different query terms, cut between words."""
    text = " ".join(text.split())
    matches = [
        _Match(*word.span(), term)
        for word in word_spans(text)
        if (term := term_of(word[0])) in wanted
    ]
    start, end = _bounds(text, _richest_start(matches))
    opening = "… " if start or more_before else ""
    shift = len(opening) - start
    return Snippet(
        opening + text[start:end] + (" …" if end < len(text) or more_after else ""),
        tuple((a + shift, b + shift) for a, b, _ in matches if start <= a and b <= end),
    )


def _richest_start(matches: list[_Match]) -> int:
    best_start = best_count = last = 0
    inside: Counter[str] = Counter()
    for match in matches:
        while last < len(matches) and matches[last].start < match.start + _LENGTH - 2 * _LEAD:
            inside[matches[last].term] += 1
            last += 1
        if (count := len(+inside)) > best_count:
            best_start, best_count = match.start, count
        inside[match.term] -= 1
    return best_start


def _bounds(text: str, first_match: int) -> tuple[int, int]:
    start = max(0, min(first_match - _LEAD, len(text) - _LENGTH))
    if start:
        start = text.find(" ", start, first_match) + 1 or start
    end = start + _LENGTH
    if end < len(text):
        space = text.rfind(" ", end - _LEAD, end)
        end = space if space > 0 else end
    return start, end
