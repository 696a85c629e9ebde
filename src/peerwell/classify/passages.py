"""Cuts a post into passages of whole sentences, which are judged one by one."""

import re
from operator import add

WORDS = 60
_SLACK = 15  # a post that is only this much longer is better read whole
_OVERLAP = 20
# Unlike an excerpt, a passage may end at any doubt: members often write with no capitals.
_END = re.compile(r"([.!?])\s")


def sentences(text: str) -> list[str]:
    """One that runs on and on is cut into runs that a passage can overlap."""
    found, parts = [], _END.split(text)
    lines = "\n".join(map(add, parts[::2], [*parts[1::2], ""])).split("\n")
    for sentence in filter(None, map(str.strip, lines)):
        if len(sentence) > 2 * WORDS and len(words := sentence.split()) > WORDS:
            found += [" ".join(words[i : i + _OVERLAP]) for i in range(0, len(words), _OVERLAP)]
        else:
            found.append(sentence)
    return found


def passages(text: str) -> list[str]:
    """At least one. Each repeats a short last sentence, and the last is filled up backwards."""
    if len(text.split(maxsplit=WORDS + _SLACK)) <= WORDS + _SLACK:
        return [text]
    parts = sentences(text)
    sizes = [part.count(" ") + 1 for part in parts]
    found, start, end = [], 0, 0
    while end < len(parts):
        end += 1
        size = sum(sizes[start:end])
        while end < len(parts) and size + sizes[end] <= WORDS:
            size, end = size + sizes[end], end + 1
        while end == len(parts) and start and size + sizes[start - 1] <= WORDS:
            size, start = size + sizes[start - 1], start - 1
        found.append(" ".join(parts[start:end]))
        start = end - (sizes[end - 1] <= _OVERLAP)
    return found
