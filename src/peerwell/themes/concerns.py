"""The subjects that rose between any two dates, under the names that the Themes page has."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from peerwell.store.database import Database
from peerwell.themes import identity
from peerwell.themes.bursts import FEWEST_MEMBERS, find_bursts, history_start
from peerwell.themes.fitting import embedding, name_groups
from peerwell.themes.saved import Theme, read_names, rise
from peerwell.themes.threads import Opening, read_threads, shown


@dataclass(frozen=True)
class Concern:
    """A subject that rose between two dates. It names and quotes nobody."""

    name: str
    threads: int  # begun between the dates
    members: int  # who began them
    before: int  # threads begun in as long a time before
    growth: float  # its members over the number to be expected


def find_concerns(
    database: Database, model: str, start: float, end: float, themes: Callable[[], Sequence[Theme]]
) -> list[Concern]:
    """`themes` gives the last fit's, hidden ones too. Their threads count toward nothing."""
    threads = read_threads(database, model, history_start(start, end), end)
    if not (bursts := find_bursts(threads, start, end)):
        return []
    openings = shown(database, threads.keys.tolist())
    homes = {thread: it for it in themes() if it.rising or it.hidden for thread in it.threads}
    hidden = {thread for thread, theme in homes.items() if theme.hidden}
    chosen = [it for it in identity.known_themes(database).values() if it.name or it.hidden]
    same = identity.recognise(chosen, [threads.positions[burst.rows] for burst in bursts])
    subjects: dict[str, list[Opening]] = {}
    unnamed: list[dict[int, Opening]] = []  # by row
    for number, burst in enumerate(bursts):
        own = {row: openings[key] for row in burst.rows if (key := threads.keys[row]) in openings}
        covered = _themes_covered(homes, [it.thread for it in own.values() if it.at >= start])
        own = {row: it for row, it in own.items() if it.thread not in hidden}
        if choice := same.get(number):
            subjects[choice.name] = [] if choice.hidden else [*own.values()]
        elif covered is None:
            unnamed.append(own)
        else:
            for theme in covered:
                wanted = set(theme.threads) - hidden
                subjects[theme.name] = [it for it in openings.values() if it.thread in wanted]
    news = [np.array([row for row, it in own.items() if it.at >= start]) for own in unnamed]
    names = name_groups(database, threads, news, embedding(model)) if unnamed else []
    named = [*subjects.items()]
    for name, own in zip(read_names(database, names, openings), unnamed, strict=True):
        named.append((name, [*own.values()]))
    concerns = [_concern(name, own, start, end, bursts[0].lift) for name, own in named]
    return sorted((it for it in concerns if it.growth), key=lambda concern: -concern.growth)


def _themes_covered(homes: Mapping[str, Theme], recent: Sequence[str]) -> list[Theme] | None:
    """Several if a burst is wide, as when a board opens. None if most of it lies in no theme."""
    found = [homes[thread] for thread in recent if thread in homes]
    if 2 * len(found) < len(recent):
        return None
    counts = Counter(theme.id for theme in found)
    return [*{it.id: it for it in found if counts[it.id] >= FEWEST_MEMBERS}.values()]


def _concern(name: str, own: Sequence[Opening], start: float, end: float, lift: float) -> Concern:
    recent = [it.member for it in own if it.at >= start]
    before = sum(2 * start - end <= it.at < start for it in own)
    return Concern(name, len(recent), len(set(recent)), before, rise(own, start, end, lift))
