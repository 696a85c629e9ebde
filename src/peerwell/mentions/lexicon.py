"""The health issues that a scan counts: broad groups of the vocabulary's wordings, or a user's."""

import hashlib
import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path

import msgspec

from peerwell.concepts.phrases import Matcher, fold
from peerwell.concepts.tables import LEXICON
from peerwell.errors import InputError

SHIPPED = LEXICON

_WORD = re.compile(r"(\w+)")
_GAP = r"[\s\-\u2010-\u2013]+"


@dataclass(frozen=True, slots=True)
class Match:
    """`text[start:end]` names an issue. `term` is the lexicon's spelling of those words."""

    issue: str
    term: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Term:
    issue: str  # empty: a phrase that only looks like a health issue
    text: str
    exact_case: bool = False


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    terms: list[str] = []
    exact: list[str] = []
    unless: list[str] = []


class Lexicon:
    """Terms match whole words, in any case, with any spaces or hyphens between them."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self.terms = tuple(terms)
        self.issues = tuple(dict.fromkeys(term.issue for term in self.terms if term.issue))

    @staticmethod
    @cache
    def shipped() -> "Lexicon":
        return Lexicon.load(SHIPPED)

    @staticmethod
    def load(path: str | Path) -> "Lexicon":
        try:
            tables = tomllib.loads(Path(path).read_text("utf-8-sig"))
            return Lexicon(_terms(msgspec.convert(tables, dict[str, _Entry])))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except (ValueError, msgspec.ValidationError) as error:
            raise InputError(
                f"{path} is not a lexicon: {error}. `peerwell mentions lexicon --toml` prints "
                "one to start from."
            ) from None

    @cached_property
    def fingerprint(self) -> str:
        listed = json.dumps(sorted(map(astuple, self.terms)))
        return hashlib.sha256(listed.encode()).hexdigest()[:16]

    def __reduce__(self) -> tuple[object, ...]:
        """A worker is sent the lexicon with every shard, and should compile it once."""
        return _received, (self.terms,)

    def find(self, text: str) -> list[Match]:
        """Matches from left to right. They never overlap: the longest at a word wins."""
        parts = _WORD.split(folded := fold(text))  # gap, word, gap, ...
        if not (candidates := list(self._matcher.candidates(parts[1::2]))):
            return []
        offsets, found, reached = list(accumulate(map(len, parts))), [], 0
        for first, _, _, spellings in candidates:
            if (start := offsets[2 * first]) < reached:
                continue
            for term, pattern in spellings:
                if hit := pattern.match(text if term.exact_case else folded, start):
                    reached = hit.end()
                    if term.issue:
                        found.append(Match(term.issue, term.text, start, reached))
                    break
        return found

    @cached_property
    def _matcher(self) -> Matcher[list[tuple[Term, re.Pattern[str]]]]:
        """Finds a term's words. Its pattern then checks their case and what stands between."""
        index = defaultdict(list)
        for term in sorted(self.terms, key=lambda term: -len(term.text)):
            folded = fold(term.text)
            parts = re.split(_GAP, term.text if term.exact_case else folded)
            pattern = re.compile(_GAP.join(map(re.escape, parts)) + r"(?!\w)")
            index[" ".join(_WORD.findall(folded))].append((term, pattern))
        return Matcher(dict(index))


@cache
def _received(terms: tuple[Term, ...]) -> Lexicon:
    return Lexicon(terms)


def _terms(entries: dict[str, _Entry]) -> list[Term]:
    terms = []
    for issue, entry in entries.items():
        if not (issue and (entry.terms or entry.exact)):
            raise ValueError(f"the issue {issue!r} needs a name and some terms")
        terms += [Term(issue, text.strip()) for text in entry.terms]
        terms += [Term(issue, text.strip(), exact_case=True) for text in entry.exact]
        terms += [Term("", text.strip()) for text in entry.unless]
    if not terms:
        raise ValueError("it has no issues")
    owners: dict[str, str] = {}
    for term in terms:
        if not _WORD.match(fold(term.text)):
            raise ValueError(f"the term {term.text!r} must start with a letter or digit")
        if owners.setdefault(re.sub(_GAP, " ", fold(term.text)), term.issue) != term.issue:
            raise ValueError(f"the term {term.text!r} is listed in two places")
    return terms
