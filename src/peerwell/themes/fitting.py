"""Finds the themes, and saves them as posts' keys and places: no words and no vectors."""

import logging
from collections.abc import Sequence

import numpy as np

from peerwell.arrays import Ints
from peerwell.classify.encoder import Embedder
from peerwell.errors import ModelUnavailableError
from peerwell.records import Progress
from peerwell.store.activity import newest_post_time
from peerwell.store.database import DAY, Database
from peerwell.themes import identity, naming, questions
from peerwell.themes.bursts import FEWEST_MEMBERS, Burst, find_bursts
from peerwell.themes.clusters import cluster, themes_wanted
from peerwell.themes.naming import Embed, Handles, Name, Namer
from peerwell.themes.saved import FEWEST_THREADS, RECENT_DAYS, Found, Saved
from peerwell.themes.threads import (
    Threads,
    count_threads,
    member_names,
    read_threads,
    shown,
    spread,
    wordings,
)

_STEP = "Finding the themes"
_WIDE, _PART_OF_WIDE = 80, 10  # the fewest recent threads
_BACKGROUND = 1000  # threads from anywhere, to say how common a phrase is

log = logging.getLogger(__name__)


def fit_themes(database: Database, model: str, progress: Progress) -> Saved:
    progress(_STEP, 0, 4)
    _, embedded, stamp = count_threads(database, model)
    now = newest_post_time(database).timestamp()
    threads = read_threads(database, model, -1e18, now)
    if len(threads.keys) < FEWEST_THREADS:
        return Saved(model, embedded, stamp, [], [])
    progress(_STEP, 1, 4)
    since, embed = now - RECENT_DAYS * DAY, embedding(model)
    bursts = find_bursts(threads, since, now)
    groups, lifts = _sort_threads(database, threads, bursts, since)
    progress(_STEP, 2, 4)
    # A rising theme is named for what is new in it.
    telling = [
        rows[threads.times[rows] >= since] if lift else rows
        for rows, lift in zip(groups, lifts, strict=True)
    ]
    names = name_groups(database, threads, telling, embed)
    progress(_STEP, 3, 4)
    newest = shown(database, threads.keys[-questions.READ_THREADS :].tolist())
    rows = enumerate(threads.keys.tolist())
    titles = {row: newest[key].title for row, key in rows if key in newest}
    asked = questions.find_questions(threads, titles, embed)
    positions = [threads.positions[rows] for rows in groups]
    ids = identity.identify(database, positions, int(threads.positions.max()))
    keys = [threads.keys[rows].tolist() for rows in groups]
    themes = list(map(Found, ids, keys, names, lifts))
    return Saved(model, embedded, stamp, themes, [threads.keys[rows].tolist() for rows in asked])


def name_groups(
    database: Database, threads: Threads, groups: Sequence[Ints], embed: Embed | None
) -> list[list[Name]]:
    samples = [spread(rows, naming.READ_THREADS) for rows in groups]
    read = np.concatenate([*samples, spread(np.arange(len(threads.keys)), _BACKGROUND)])
    texts = wordings(database, threads.keys[read].tolist())
    namer = Namer(threads, texts, Handles(member_names(database)), embed)
    return [namer.names(rows) for rows in samples]


def embedding(model: str) -> Embed | None:
    try:
        return Embedder(model, download=False).embed
    except ModelUnavailableError as error:
        log.warning("Themes are named by counts alone, and no questions are compared. %s", error)
        return None


def _sort_threads(
    database: Database, threads: Threads, bursts: list[Burst], since: float
) -> tuple[list[Ints], list[float]]:
    """Each theme's rows and lift. A burst is a theme of its own, unless it is as wide as many,
    as when a board opens: then the themes that lie in it rise."""
    widest = max(_WIDE, len(threads.keys) / themes_wanted(len(threads.keys)))
    groups, wide = [], np.zeros(len(threads.keys), bool)
    for burst in bursts:
        if np.sum(threads.times[burst.rows] >= since) > widest:
            wide[burst.rows] = True
        else:
            groups.append(burst.rows)
    lift = bursts[0].lift if bursts else 0.0
    lifts = [lift] * len(groups)
    for rows in _steady_themes(database, threads, groups):
        recent = rows[threads.times[rows] >= since]
        groups.append(rows)
        lifts.append(lift if wide[recent].sum() >= max(_PART_OF_WIDE, len(recent) / 2) else 0.0)
    return groups, lifts


def _steady_themes(database: Database, threads: Threads, rising: list[Ints]) -> list[Ints]:
    taken = np.zeros(len(threads.keys), bool)
    for rows in rising:
        taken[rows] = True
    if len(rest := np.flatnonzero(~taken)) < FEWEST_MEMBERS:
        return []
    known = [theme for theme in identity.known_themes(database).values() if theme.current]
    kept = [(np.flatnonzero(np.isin(threads.positions[rest], it.anchors)), it) for it in known]
    earlier: list[Ints] = [rows for rows, theme in kept if 2 * len(rows) > len(theme.anchors)]
    groups = [rest[rows] for rows in cluster(threads.vectors[rest], earlier)]
    return [rows for rows in groups if len(set(threads.members[rows])) >= naming.FEWEST_USERS]
