"""What a labeller is shown."""

import re
from typing import NamedTuple

from peerwell.labelling.queries import Item
from peerwell.labelling.schemes import Scheme
from peerwell.mentions.lexicon import Lexicon


class Turn(NamedTuple):
    """All that a labeller is told: nothing of other answers, or of what a model thinks."""

    scheme: Scheme
    item: str | None  # None when nothing is left for them
    issue: str
    pieces: list[tuple[str, bool]]  # of the text, each with whether it names the issue
    answered: int
    skipped: int
    latest: str | None  # the item that undo would take back


class OwnAnswer(NamedTuple):
    item: str
    text: str
    issue: str
    option: str


def marked_pieces(item: Item) -> list[tuple[str, bool]]:
    matches = Lexicon.shipped().find(item.text) if item.issue else []
    spans = [(m.start, m.end) for m in matches if m.issue.casefold() == item.issue.casefold()]
    if item.issue and not spans:  # an issue of the user's own
        named = re.finditer(rf"(?<!\w){re.escape(item.issue)}(?!\w)", item.text, re.IGNORECASE)
        spans = [match.span() for match in named]
    pieces, position = [], 0
    for start, end in spans:
        pieces += [(item.text[position:start], False), (item.text[start:end], True)]
        position = end
    return [*pieces, (item.text[position:], False)]
