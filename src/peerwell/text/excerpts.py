"""Shortens a text for show without changing what it says.

An excerpt is whole sentences, with the words that lead into the list that they stand in. Where
it is unclear that a sentence has ended, it has not, so a doubt makes the excerpt longer.
"""

import re
from bisect import bisect_right
from itertools import pairwise

Span = tuple[int, int]

LENGTH = 240
_WHOLE = 4  # a sentence of up to so many times the length is never cut
_REACH = 8  # how far, in lengths, a word such as "never" is taken to carry

_BULLET = r"(?:[-–*+o] |[•·▪◦●○■□✓✔✗✘❌\uf0a7\uf0b7]|\(?(?:\d{1,2}|[a-z])[.)] )"
_ITEM = re.compile(_BULLET)
_END = re.compile(
    rf"""(?<![.!?])[.!?]++["'”’)\]]*+\s++|[。！？।؟]++[」』”]?\s*+"""
    rf"|:\s++(?={_BULLET})|:[^\S\n]*+\n\s*+|\n\s*+(?={_BULLET})"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:[^\W\d]|dr|drs|mrs?|ms|prof|st|vs|cf|eg|ie|etc|al|approx|appt|ca|esp|excl?|incl?|figs?"
    r"|max|min|mins|hrs?|wks?|mos?|yrs?|mg|mcg|ml|oz|lbs?|tabs?|caps?|tb?sp|vit|dept|ref|vol|resp"
    r"|inj|susp|hosp|jr|sr|jan|feb|apr|aug|sept?|oct|nov|dec)(?<!['’].)"
    r"|(?:^|[:.;] |\n)\d{1,2}|\.)\.\Z",
    re.IGNORECASE,
)
# Words that undo or limit what stands near them.
_QUALIFIER = re.compile(
    r"\b(?:no|not|never|nor|neither|none|nobody|cannot|\w+n['’]ts?|donts?|cant|avoid\w*|without"
    r"|unless|except|only|if|until|instead|myths?|false|wrong|mistakes?|unsafe|danger\w*"
    r"|warnings?|contraindicat\w+|forbidden|harmful)\b",
    re.IGNORECASE,
)
_TURNS_BACK = re.compile(
    r"(?:but|however|unless|except|only|not|no|never|wrong|false|fact|(?:please )?do(?:n['’]t| not)"
    r"|(?:that|this|it)(?: is|['’]s| was) (?:not|wrong|false|untrue|a myth|dangerous))\b",
    re.IGNORECASE,
)
_WRAPPED = re.compile(rf"(?<=[.!?:;,])\n|\n(?={_BULLET})")
_BEFORE_SMALL_LETTER = re.compile(r"\n(?=[a-zß-ÿ])")
_BROKEN_WORD = re.compile(r"(?<=[a-z])-\n(?=[a-z]{2})")
_LONGEST_HEADING = 80


def opening(text: str, length: int = LENGTH) -> str:
    """The first sentences of a text, to about `length` characters."""
    return excerpt(text, 0, length)


def headline(text: str) -> str:
    """A title for a post that has none."""
    return opening(text, _LONGEST_HEADING).replace("\n", " / ")


def around(text: str, words: str) -> str:
    """The sentences that hold a run of a text's words, which may begin in its title."""
    run = [re.escape(word) for word in words.split()]
    if whole := re.search(r"\s+".join(run), text):
        return excerpt(text, whole.start(), until=whole.end())
    end = re.search(r"\s+".join(run[-3:]), text)
    return excerpt(text, 0, until=end.end() if end and end.start() < len(words) else 0)


def as_written(text: str, words: str) -> str:
    """A run of a text's words with its line breaks put back, as between a title and the rest."""
    found = re.search(r"\s+".join(map(re.escape, words.split())), text)
    lines = (" ".join(line.split()) for line in (found[0] if found else words).splitlines())
    return "\n".join(filter(None, lines))


def excerpt(text: str, at: int, length: int = LENGTH, until: int = 0) -> str:
    """The sentences from one position to another, or about so long. "…" stands for the rest."""
    if len(text) <= length:
        return _flowed(text)
    # Whatever lies further off can have no bearing, and need not be read.
    offset = max(0, at - 4 * _REACH * length)
    near = text[offset : max(at, until) + 2 * _REACH * length]
    spans = _spans(near, at - offset, max(at, until - 1) - offset, length)
    before = "… " if text[: offset + spans[0][0]].strip() else ""
    after = " …" if text[offset + spans[-1][1] :].strip() else ""
    return before + " … ".join(_flowed(near[start:end]) for start, end in spans) + after


def sentence_starts(text: str) -> list[int]:
    """A line break alone ends no sentence, since leaflets and mail are wrapped."""
    ends = (end.end() for end in _END.finditer(text) if _is_end(text, end))
    return [0, *(end for end in ends if end < len(text))]


