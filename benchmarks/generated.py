"""A community of any size: the demo's texts over five years, with a heavy-tailed membership."""

from pathlib import Path

import numpy as np
import polars as pl

from peerwell.records import Post
from peerwell.sources.demo import generate

GROUPS, POSTS_PER_THREAD, POSTS_PER_MEMBER = 100, 5, 20
START, DAY, DAYS = 1_577_836_800, 86_400, 1826  # 2020 to 2024
RARE_WORDS = 500_000  # one ends each post, so that the vocabulary grows with the community


def write_export(path: Path, size: int) -> None:
    random = np.random.default_rng(0)
    threads = size // POSTS_PER_THREAD
    opened = np.sort(random.uniform(0, DAYS, threads))
    thread = np.r_[:threads, random.choice(threads, size - threads, p=_shares(random, threads, 1))]
    replies = np.arange(size) >= threads
    day = opened[thread] + replies * random.lognormal(-1, 1.5, size)
    day = np.where(day < DAYS, day, random.uniform(opened[thread], DAYS))
    group = random.choice(GROUPS, threads, p=_shares(random, GROUPS, 1.3))[thread]
    demo = [post for post in generate(0).records if isinstance(post, Post) and post.text]
    openings = [post for post in demo if post.title]
    texts = pl.Series([post.text for post in openings + demo])
    opening = random.integers(len(openings), size=size)
    text = np.where(replies, len(openings) + random.integers(len(demo), size=size), opening)
    rare = pl.Series(random.zipf(1.2, size) % RARE_WORDS).cast(pl.String)
    posts = pl.DataFrame(
        {
            "post_id": np.arange(size),
            "thread_id": thread,
            "author": _authors(random, day),
            "created_at": (START + DAY * day).astype(np.int64),
            "group": "Group " + pl.Series(group).cast(pl.String),
            "title": pl.Series([post.title for post in openings]).gather(opening),
            "text": texts.gather(text) + " w" + rare,
        }
    )
    is_reply = pl.col("post_id") >= threads
    posts.with_columns(
        parent_id=pl.when(is_reply).then("thread_id"), title=pl.when(~is_reply).then("title")
    ).sort("created_at").write_csv(path)


def _shares(random: np.random.Generator, count: int, spread: float) -> np.ndarray:
    weights = random.lognormal(0, spread, count)
    return weights / weights.sum()


def _authors(random: np.random.Generator, day: np.ndarray) -> np.ndarray:
    """Members arrive steadily, and the keen ones stay longer."""
    members = len(day) // POSTS_PER_MEMBER
    shares = _shares(random, members, 1.8)
    author = random.choice(members, len(day), p=shares)
    stay = np.minimum(30 * np.sqrt(shares * len(day)), DAYS)
    active = (random.uniform(0, DAYS, members)[author] + random.exponential(stay[author])) % DAYS
    return author[np.argsort(active)][np.argsort(np.argsort(day))]
