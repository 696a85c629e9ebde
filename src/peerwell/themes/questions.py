"""Finds the questions that keep coming back."""

import re
from collections.abc import Mapping

import numpy as np

from peerwell.arrays import Ints
from peerwell.text.words import content_terms
from peerwell.themes.naming import Embed
from peerwell.themes.threads import Threads

FEWEST_ASKERS = 3
READ_THREADS = 10_000  # the newest
_MOST_TITLES, _MOST_QUESTIONS, _MOST_SEEDS = 2500, 12, 1000
_SAME_POST, _SAME_TITLE = 0.55, 0.65  # cosines: long posts tell one story and ask different things
_ASKS = re.compile(
    r"(?i)\?|^(how|which|any(one|body))\b|^(wh(at|y|en|ere|o) )?(is|are|does|do|can|should|has)\b"
)


def is_question(title: str) -> bool:
    """One that says what it asks, as "Any advice?" does not."""
    return bool(_ASKS.search(title)) and len(set(content_terms(title)) - _VAGUE) >= 2


_VAGUE = set(content_terms("advice else experience help need normal question similar tips"))


def find_questions(threads: Threads, titles: Mapping[int, str], embed: Embed | None) -> list[Ints]:
    """Each question's rows, the most typical first. `titles` are those of the rows to read."""
    rows = np.array(list(titles), np.int64)
    asking = np.flatnonzero([is_question(title) for title in titles.values()])
    vectors, members = threads.vectors[rows], threads.members[rows]
    alike = vectors[asking] @ vectors.T >= _SAME_POST
    # Embedding is slow, so only the titles in the most crowded places are compared.
    crowds = alike.sum(axis=1)
    seeds = np.argsort(-crowds, kind="stable")[: min(_MOST_SEEDS, np.sum(crowds >= FEWEST_ASKERS))]
    if not (embed and len(seeds)):
        return []
    asking, alike = asking[seeds], alike[seeds]
    wanted = alike.sum(axis=0) + len(rows) * np.isin(np.arange(len(rows)), asking)
    read = np.sort(np.argsort(-wanted, kind="stable")[: min(_MOST_TITLES, np.sum(wanted > 0))])
    headings = embed([titles[row] for row in rows[read].tolist()])
    cosines = headings[np.searchsorted(read, asking)] @ headings.T
    same = alike[:, read] & (cosines >= _SAME_TITLE)
    found: list[Ints] = []
    while len(found) < _MOST_QUESTIONS:
        askers = np.array([len(set(members[read[row]].tolist())) for row in same])
        typical = (cosines * same).sum(axis=1) / np.maximum(same.sum(axis=1), 1)
        if askers[best := np.argmax(askers + typical / 2)] < FEWEST_ASKERS:
            break
        group = np.flatnonzero(same[best])
        found.append(rows[read[group[np.argsort(-cosines[best, group], kind="stable")]]])
        same[:, group] = same[np.isin(asking, read[group])] = False
    return found
