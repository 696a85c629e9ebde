"""Cuts a post down to the words round a condition, and marks the words that name it."""

import re
from collections.abc import Sequence

from peerwell.concepts.phrases import fold
from peerwell.mentions.lexicon import Lexicon

TERM = "<term>"
LINK = "<link>"
HANDLE = "<user>"

Passage = list[str]  # tokens; one that names the condition is TERM followed by its words

_TOKEN = re.compile(r"https?://\S+|@\w+|\w+(?:'\w+)?|[^\w\s#*]|\n")
_TERM_TAIL = re.compile(r"(?:['’]s)?(?: disease\b)?", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?]\s)|(?<=\n)")
_LONGEST = 80  # tokens
_REACH = 30  # tokens kept on each side of a term in a longer post


def term_spans(text: str, issue: str | None, lexicon: Lexicon) -> list[tuple[int, int]]:
    """Where the text names the issue, or any issue. One that is not listed is sought by name."""
    spans = [(m.start, m.end) for m in lexicon.find(text) if issue in (None, m.issue)]
    if spans or not issue:
        return spans
    name = re.escape(issue.replace("_", " "))
    return [m.span() for m in re.finditer(rf"(?<!\w){name}(?!\w)", text, re.IGNORECASE)]


def without_other_issues(text: str, issue: str, lexicon: Lexicon) -> str:
    """Drops the sentences that name only other issues, which would lend this one their sense."""
    if all(match.issue == issue for match in lexicon.find(text)):
        return text
    return "".join(
        sentence
        for sentence in _SENTENCE_END.split(text)
        if not lexicon.find(sentence) or term_spans(sentence, issue, lexicon)
    )


def marked_tokens(text: str, spans: Sequence[tuple[int, int]]) -> Passage:
    tokens: Passage = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            tokens += [*_tokens(text[done:start]), TERM + fold(text[start:end])]
            tail = _TERM_TAIL.match(text, end)
            done = tail.end() if tail else end
    return tokens + _tokens(text[done:])


def masked(passage: Passage) -> Passage:
    return [TERM if token.startswith(TERM) else token for token in passage]


def spoken(passage: Passage) -> tuple[str, list[tuple[int, int]]]:
    """The passage as text, and where its terms are."""
    text, spans = "", []
    for token in passage:
        word = "" if token in (LINK, HANDLE) else token.removeprefix(TERM)
        if token.startswith(TERM):
            spans.append((len(text), len(text) + len(word)))
        text += word + " "
    return text, spans


def _tokens(text: str) -> Passage:
    tokens: Passage = []
    for found in _TOKEN.findall(text.lower().replace("’", "'").replace("&amp;", "&")):
        if found.startswith(("http://", "https://")):
            token = LINK
        elif found[0] == "@":
            token = HANDLE
        else:
            token = "." if found == "\n" else found[:40]
        if not (tokens and token == tokens[-1] and not token.isalnum()):
            tokens.append(token)
    return tokens


def passages(tokens: Passage) -> list[Passage]:
    """A short text whole; of a long one, the surroundings of each term, or else every part."""
    if len(tokens) <= _LONGEST:
        return [tokens]
    centres: list[int] = []
    for place, token in enumerate(tokens):
        if token.startswith(TERM) and (not centres or place - centres[-1] > _REACH // 2):
            centres.append(place)
    centres = centres or list(range(_REACH, len(tokens), _REACH))
    return [tokens[max(0, centre - _REACH) : centre + _REACH] for centre in centres]
