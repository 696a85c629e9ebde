"""Which format a file has, from how it begins."""

import json
import re
from typing import Any

from peerwell.sources.social.bluesky import BLUESKY
from peerwell.sources.social.convokit import CONVOKIT
from peerwell.sources.social.line_format import LineFormat
from peerwell.sources.social.mastodon import MASTODON
from peerwell.sources.social.reddit import REDDIT
from peerwell.sources.social.twitter_v1 import TWITTER_V1
from peerwell.sources.social.twitter_v2 import TWITTER_V2

LINE_FORMATS = {
    each.name: each for each in (REDDIT, TWITTER_V1, TWITTER_V2, BLUESKY, MASTODON, CONVOKIT)
}

_LINES_TRIED = 200
_WHOLE_FILE = re.compile(r"\s*(?:\[\s*\{|\{[ \t\r]*\n\s*\")")
_FIRST_OBJECT = re.compile(r"\s*\[?\s*")
# A page of tweets can be longer than all the bytes at hand, but its first tweet is not.
_PAGE = re.compile(r'\s*+\[?\s*+\{\s*"(data|statuses)"\s*:\s*\[\s*')


def sniff(first_bytes: bytes) -> LineFormat | None:
    """The format of a file with one value a line, even if its first lines are broken."""
    start = _text(first_bytes)
    if _WHOLE_FILE.match(start):
        return None
    lines = start.split("\n", _LINES_TRIED)[:_LINES_TRIED]
    return next(filter(None, map(_format_of, lines)), None)


def sniff_whole(first_bytes: bytes) -> LineFormat | None:
    """The format of the values in a JSON list, or of values that run over several lines."""
    start = _text(first_bytes)
    return _format_of(start) if _WHOLE_FILE.match(start) else None


def _text(first_bytes: bytes) -> str:
    return first_bytes.decode("utf-8-sig", "replace")


def _format_of(text: str) -> LineFormat | None:
    if page := _PAGE.match(text):
        first = _object_at(text, page.end())
        value = {"data": first} if page[1] == "data" else first
    else:
        opening = _FIRST_OBJECT.match(text)
        value = _object_at(text, opening.end() if opening else 0)
    return next((each for each in LINE_FORMATS.values() if each.recognises(value)), None)


def _object_at(text: str, position: int) -> dict[str, Any]:
    try:
        value, _ = json.JSONDecoder().raw_decode(text, position)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
