"""The themes as a fit leaves them, and as they may be shown now."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from peerwell.arrays import SavedModel
from peerwell.store.activity import newest_post_time
from peerwell.store.database import DAY, Database
from peerwell.store.model_files import ModelFile
from peerwell.themes.bursts import FEWEST_MEMBERS, LEAST_GROWTH, growth, history_start
from peerwell.themes.identity import known_themes
from peerwell.themes.naming import FEWEST_USERS, Handles, Name, spoken
from peerwell.themes.threads import Opening, member_names, shown, wordings

FEWEST_THREADS = 30
RECENT_DAYS = 28
SPANS = 13  # of that length, in a theme's history
UNNAMED = "Assorted threads"


@dataclass(frozen=True)
class Found:
    id: int
    keys: list[int]  # of opening posts, the most typical first
    names: list[Name]
    lift: float  # as a burst's, or 0 for a theme that was not rising


@dataclass(frozen=True)
class Saved:
    model: str
    embedded: int
    stamp: int
    themes: list[Found]
    questions: list[list[int]]

    def as_model(self) -> SavedModel:
        return SavedModel(msgspec.to_builtins(self), {})


class Example(NamedTuple):
    thread: str
    title: str


@dataclass(frozen=True)
class Theme:
    id: int
    name: str
    threads: list[str]  # the most typical first
    typical: list[Example]
    members: int
    answered: int  # threads with a reply from someone else
    history: list[int]  # new threads in each four weeks of the last year, oldest first
    rising: bool
    growth: float  # of a rising theme: its recent members over the number to be expected
    renamed: bool
    hidden: bool


def themes_file(database: Database) -> ModelFile[Saved]:
    return ModelFile(database.folder, "themes", lambda it: msgspec.convert(it.manifest, Saved))


def show_themes(database: Database, found: Sequence[Found]) -> list[Theme]:
    """Every title, count and name is made again from the threads that pass the gate."""
    openings = shown(database, (key for theme in found for key in theme.keys))
    known, now = known_themes(database), newest_post_time(database).timestamp()
    since = now - RECENT_DAYS * DAY
    names = read_names(database, [theme.names for theme in found], openings)
    themes = []
    for theme, name in zip(found, names, strict=True):
        own = [openings[key] for key in theme.keys if key in openings]
        members = len({opening.member for opening in own})
        if members < FEWEST_USERS or theme.id not in known:
            continue
        rate, choice = rise(own, since, now, theme.lift), known[theme.id]
        ages = Counter(int((now - opening.at) / (RECENT_DAYS * DAY)) for opening in own)
        themes.append(
            Theme(
                id=theme.id,
                name=choice.name or name,
                threads=[opening.thread for opening in own],
                typical=examples(opening for opening in own if not rate or opening.at >= since),
                members=members,
                answered=sum(opening.answered for opening in own),
                history=[ages[age] for age in reversed(range(SPANS))],
                rising=bool(rate),
                growth=rate,
                renamed=bool(choice.name),
                hidden=choice.hidden,
            )
        )
    return sorted(themes, key=lambda theme: (-theme.growth, -len(theme.threads), theme.id))


def count_rising(database: Database) -> int:
    """By the last fit. It reads no vectors, so it is quick."""
    saved = themes_file(database).load()
    bursts = [theme for theme in saved.themes if theme.lift] if saved else []
    return sum(theme.rising and not theme.hidden for theme in show_themes(database, bursts))


def rise(openings: Sequence[Opening], since: float, until: float, lift: float) -> float:
    """A burst's growth, or 0 if these threads no longer make one."""
    span, start = max(until - since, DAY), history_start(since, until)
    recent = {it.member for it in openings if since <= it.at <= until}
    earlier = {(it.member, (since - it.at) // span) for it in openings if start <= it.at < since}
    rate = growth(len(recent), len(earlier), lift) if lift else 0.0
    return rate if len(recent) >= FEWEST_MEMBERS and rate >= LEAST_GROWTH else 0.0


def examples(openings: Iterable[Opening], count: int = 3) -> list[Example]:
    """The first few that differ in both member and title."""
    picked: list[Opening] = []
    for opening in openings:
        if all(opening.member != it.member and opening.title != it.title for it in picked):
            picked.append(opening)
        if len(picked) == count:
            break
    return [Example(opening.thread, opening.title) for opening in picked]


def read_names(
    database: Database, choices: Sequence[list[Name]], openings: Mapping[int, Opening]
) -> list[str]:
    """For each theme, its best name that enough members still use and no other theme has."""
    keys = {place[0] for names in choices for name in names for phrase in name for place in phrase}
    texts = wordings(database, keys & openings.keys())
    handles = Handles(member_names(database) if keys else [])

    def read(name: Name) -> str:
        phrases = []
        for places in name:
            left = [place for place in places if place[0] in texts]
            if len({openings[key].member for key, _, _ in left}) < FEWEST_USERS:
                return ""
            key, start, end = left[0]
            phrases.append(texts[key][start:end])
        return "" if any(map(handles.are_in, phrases)) else spoken(phrases)

    given: list[str] = []
    for names in choices:
        usable, taken = list(filter(None, map(read, names))), {it.lower() for it in given}
        given.append([*(it for it in usable if it.lower() not in taken), *usable, UNNAMED][0])
    return given
