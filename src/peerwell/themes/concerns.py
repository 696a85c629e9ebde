"""The subjects that rose between any two dates, under the names that the Themes page has."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from peerwell.arrays import Ints
from peerwell.store.database import Database
from peerwell.themes import identity
from peerwell.themes.bursts import FEWEST_MEMBERS, find_bursts, history_start
from peerwell.themes.fitting import embedding, name_groups
from peerwell.themes.saved import Theme, read_names, rise
from peerwell.themes.threads import Opening, Threads, read_threads, shown


@dataclass(frozen=True)
class Concern:
    """A subject that rose between two dates. It names and quotes nobody."""

    name: str
    threads: int  # begun between the dates
    members: int  # who began them
    before: int  # threads begun in as long a time before
    growth: float  # its members over the number to be expected


_Subject = tuple[str, list[Opening]]  # its name, and its threads from any time


def find_concerns(
    database: Database, model: str, start: float, end: float, themes: Callable[[], Sequence[Theme]]
) -> list[Concern]:
    """`themes` gives the last fit's, hidden ones too. Their threads count toward nothing."""
    threads = read_threads(database, model, history_start(start, end), end)
    if not (bursts := find_bursts(threads, start, end)):
        return []
    openings = shown(database, threads.keys.tolist())
    homes = {thread: theme for theme in themes() for thread in theme.threads}
    hidden = {thread for thread, theme in homes.items() if theme.hidden}
    chosen = [it for it in identity.known_themes(database).values() if it.name or it.hidden]
    same = identity.recognise(chosen, [threads.positions[burst.rows] for burst in bursts])
    named: dict[int, tuple[str, set[str]]] = {}  # by a theme's id, its name and threads
    unnamed: list[Ints] = []
    for number, burst in enumerate(bursts):
        own = {row: openings[key] for row in burst.rows if (key := threads.keys[row]) in openings}
        ids = {it.thread for it in own.values()}
        if covered := _themes_covered(homes, [it.thread for it in own.values() if it.at >= start]):
            since_the_fit = ids - homes.keys() if len(covered) == 1 else set()
            for it in (theme for theme in covered if not theme.hidden):
                named.setdefault(it.id, (it.name, set(it.threads)))[1].update(since_the_fit)
        elif number not in same:
            unnamed.append(np.array([n for n, it in own.items() if it.thread not in hidden], int))
        elif not (choice := same[number]).hidden:
            named[choice.id] = choice.name, ids - hidden
    subjects = _with_names(database, model, threads, openings, unnamed, start)
    for name, wanted in named.values():
        subjects.append((name, [it for it in openings.values() if it.thread in wanted]))
    concerns = [_concern(subject, start, end, bursts[0].lift) for subject in subjects]
    return sorted((it for it in concerns if it.growth), key=lambda concern: -concern.growth)


def _themes_covered(homes: Mapping[str, Theme], recent: Sequence[str]) -> list[Theme]:
    """The rising or hidden ones, if most of a burst lies in them. A wide one covers several."""
    known = [homes[thread] for thread in recent if thread in homes]
    found = [theme for theme in known if theme.rising or theme.hidden]
    if 2 * len(found) < len(known):
        return []
    counts = Counter(theme.id for theme in found)
    return [*{it.id: it for it in found if counts[it.id] >= FEWEST_MEMBERS}.values()]


def _with_names(
    database: Database,
    model: str,
    threads: Threads,
    openings: Mapping[int, Opening],
    groups: Sequence[Ints],
    start: float,
) -> list[_Subject]:
    """Each is named for what is new in it."""
    if not (groups := [rows for rows in groups if (threads.times[rows] >= start).any()]):
        return []
    news = [rows[threads.times[rows] >= start] for rows in groups]
    names = read_names(database, name_groups(database, threads, news, embedding(model)), openings)
    members = ([openings[key] for key in threads.keys[rows].tolist()] for rows in groups)
    return list(zip(names, members, strict=True))


def _concern(subject: _Subject, start: float, end: float, lift: float) -> Concern:
    name, own = subject
    recent = [it.member for it in own if it.at >= start]
    before = sum(2 * start - end <= it.at < start for it in own)
    return Concern(name, len(recent), len(set(recent)), before, rise(own, start, end, lift))
