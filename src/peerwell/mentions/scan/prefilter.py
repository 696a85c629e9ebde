"""Picks, from raw bytes, the lines of a Reddit dump that are worth parsing.

It errs on one side only: a line is passed whenever escapes or markup could hide a term in it.
Other formats are always parsed, since a line of theirs is not always one post.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

import hyperscan
import numpy as np
from ahocorasick_rs import AhoCorasick

from peerwell.concepts.phrases import fold
from peerwell.mentions.lexicon import Term

_MOST_WORDS = 4  # of a term; each one doubles its spellings
_SHORT = 5  # characters; a term with fewer must end its word
_WORD = re.compile(f"[a-z0-9]{{{_SHORT},}}")
_ESCAPED_SPACES = (r"\\n", r"\\r", r"\\t", r"\\f", r"\\u", r"\xc2", r"\xe1", r"\xe2", r"\xe3")
# For each gap in a term: how it is plainly written, and how any other way of writing it starts.
_GAPS = {
    " ": (
        (" ", "-"),
        (
            "  ",
            " -",
            "- ",
            "--",
            *(first + then for first in ("", " ", "-") for then in _ESCAPED_SPACES),
        ),
    ),
    "'": (("'",), ("`", r"\\u", r"\xc2", r"\xca", r"\xe2")),
    "/": (("/", r"\\/"), ()),
}
_ENTITY = r"(?:#|(?:[b-fh-pr-z]|a[^m]|am[^p]|g[^t]|q[^u])[a-z0-9]*;)"
_MAY_HIDE_A_TERM = (
    r"(?:<|\\u003c)[a-z/\\]",  # HTML and BBCode can split a word
    r"\[\\?/",
    *(ampersand + _ENTITY for ampersand in ("&", "amp;", r"\\u0026")),  # quicker apart
    r"\\u00(?:[014-7]|2[0-13-58-9a-f]|3[0-9abf])",  # needless escapes, and control characters
    r"\\b|\\ufeff|\xef\xbb\xbf",  # these are dropped, which joins their neighbours
    r"\\u0130|\xc4\xb0|\\u212a|\xe2\x84\xaa",  # the two letters whose lower case is ASCII
)
_ALSO_DROPPED = b"\x7f"  # sought apart, since one byte alone slows the search for all the rest
_BLANK_OR_CUT_OFF = (r"^[^{]", r"\n[^{]", r"[^}\r]\n", r"[^}]\r\n")
_REMOVAL_NOTICE = (
    r"(?:post|topic|message|comment|reply) (?:has been |was (?:mass )?)?(?:delet|remov|withdraw)"
)
_NOTICE_STARTS = (
    r'"\[deleted',
    r'"\[removed',
    r'"\[ ',
    '" ',
    *(rf'"\\{c}' for c in (*"nrt", r"\\")),
)
_MAY_WITHDRAW_A_POST = {  # the end of a field's name, and how its value starts
    **dict.fromkeys(("body", "text", "title"), _NOTICE_STARTS),
    '"edited': [quote + digit for quote in ("", '"') for digit in "123456789"],  # a term may go
    "was_deleted_later": ["true"],
    "removed_by_category": ['"'],
    "subreddit_type": ['"private', '"user', '"gold', '"employees'],
}


class Prefilter:
    """For one thread at a time. With no terms, it picks only the lines that may undo a post."""

    def __init__(self, terms: tuple[Term, ...]) -> None:
        self._database = _compiled(terms)
        self._scratch = hyperscan.Scratch(self._database)

    def sift(self, block: bytes, also: Iterable[int] = ()) -> tuple[list[bytes], int]:
        """Of lines that each end in a line feed: those to parse, and how many others there are.

        The lines that hold the offsets `also` are picked too.
        """
        hits = list(also)
        self._database.scan(
            block, lambda _id, _start, end, _flags, _: hits.append(end - 1), scratch=self._scratch
        )
        data = np.frombuffer(block, np.uint8)
        if _ALSO_DROPPED in block:
            hits += np.flatnonzero(data == ord(_ALSO_DROPPED)).tolist()
        lines, end = [], -1
        for hit in sorted(hits):
            if hit > end:
                end = block.find(b"\n", hit)
                lines.append(block[block.rfind(b"\n", 0, hit) + 1 : end])
        return lines, int(np.count_nonzero(data == ord("\n"))) - len(lines)


@lru_cache(maxsize=4)
def _compiled(terms: tuple[Term, ...]) -> hyperscan.Database:
    patterns = {pattern for term in _telling(terms) for pattern in _patterns(term)}
    doubtful = (
        *_BLANK_OR_CUT_OFF,
        _REMOVAL_NOTICE,
        *_fields(),
        *(_MAY_HIDE_A_TERM if terms else ()),
    )
    patterns.update("(?i)" + pattern for pattern in doubtful)
    database = hyperscan.Database()
    expressions = [pattern.encode() for pattern in sorted(patterns)]
    database.compile(expressions=expressions, ids=list(range(len(expressions))), flags=0)
    return database


def _fields() -> Iterator[str]:
    """As fixed strings, since a pattern that allows any spacing is run on every line."""
    for name, starts in _MAY_WITHDRAW_A_POST.items():
        yield from (f'{name}" ', f'{name}":  ')
        yield from (f'{name}":{space}{start}' for space in ("", " ") for start in starts)


def _telling(terms: tuple[Term, ...]) -> list[Term]:
    """Without those that hold another: "diabetes" picks each line that "type 2 diabetes" would."""
    spelt = {term: fold(term.text) for term in terms if term.issue}
    words = {text for term, text in spelt.items() if not term.exact_case and _WORD.fullmatch(text)}
    inner = AhoCorasick(list(words)).find_matches_as_strings
    return [term for term, text in spelt.items() if set(inner(text, overlapping=True)) <= {text}]


def _patterns(term: Term) -> list[str]:
    """The term with plain gaps, and each start of it that runs into an odd one.

    Thousands of fixed strings are searched faster than hundreds of patterns that allow any gap.
    """
    text = term.text if term.exact_case else fold(term.text)
    head = re.split(r"[^A-Za-z0-9' /-]", text)[0]  # as far as its bytes are certain
    words = re.findall(r"[A-Za-z0-9]+", head)[:_MOST_WORDS]
    if not words:
        return [r"\\u|[\x80-\xff]"]
    patterns, starts = [], [("" if term.exact_case else "(?i)") + words[0]]
    for gap, word in zip(re.findall(r"[' /-]+", head), words[1:], strict=False):
        if (kind := gap if gap.strip(" -") else " ") not in _GAPS:
            break
        plain, odd = _GAPS[kind]
        patterns += [start + each for start in starts for each in odd]
        starts = [start + each + word for start in starts for each in plain]
    # A short word is often the start of a longer one.
    return patterns + [start + ("[^A-Za-z0-9]" if len(head) < _SHORT else "") for start in starts]
