"""Finds what one member's post can hold of another: their name, a title, a quotation.

A trace is a kind and a key, so that it can be looked for by a hash when the words are gone.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

BLANK = "[erased]"
NAME, SLUG, PASSAGE = "name", "slug", "passage"
LONGEST_TITLE = 300

_MENTION = re.compile(r"(?<!\w)(?:@|u/|users?/|members/)")
_NAME_PARTS = re.compile(r"\w[\w\\-]*|[.@ ](?=\w)")
_MOST_NAME_PARTS = 9  # as in @name@social.example.org, or a name of a few words
_LINK = re.compile(r"(?:https?://|www\.|(?<![\w.-])[\w.-]*+/(?=\S*/))\S+")
_SEGMENT = re.compile(r"[^/?#&=]+")
_TOKEN = re.compile(r"[^\W_]+")
_QUOTE_MARK = re.compile(r"(?:\s*>)+\s*|\[quote[^\]\n]{0,500}\]\s*|\s*[\"“]", re.IGNORECASE)
_LINE = re.compile(r"[^\n]+")


class Trace(NamedTuple):
    start: int
    end: int
    kind: str
    key: str


def name_key(name: str) -> str:
    return name.replace("\\", "").casefold()


def slug_keys(title: str, url: str, thread: str) -> set[str]:
    """How a link to a thread can spell its title: with the thread's id, or in Discourse's way."""
    letters, path = _letters(title), urlsplit(url).path if "[" not in url else ""
    segments = _SEGMENT.findall(path)
    slugs = {letters, *(it for it in map(_letters, segments) if len(it) > 3 and it in letters)}
    ids = {thread.casefold(), *_ids(path)[:1]}
    if "t" in segments[:-2]:  # the title may have changed since the link was made
        slugs.add(_letters(segments[segments.index("t") + 1]))
    keys = {f"{slug}:{id_}" for slug in slugs - {"", "topic"} for id_ in ids}
    return keys | ({f"{letters}:t"} if " " in title.strip() and letters else set())


def marked_traces(text: str) -> Iterator[Trace]:
    """Each way in which a mention or a link could be read."""
    for mention in _MENTION.finditer(text):
        end = mention.end()
        for _ in range(_MOST_NAME_PARTS):
            if not (part := _NAME_PARTS.match(text, end)):
                break
            end = part.end()
            if part[0] not in ".@ " and not re.match(r"\.[^\W\d]", text[end : end + 2]):
                yield Trace(mention.start(), end, NAME, name_key(text[mention.end() : end]))
    for link in _LINK.finditer(text):
        ids = _ids(link[0])[:10]
        for segment in _SEGMENT.finditer(text, *link.span()):
            start, end = segment.start(), segment.start() + len(segment[0].rstrip(".,;:!)]"))
            if len(letters := _letters(segment[0])) > 3:
                for id_ in ids + ["t"] * text.endswith("/t/", 0, start):
                    yield Trace(start, end, SLUG, f"{letters}:{id_}")


def lines(text: str) -> Iterator[tuple[int, int, bool]]:
    """Where each line's words start and end, and whether it is set off as a quotation."""
    for line in _LINE.finditer(text):
        mark = _QUOTE_MARK.match(text, *line.span())
        start = mark.end() if mark else line.start()
        yield start, start + len(text[start : line.end()].rstrip(' "”')), bool(mark)


def passages(text: str) -> Iterator[tuple[int, int]]:
    """Every line, and every run of words that is short enough to be a title."""
    yield from ((start, end) for start, end, _ in lines(text))
    words = [word.span() for word in _TOKEN.finditer(text)]
    for first, (start, _) in enumerate(words):
        for _, end in words[first + 1 : first + LONGEST_TITLE // 2]:
            if end - start > LONGEST_TITLE:
                break
            yield start, end


def bare(title: str) -> str:
    """From its first word to its last."""
    words = list(_TOKEN.finditer(title))
    return title[words[0].start() : words[-1].end()] if words else ""


def blanked(text: str, traces: Iterable[Trace]) -> str:
    """Discourse finds a topic whatever its slug, so such a link goes on working."""
    kept, position = [], 0
    for trace in sorted(traces, key=lambda it: (it.start, -it.end)):
        if trace.start >= position:
            kept += [text[position : trace.start], "topic" if trace.kind == SLUG else BLANK]
            position = trace.end
    return "".join(kept) + text[position:]


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, unquote(text).casefold()))


def _ids(link: str) -> list[str]:
    """Tokens with a digit, other than those among the words of a slug."""
    ends = (_TOKEN.findall(segment) for segment in _SEGMENT.findall(unquote(link).casefold()))
    tokens = (token for found in ends for token in dict.fromkeys(found[-1:] + found[:1]))
    return [token for token in tokens if any(map(str.isdigit, token))]
