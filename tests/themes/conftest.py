"""A forum of six steady subjects and one new one, with a stand-in for the embedding model."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest

from peerwell.search import texts
from peerwell.themes import concerns, fitting

END = datetime(2025, 6, 30, tzinfo=UTC)
STEADY = ("foot care", "holiday travel", "eye checks", "soup recipes", "poor sleep", "sick pay")
NEW = "insulin shortage"
AXES = np.linalg.qr(np.random.default_rng(0).normal(size=(64, 64)))[0].astype(np.float32)


def embed(strings):
    rows = [
        0.1 * AXES[-1] + sum(AXES[n] for n, it in enumerate((*STEADY, NEW)) if it in text.lower())
        for text in strings
    ]
    return np.array([row / np.linalg.norm(row) for row in rows])


@pytest.fixture
def forum(community, monkeypatch):
    monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", "stand-in")
    for module in (fitting, concerns):
        monkeypatch.setattr(module, "embedding", lambda model: embed)
    rng, numbers = np.random.default_rng(1), iter(range(10_000))

    def add(subject, days_ago, author=None, group="open", vectors=True):
        ids = [f"t{next(numbers)}" for _ in days_ago]
        subjects = np.resize(subject, len(ids))
        community.add_posts(
            {
                "post_id": id_,
                "thread_id": id_,
                "author": author or f"by-{id_}",
                "created_at": (END - timedelta(float(days))).isoformat(),
                "group": group,
                "title": f"What about {subject} ({id_})?",
                "text": f"I am wondering about {subject}.",
            }
            for id_, days, subject in zip(ids, days_ago, subjects, strict=True)
        )
        if vectors:
            keys = texts.keys_without_vectors(community.database, "stand-in")
            titles = {it.key: it.title for it in texts.texts_by_key(community.database, keys)}
            rows = embed(map(titles.get, keys))[:, None] + rng.normal(0, 0.03, (len(keys), 1, 64))
            texts.save_vectors(community.database, "stand-in", dict(zip(keys, rows, strict=True)))
        return ids

    def fill():
        add(STEADY, np.linspace(0, 360, 150))  # in one call, which is screened quickly

    return SimpleNamespace(add=add, fill=fill, end=END, new=NEW, steady=STEADY)


@pytest.fixture
def wave(forum):
    forum.fill()
    return forum.add(NEW, np.linspace(0, 20, 14), group="supplies")
