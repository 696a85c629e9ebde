"""Decides which of the community's help texts come before a search's results."""

import re
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from peerwell.records import Help
from peerwell.safety.harms import quick_judge
from peerwell.safety.own_screens import active_screens
from peerwell.safety.terms import DATA_FOLDER, expand
from peerwell.store.database import Database
from peerwell.store.preferences import load_settings
from peerwell.text.words import per_million, term_of, words

_KINDS = ("crisis", "emergency", "eating_disorder")  # in the order shown
_LONGEST_QUERY = 10_000
_SHORTEST_WITH_A_SLIP, _SHORTEST_WITH_TWO = 5, 8
_SURELY_A_WORD = 0.5  # uses in a million words of English
_APOSTROPHES = re.compile("['‘’ʼ`]")

_LISTED = tomllib.loads((DATA_FOLDER / "help_terms.toml").read_text("utf-8"))
_SKIPPED = frozenset(_LISTED["skipped"].split())
_SPELLINGS = {
    other: word for word, others in _LISTED["spellings"].items() for other in others.split()
}


class _Rules(NamedTuple):
    needs: list[list[list[str]]]  # each rule's parts, and each part's wordings
    harmless: list[str]
    vocabulary: list[str]


def search_help(database: Database, query: str) -> list[Help]:
    """A query counts if it holds a listed term, or if the screen of that kind flags it."""
    query, settings = query[:_LONGEST_QUERY], load_settings(database)
    screens, found = active_screens(database), []
    for kind in _KINDS:
        rules = _rules(kind, settings.emergency_terms if kind == "emergency" else "")
        screen = screens.get(kind)
        if _matches(query, rules) or (
            screen and screen.scores([query], quick_judge())[0] >= screen.threshold
        ):
            found.append(Help(kind, getattr(settings, f"{kind}_help").replace("\r\n", "\n")))
    return found


def _matches(query: str, rules: _Rules) -> bool:
    typed = _words(query)
    for reading in typed, [_mended(word, rules.vocabulary) for word in typed]:
        text = _phrase(reading)
        for harmless in rules.harmless:
            text = text.replace(harmless, " / ")
        if any(all(any(w in text for w in part) for part in rule) for rule in rules.needs):
            return True
    return False


def _mended(word: str, vocabulary: list[str]) -> str:
    """The listed word that this one may be a slip for. A real word is left as it is."""
    if len(word) < _SHORTEST_WITH_A_SLIP or per_million(word) >= _SURELY_A_WORD:
        return word
    slips = 1 if len(word) < _SHORTEST_WITH_TWO else 2
    nearest = process.extractOne(word, vocabulary, scorer=OSA.distance, score_cutoff=slips)
    return nearest[0] if nearest else word


def _words(text: str) -> list[str]:
    return words(_APOSTROPHES.sub("", text).casefold())


def _phrase(typed: Iterable[str]) -> str:
    stems = (term_of(_SPELLINGS.get(word, word)) for word in typed if word not in _SKIPPED)
    return f" {' '.join(stems)} "


def _phrases(wordings: Iterable[str]) -> list[str]:
    return [phrase for each in wordings if (phrase := _phrase(_words(each))).strip()]


def _patterns(kind: str, part: str) -> list[str]:
    return re.split(r"[,\n]", _LISTED[kind][part])


@lru_cache(maxsize=16)
def _rules(kind: str, edits: str) -> _Rules:
    """`edits` are plain phrases separated by |: one that starts with a minus is harmless."""
    own = [entry.strip() for entry in edits.split("|")]
    rules = [[expand(part) for part in rule.split("+")] for rule in _patterns(kind, "terms")]
    rules += [[[part] for part in entry.split("+")] for entry in own if not entry.startswith("-")]
    harmless = [wording for pattern in _patterns(kind, "harmless") for wording in expand(pattern)]
    harmless += [entry for entry in own if entry.startswith("-")]
    used = _words(" ".join(wording for rule in rules for part in rule for wording in part))
    needs = [[_phrases(part) for part in rule] for rule in rules]
    return _Rules(needs, _phrases(harmless), sorted({*used, *_SPELLINGS}))
