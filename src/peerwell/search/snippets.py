"""Picks the sentences of a text that best show why it matched."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from peerwell.text.excerpts import LENGTH, Span, excerpt
from peerwell.text.words import Term, find_terms

_STRETCH = 2 * LENGTH // 3  # in which matches count as meeting


class Snippet(NamedTuple):
    text: str
    marks: tuple[Span, ...]


def make_snippet(text: str, wanted: Collection[str], passage: Span | None = None) -> Snippet:
    """Where the most different query terms meet: in the passage, unless all are elsewhere."""
    start, end = passage or (0, len(text))
    matches = find_terms(text[start:end], wanted)
    if passage and not matches and (matches := find_terms(text, wanted)):
        start = 0
    shown = excerpt(text, start + _richest_start(matches) if len(text) > LENGTH else 0)
    is_same = not passage and shown == text  # as for most short posts
    return Snippet(shown, _merged(matches if is_same else find_terms(shown, wanted)))


def _merged(matches: list[Term]) -> tuple[Span, ...]:
    """The parts of "X-ray" lie inside the whole."""
    marks: list[Span] = []
    for start, end, _ in matches:
        if marks and start < marks[-1][1]:
            start, earlier_end = marks.pop()
            end = max(end, earlier_end)
        marks.append((start, end))
    return tuple(marks)


def _richest_start(matches: list[Term]) -> int:
    """Of stretches that overlap and are as rich, the last starts nearest to what they share."""
    best_start = best_count = last = best_last = 0
    inside: Counter[str] = Counter()
    for match in matches:
        while last < len(matches) and matches[last].start < match.start + _STRETCH:
            inside[matches[last].term] += 1
            last += 1
        count = len(+inside)
        if count > best_count or (count == best_count > 1 and last == best_last):
            best_start, best_count, best_last = match.start, count, last
        inside[match.term] -= 1
    return best_start
