"""Quotations that name nobody. Members set off their own words so too, by habit or by mistake,
so one counts as somebody else's only where the member goes on to answer it."""

import re

# A line that starts "> 200" or ">.<" is a reading or a face, not a quote.
_QUOTED_LINES = re.compile(r"(?:^ {0,3}>[> ]*+(?:(?:[^\W\d]|[\"'“‘*@\[(]).*)?$\n?)++", re.MULTILINE)
_UNQUOTED_LINE = re.compile(r"^(?! {0,3}>).+", re.MULTILINE)
_YOU = re.compile(r"(?<!thank )\byour?\b(?! all| guys)", re.IGNORECASE)
_EMOJI_NAME = re.compile(r":[\w+-]{1,60}:")
_LETTERS = re.compile(r"[^\W\d_]{2}")
# As mail programs put it: "On Monday, Ann wrote:".
_NAMES_WRITER = re.compile(r"^(?:On .{6,200}|\S+(?: \S+)?)(?<!\bI) wrote:\s*\Z", re.MULTILINE)
_LONGEST_NAMING = 220


def has_words(text: str) -> bool:
    return bool(_LETTERS.search(_EMOJI_NAME.sub("", text)))


def as_quoted_lines(text: str) -> str:
    return "".join(f"\n> {line.strip()}" for line in text.split("\n") if line.strip()) + "\n"


def without_answered_lines(text: str, opens: bool) -> str:
    """Drops the lines that start with ">" where they are answered, or their writer is named."""
    own = [line.start() for line in _UNQUOTED_LINE.finditer(text) if has_words(line[0])]

    last_you = max((word.start() for word in _YOU.finditer(text)), default=-1)

    def kept(lines: re.Match[str]) -> str:
        start, end = lines.span()
        if _NAMES_WRITER.search(text, max(0, start - _LONGEST_NAMING), start):
            return ""
        if opens:
            return lines[0]
        # With no space, as in ">be me", it is also a way of telling one's own story.
        if lines[0].lstrip()[1:2].isalpha():
            return "" if text.startswith("\n", end) and last_you >= end else lines[0]
        return "" if own and own[-1] >= end else lines[0]

    return _QUOTED_LINES.sub(kept, text)
