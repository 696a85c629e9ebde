"""Picks, from raw bytes, the lines of a Reddit dump that are worth parsing.

It errs on one side only: a line is passed whenever escapes or markup could hide a term in it.
Other formats are always parsed, since a line of theirs is not always one post.
"""

import re
from functools import lru_cache

import hyperscan
import numpy as np

from peerwell.mentions.lexicon import Term, fold

# Spaces, hyphens and apostrophes however they are written, or a quoted line, which is dropped.
_GAP = (
    r"(?:[ '`/\-\x80-\xff]|\\[nrtf/]|\\u[0-9a-fA-F]{4}"
    r"|\\[nr] *(?:[>&]|\\u003[eE]|\\u0026)[^\n]*)+"
)
_MAY_HIDE_A_TERM = (
    r"(?:<|\\u003c)[a-z/\\]",  # HTML and BBCode can split a word
    r"\[\\?/",
    r"(?:&|amp;|\\u0026)(?:#|(?:[b-fh-pr-z]|a[^m]|am[^p]|g[^t]|q[^u])[a-z0-9]*;)",
    r"\\u00(?:[014-7]|2[0-13-58-9a-f]|3[0-9abf])",  # needless escapes, and control characters
    r"\\b|\x7f|\\ufeff|\xef\xbb\xbf",  # these are dropped, which joins their neighbours
    r"\\u0130|\xc4\xb0|\\u212a|\xe2\x84\xaa",  # the two letters whose lower case is ASCII
)
_MAY_WITHDRAW_A_POST = (
    r'(?:body|text|title)" *: *"(?: |\\[nrt])*\[ ?(?:deleted|removed)',
    r'was_deleted_later" *: *true',
    r'removed_by_category" *: *"',
    r'subreddit_type" *: *"(?:private|user|gold|employees)',
)


class Prefilter:
    """For one thread at a time."""

    def __init__(self, terms: tuple[Term, ...]) -> None:
        self._database = _compiled(terms)
        self._scratch = hyperscan.Scratch(self._database)

    def sift(self, block: bytes) -> tuple[list[bytes], int]:
        """Of lines that each end in a line feed: those to parse, and how many others there are."""
        hits: list[int] = []
        self._database.scan(
            block, lambda _id, _start, end, _flags, _: hits.append(end - 1), scratch=self._scratch
        )
        data = np.frombuffer(block, np.uint8)
        ends = np.flatnonzero(data == ord("\n"))
        starts = np.append(0, ends + 1)[:-1]
        last = ends - 1 - (data[ends - 1] == ord("\r"))
        wanted = (data[starts] != ord("{")) | (data[last.clip(0)] != ord("}"))  # blank or cut off
        wanted[np.searchsorted(ends, hits)] = True
        spans = zip(starts[wanted].tolist(), ends[wanted].tolist(), strict=True)
        lines = [block[start:end] for start, end in spans]
        return lines, len(ends) - len(lines)


@lru_cache(maxsize=4)
def _compiled(terms: tuple[Term, ...]) -> hyperscan.Database:
    patterns = {_pattern(term) for term in terms if term.issue}
    patterns.update("(?i)" + pattern for pattern in _MAY_HIDE_A_TERM + _MAY_WITHDRAW_A_POST)
    database = hyperscan.Database()
    expressions = [pattern.encode() for pattern in sorted(patterns)]
    database.compile(expressions=expressions, ids=list(range(len(expressions))), flags=0)
    return database


def _pattern(term: Term) -> str:
    """The term as far as it is ASCII words and gaps, and then whatever can come next."""
    text = term.text if term.exact_case else fold(term.text)
    plain = re.split(r"[^A-Za-z0-9'/ -]", text)[0]
    words = re.findall(r"[A-Za-z0-9]+", plain)
    if not words:
        return r"\\u|[\x80-\xff]"
    return ("" if term.exact_case else "(?i)") + _GAP.join(words) + "[^A-Za-z0-9]"
