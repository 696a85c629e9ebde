"""Cuts a text into the parts that are scored one by one."""

import re

from peerwell.records import FORUM
from peerwell.search.texts import Text

_PASSAGE_WORDS = 160  # with a title, about what the model reads at once
_PASSAGES_PER_POST = 3
_SECTION_WORDS = 500


def passages(text: Text) -> list[str]:
    """What is embedded, each part under the title."""
    parts = even_parts(text.text)[: _PASSAGES_PER_POST if text.collection == FORUM else None]
    return [f"{text.title} {part}".strip() for part in parts]


def sections(text: Text) -> list[str]:
    """What BM25 scores. Taken whole, a long document would lose for its length."""
    return [text.text] if text.collection == FORUM else even_parts(text.text, _SECTION_WORDS)


def passage_span(text: str, number: int) -> tuple[int, int]:
    """Where in a text one of its passages starts and ends."""
    starts = [word.start() for word in re.finditer(r"\S+", text)]
    size = len(even_parts(text)[0].split())
    bounds = [*starts[:: size or 1], len(text), len(text)]
    return (bounds[number], bounds[number + 1]) if number < len(bounds) - 1 else (0, len(text))


def even_parts(text: str, about: int = _PASSAGE_WORDS) -> list[str]:
    words = text.split()
    count = max(1, round(len(words) / about + 0.25))
    size = -(-len(words) // count)
    return [" ".join(words[i * size : (i + 1) * size]) for i in range(count)]
