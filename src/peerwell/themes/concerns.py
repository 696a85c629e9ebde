"""The subjects that rose between any two dates, under the names that the Themes page has."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from peerwell.store.database import Database
from peerwell.themes import identity
from peerwell.themes.bursts import find_bursts, history_start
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
    openings = shown(database, (key for it in bursts for key in threads.keys[it.rows].tolist()))
    homes = {thread: it for it in themes() if it.rising or it.hidden for thread in it.threads}
    chosen = [it for it in identity.known_themes(database).values() if it.name or it.hidden]
    same = identity.recognise(chosen, [threads.positions[burst.rows] for burst in bursts])
    subjects: defaultdict[str, list[Opening]] = defaultdict(list)
    unnamed: list[dict[int, Opening]] = []
    for number, burst in enumerate(bursts):
        pairs = zip(burst.rows.tolist(), threads.keys[burst.rows].tolist(), strict=True)
        own = {row: openings[key] for row, key in pairs if key in openings}
        at_home = [it.thread in homes for it in own.values() if it.at >= start]
        own = {row: it for row, it in own.items() if not _is_hidden(homes.get(it.thread))}
        if choice := same.get(number):
            subjects[choice.name] += [] if choice.hidden else own.values()
        elif 2 * sum(at_home) >= len(at_home):
            for opening in (it for it in own.values() if it.thread in homes):
                subjects[homes[opening.thread].name].append(opening)
        else:
            unnamed.append(own)
    news = [np.array([row for row, it in own.items() if it.at >= start]) for own in unnamed]
    names = name_groups(database, threads, news, embedding(model)) if unnamed else []
    named = [*subjects.items()]
    named += zip(
        read_names(database, names, openings), ([*it.values()] for it in unnamed), strict=True
    )
    concerns = [_concern(name, own, start, end, bursts[0].lift) for name, own in named]
    return sorted((it for it in concerns if it.growth), key=lambda concern: -concern.growth)


def _is_hidden(theme: Theme | None) -> bool:
    return bool(theme and theme.hidden)


def _concern(name: str, own: Sequence[Opening], start: float, end: float, lift: float) -> Concern:
    recent = [it.member for it in own if it.at >= start]
    before = sum(2 * start - end <= it.at < start for it in own)
    return Concern(name, len(recent), len(set(recent)), before, rise(own, start, end, lift))
