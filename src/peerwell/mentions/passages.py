"""Cuts a post down to the words round an issue, and marks the words that name it."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

from peerwell.mentions.lexicon import Lexicon, Match

Spans = Sequence[tuple[int, int]]

_LONGEST = 400  # characters of a post that is read whole
_BEFORE, _AFTER = 180, 120  # characters kept round a term in a longer one
_NOISE = re.compile(r"https?://\S+|@\w*|[#*]")
_BREAK = re.compile(r"(?<=\w)[ \t\r]*\n")


class Passage(NamedTuple):
    text: str
    spans: Spans = ()  # of the terms that are being judged, from left to right
    drug: bool = False


def term_spans(
    text: str, issue: str | None, lexicon: Lexicon, found: Sequence[Match] | None = None
) -> list[tuple[int, int]]:
    """Where the text names the issue, or any issue. One that is not listed is sought by name."""
    found = lexicon.find(text) if found is None else found
    spans = [(m.start, m.end) for m in found if issue in (None, m.issue)]
    if spans or not issue or issue in lexicon.issues:
        return spans
    name = re.escape(issue.replace("_", " "))
    return [m.span() for m in re.finditer(rf"(?<!\w){name}(?!\w)", text, re.IGNORECASE)]


def passages(text: str, spans: Spans, drug: bool = False) -> list[Passage]:
    """A short text whole; of a long one, the surroundings of each term, or else every part."""
    if len(text) <= _LONGEST:
        return [Passage(text, spans, drug)]
    if not spans:
        middles = range(_BEFORE, len(text), _BEFORE)
        return [Passage(text[slice(*_window(text, at, at))]) for at in middles]
    groups: list[list[tuple[int, int]]] = []
    for span in spans:
        if groups and span[0] - groups[-1][0][0] < _AFTER // 2:
            groups[-1].append(span)
        else:
            groups.append([span])
    parts = []
    for group in groups:
        start, end = _window(text, group[0][0], group[-1][1])
        parts.append(Passage(text[start:end], [(a - start, b - start) for a, b in group], drug))
    return parts


def _window(text: str, first: int, last: int) -> tuple[int, int]:
    """Whole words, where there are spaces to cut at."""
    start, end = max(0, first - _BEFORE), last + _AFTER
    if start:
        start = max(start, text.find(" ", start, first) + 1)
    if end < len(text) and (space := text.rfind(" ", last, end)) >= 0:
        end = space
    return start, end


def spoken(passage: Passage) -> tuple[str, Spans]:
    """The passage as an encoder reads it, with signs round each term, and where the terms are."""
    text, spans, done = "", [], 0
    sign = "@" if passage.drug else "*"
    for start, end in passage.spans:
        text = f"{text} {_tidy(passage.text[done:start])} {sign}".lstrip()
        term = _tidy(passage.text[start:end])
        spans.append((len(text) + 1, len(text) + 1 + len(term)))
        text, done = f"{text} {term} {sign}", end
    return f"{text} {_tidy(passage.text[done:])}".strip(), spans


def _tidy(text: str) -> str:
    plain = _BREAK.sub(". ", html.unescape(text).replace("’", "'"))
    return " ".join(_NOISE.sub(" ", plain).split())