def _is_end(text: str, end: re.Match[str]) -> bool:
    if end[0][0] not in ".!?" or ("\n" in end[0] and _ITEM.match(text, end.end())):
        return True
    if text[end.end() : end.end() + 1].islower() or end[0].startswith(".."):
        return False
    word = text[max(0, end.start() - 12) : end.start() + 1]
    is_numbered = word.lower().endswith("no.") and text[end.end() : end.end() + 1].isdigit()
    in_brackets = text.rfind("(", max(0, end.start() - 200), end.end()) > text.rfind(
        ")", max(0, end.start() - 200), end.end()
    )
    return not (is_numbered or in_brackets or _ABBREVIATION.search(word))


def _spans(text: str, at: int, until: int, length: int) -> list[Span]:
    bounds = [*sentence_starts(text), len(text)]
    sentences = [text[start:end] for start, end in pairwise(bounds)]
    first, last = (min(bisect_right(bounds, place), len(sentences)) - 1 for place in (at, until))
    start, end = bounds[first], bounds[max(last, _last(sentences, first, length)) + 1]
    if len(sentences[first]) > _WHOLE * length:
        start, _ = _part(text, (start, bounds[first + 1]), at, length)
    if len(sentences[last]) > _WHOLE * length:
        _, end = _part(text, (bounds[last], bounds[last + 1]), until, length)
    lead = _lead(sentences, first, length)
    if lead == first:
        return [(start, end)]
    items = sentences[lead + 1 : first + 1]
    # Items are passed over only where bullets prove that the list has not ended.
    if start - bounds[lead] > length and all(_ITEM.match(i) and not _is_lead(i) for i in items):
        return [(bounds[lead], bounds[lead + 1]), (start, end)]
    return [(bounds[lead], end)]


def _last(sentences: list[str], first: int, length: int) -> int:
    """Goes on while there is room, and then for an answer or a "But"."""
    last, size = first, len(sentences[first])
    for following in sentences[first + 1 :]:
        is_open = sentences[last].rstrip().endswith((":", "?")) and last == first
        is_needed = is_open or size < length / 3 or _TURNS_BACK.match(following)
        size += len(following)
        if size > (_WHOLE * length if is_needed else length):
            break
        last += 1
    return last


def _lead(sentences: list[str], first: int, length: int) -> int:
    """The earlier sentence, such as "Do not:", under which one may stand. Else that one itself."""
    lead, distance, prose = first, 0, 0
    for number in range(first - 1, -1, -1):
        sentence, below = sentences[number], sentences[number + 1]
        is_listed = bool(_ITEM.match(below))
        if _is_lead(sentence) or (is_listed and _opens_list(sentence)):
            if distance <= length or not prose or _QUALIFIER.search(sentence):
                lead = number
            is_nested = _ITEM.match(sentence) or sentence[:1].islower()
            if not is_nested and not (number and _is_lead(sentences[number - 1])):
                break
        elif not _ITEM.match(sentence):
            distance += len(sentence)
            prose += 0 if sentence.rstrip(" ").endswith("\n") else len(sentence)
        if distance > _REACH * length or prose > 2 * length:
            break
    return lead


def _is_lead(sentence: str) -> bool:
    """It ends in a colon, or holds a heading or a label such as "Things to avoid" or "Myth:"."""
    if sentence.rstrip().endswith((":", "：")):
        return True
    if _ITEM.match(sentence):
        return False
    *headings, _ = re.split(r"\n|: ", sentence.rstrip())
    return any(len(line) <= _LONGEST_HEADING and _QUALIFIER.search(line) for line in headings)


def _opens_list(sentence: str) -> bool:
    return not _ITEM.match(sentence) and (
        bool(_QUALIFIER.search(sentence)) or not sentence.rstrip().endswith(".")
    )


def _part(text: str, sentence: Span, at: int, length: int) -> Span:
    """Of text that runs on and on, a stretch that leaves out no qualifying word within reach."""
    first, last = sentence
    start, end = at - length // 4, at + 2 * length // 3
    reach = _REACH * length
    for word in _QUALIFIER.finditer(text, max(first, at - reach), min(last, at + reach)):
        start, end = min(start, word.start() - length // 4), max(end, word.end() + length // 4)
    return (
        first if start <= first else _gap(text, start, max(first, start - length)),
        last if end >= last else _gap(text, end, min(last, end + length)),
    )


def _gap(text: str, place: int, limit: int) -> int:
    """The best place to cut on the way to a limit: between lines, items, clauses or words."""
    for gap in ("\n", " - ", "; ", " "):
        found = text.find(gap, place, limit) if place < limit else text.rfind(gap, limit, place)
        if found >= 0:
            return found + 1
    return place


def _flowed(text: str) -> str:
    """A line break stays only where nothing else parts two items."""
    text = "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
    running, colon, listed = _BROKEN_WORD.sub("-", text).partition(":\n")
    return _WRAPPED.sub(" ", _BEFORE_SMALL_LETTER.sub(" ", running) + colon + listed)
