"""Decides which of the community's help texts come before a search's results."""

import re
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick
from rapidfuzz import process
from rapidfuzz.distance import OSA

from peerwell.flag_kinds import SHIPPED
from peerwell.records import Help
from peerwell.safety.harms import Judge
from peerwell.safety.own_screens import active_screens
from peerwell.safety.screens import score_all
from peerwell.safety.terms import DATA_FOLDER, expand
from peerwell.store.database import Database
from peerwell.store.preferences import load_settings
from peerwell.text.english import per_million
from peerwell.text.words import term_of, words

_SETTINGS = {name: kind.help_setting for name, kind in SHIPPED.items() if kind.help_setting}
_LONGEST_QUERY = 10_000
_LONGEST_JUDGED = 1000  # characters, so that a pasted page slows no search
_SHORTEST_ACCOUNT = 4  # words. Fewer, as in "fever", name a symptom and do not report it.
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
    wordings: AhoCorasick  # finds those of all the parts at once


def search_help(database: Database, query: str, judge: Judge) -> list[Help]:
    """A query counts if the screen of that kind flags it, or if it holds a listed term.

    The terms catch what no post says: a bare subject such as "overdose", and slips in typing it.
    """
    query, settings = query[:_LONGEST_QUERY], load_settings(database)
    screens = [screen for kind, screen in active_screens(database).items() if kind in _SETTINGS]
    scores = score_all(screens, [query[:_LONGEST_JUDGED]], judge).ravel()
    flagged = {it.kind for it, score in zip(screens, scores, strict=True) if score >= it.threshold}
    if len(query.split()) < _SHORTEST_ACCOUNT:
        flagged.discard("emergency")
    return [
        Help(kind, getattr(settings, setting).replace("\r\n", "\n"))
        for kind, setting in _SETTINGS.items()
        if kind in flagged
        or _matches(query, _rules(kind, settings.emergency_terms if kind == "emergency" else ""))
    ]


def _matches(query: str, rules: _Rules) -> bool:
    typed = tuple(_words(query))
    for reading in {typed, tuple(_mended(word, rules.vocabulary) for word in typed)}:
        text = _phrase(reading)
        for harmless in rules.harmless:
            text = text.replace(harmless, " / ")
        found = set(rules.wordings.find_matches_as_strings(text, overlapping=True))
        if found and any(all(map(found.intersection, rule)) for rule in rules.needs):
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
    wordings = AhoCorasick(sorted({wording for rule in needs for part in rule for wording in part}))
    return _Rules(needs, _phrases(harmless), sorted({*used, *_SPELLINGS}), wordings)
