"""Refits a screen on a community's labels, and judges the result on labels that it never saw."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from peerwell.arrays import Mask
from peerwell.errors import InputError
from peerwell.safety.harms import Judge
from peerwell.safety.screens import Reading, Screen
from peerwell.safety.terms import plain
from peerwell.safety.word_model import fit_correction, fit_words
from peerwell.stats.metrics import Estimate, mean_estimate

FEWEST_IN_A_PART = 10  # of each label, both to learn from and to test on
MOST_NEWLY_FLAGGED = 0.05  # of the community's posts
_HELD_OUT_ONE_IN = 3
_FEWEST_EVERYDAY = 200

Labelled = tuple[str, bool]


class Tally(NamedTuple):
    """Held-out posts that a screen got right."""

    caught: int
    left_alone: int


class Trial(NamedTuple):
    replaced: bool
    reason: str
    learnt_from: int
    to_flag: int  # held-out posts of each label
    to_leave: int
    old: Tally
    new: Tally
    gain: Estimate  # in the mean of the two shares
    newly_flagged: float  # the share of the community's posts that only the new screen flags


def refit(
    screen: Screen, labelled: Iterable[Labelled], everyday: Sequence[str], judge: Judge
) -> tuple[Screen, Trial]:
    """The better of a screen and its refit. `everyday` is a sample of the community's posts."""
    learning, held_out = _split(labelled)
    others = _unlabelled(everyday, learning + held_out)
    new, unseen = _fit(screen, learning, others[::2], judge), others[1::2]
    texts, labels = _columns(held_out)
    was_right, is_right = (_flags(each, texts, judge) == labels for each in (screen, new))
    before, after = (
        Tally(int(right[labels].sum()), int(right[~labels].sum()))
        for right in (was_right, is_right)
    )
    balance = 0.5 / np.where(labels, labels.mean(), 1 - labels.mean())
    gain = mean_estimate(balance * (is_right.astype(int) - was_right))
    flagged = list(compress(unseen, _flags(new, unseen, judge)))
    spread = int((~_flags(screen, flagged, judge)).sum()) / max(len(unseen), 1)
    fault = _fault(before, after, gain, spread)
    reason = fault or "It does better on held-out labels."
    counts = len(learning), int(labels.sum()), int((~labels).sum())
    return screen if fault else new, Trial(not fault, reason, *counts, before, after, gain, spread)


def texts_learnt(screen: Screen, labelled: Iterable[Labelled], everyday: Sequence[str]) -> set[str]:
    """What `refit` learns from, as against what it only tests on."""
    learning, held_out = _split(labelled)
    others = [] if screen.reads_meaning else _unlabelled(everyday, learning + held_out)
    return {*(text for text, _ in learning), *others[::2]}


def _unlabelled(texts: Sequence[str], labelled: list[Labelled]) -> list[str]:
    known = {plain(text) for text, _ in labelled}
    return [text for text in dict.fromkeys(texts) if plain(text) not in known]


def _fit(screen: Screen, learning: list[Labelled], everyday: list[str], judge: Judge) -> Screen:
    """Labels hold few ordinary posts, so a screen of terms learns what those look like from the
    posts that it leaves alone. Without enough of them, it flags only posts with a term.
    """
    if screen.reads_meaning or not screen.words:
        texts, labels = _columns(learning)
        before = replace(screen, correction=None).log_odds(Reading(texts, judge))
        return replace(screen, correction=fit_correction(screen.correction, texts, before, labels))
    ordinary = [(text, False) for text in compress(everyday, ~_flags(screen, everyday, judge))]
    words = fit_words(screen.words, *_columns(learning + ordinary))
    return replace(screen, words=replace(words, gated=len(ordinary) < _FEWEST_EVERYDAY))


def _fault(old: Tally, new: Tally, gain: Estimate, newly_flagged: float) -> str:
    # Moderators judge what was flagged, so on their labels flagging less looks like progress.
    if new.caught < old.caught:
        return "It misses more of the posts that should be flagged."
    if not gain.low > 0:
        return "It does no better on held-out labels than luck could explain."
    if newly_flagged > MOST_NEWLY_FLAGGED:
        return (
            f"It would flag a further {newly_flagged:.0%} of this community's posts. "
            "Add ordinary posts to the labels."
        )
    return ""


def _split(labelled: Iterable[Labelled]) -> tuple[list[Labelled], list[Labelled]]:
    """A text's part depends on its words alone, so no training learns what a later one tests.

    Copies count once, and not at all if their labels differ.
    """
    copies: defaultdict[str, dict[bool, str]] = defaultdict(dict)
    for text, label in labelled:
        copies[plain(text)][label] = text
    parts: tuple[list[Labelled], list[Labelled]] = [], []
    for words, texts in sorted(copies.items()):
        if len(texts) == 1:
            is_held_out = zlib.crc32(words.encode()) % _HELD_OUT_ONE_IN == 0
            parts[is_held_out].extend((text, label) for label, text in texts.items())
    counts = np.array([np.bincount(_columns(part)[1], minlength=2) for part in parts])
    if counts.min() < FEWEST_IN_A_PART:
        to_leave, to_flag = counts.sum(axis=0)
        raise InputError(
            f"There are too few labels: {to_flag:,} different posts to flag and {to_leave:,} to "
            f"leave. About a third are held out as a test, which needs {FEWEST_IN_A_PART} of each. "
            "Label more, aiming for 50 of each."
        )
    return parts


def _columns(labelled: Sequence[Labelled]) -> tuple[list[str], Mask]:
    return [text for text, _ in labelled], np.array([label for _, label in labelled], bool)


def _flags(screen: Screen, texts: Sequence[str], judge: Judge) -> Mask:
    return screen.scores(texts, judge) >= screen.threshold
