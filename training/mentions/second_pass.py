"""Tunes the student further for general sites, where most who name an illness have none."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from peerwell.mentions.features import ADAPTER
from peerwell.mentions.passages import spoken
from training.mentions import examples, student, teacher
from training.mentions.examples import Example
from training.screens.examples import read_asides

TUNING = replace(student.TUNING, rate=1e-3)
HEAD, VECTORS = "second-head.npy", "vectors.npy"
_AMID = 0.2  # the share of examples that are set among other talk


def build(data: Path, work: Path) -> None:
    random = np.random.default_rng(3)
    chosen = teacher.labelled(data, 2, tweets=3000, random=random)
    chosen += recast(5 * examples.read_social(), random)
    real, taught = teacher.read_labels(work / teacher.LABELS)
    kept = np.flatnonzero(random.random(len(real)) < teacher.evened(real, taught))
    parts = [each.passage for each in chosen] + [real[row] for row in kept]
    targets = np.vstack([teacher.targets_of(chosen), taught[kept]])
    start = np.load(work / student.HEAD)
    tuned = teacher.tuned_on(parts, targets, TUNING, start, work / student.ADAPTER)
    tuned.save(ADAPTER)
    np.save(work / HEAD, tuned.head)
    read = [spoken(each.passage) for each in plain(data)]
    np.save(work / VECTORS, tuned.vectors(*zip(*read, strict=True)))


def recast(written: list[Example], random: np.random.Generator) -> list[Example]:
    varied, asides = [examples.varied(each, random) for each in written], read_asides()
    return [examples.amid(it, asides, random) if random.random() < _AMID else it for it in varied]


def plain(data: Path) -> list[Example]:
    """Every labelled example once, as it was written."""
    written = examples.read_written("*.txt") + examples.read_social()
    return written + examples.read_apart() + examples.read_tweets(data)
