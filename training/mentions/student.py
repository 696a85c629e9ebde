"""Tunes MiniLM on the labelled passages and the teacher's, and has it label more for `fast`."""

from pathlib import Path

import numpy as np

from training.adapter import Tuning
from training.mentions import teacher

TUNING = Tuning(
    epochs=1, rank=24, batch=32, rate=1.5e-3, dropout=0.0, precision=np.float16, in_bfloat16=True
)
ROUNDS = 4
ADAPTER, HEAD, LABELS = "student.npz", "head.npy", "distilled.json"
_POSTS = 12_000


def build(data: Path, work: Path) -> None:
    random = np.random.default_rng(1)
    chosen = teacher.labelled(data, ROUNDS, tweets=2000, random=random)
    real, taught = teacher.read_labels(work / teacher.LABELS)
    parts = [each.passage for each in chosen] + 2 * real
    targets = np.vstack([teacher.targets_of(chosen), taught, taught])
    student = teacher.tuned_on(parts, targets, TUNING)
    student.save(work / ADAPTER)
    np.save(work / HEAD, student.head)
    more = teacher.real_passages(data, random, 0, _POSTS, _POSTS // 6)
    teacher.label(student, more, work / LABELS)
