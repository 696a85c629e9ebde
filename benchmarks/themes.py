"""Themes of 200,000 posts, beside scikit-learn's k-means, which only sorts the threads.

The vectors are stand-ins: a random point for each title, with noise. Names and questions use the
real embedding model. `python -m benchmarks.themes 1` makes every post a thread.
"""

import sys
import tempfile
import zlib
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from itertools import islice
from pathlib import Path

import numpy as np

import peerwell
from benchmarks import generated
from benchmarks.measure import peak_gigabytes, timed
from peerwell.search import texts
from peerwell.themes.threads import read_threads, unit

POSTS, DIMENSIONS, SUBJECTS = 200_000, 384, 300


def prepare(folder: Path, posts_per_thread: int) -> None:
    generated.POSTS_PER_THREAD = posts_per_thread
    generated.write_export(folder / "posts.csv", POSTS)
    random = np.random.default_rng(0)
    subjects = random.standard_normal((SUBJECTS, DIMENSIONS), np.float32)
    with peerwell.Community(folder / "workspace") as community:
        community.ingest(folder / "posts.csv")
        database, model = community.database, community.settings.embedding_model
        posts = iter(database.execute("SELECT key, title FROM posts").fetchall())
        while batch := dict(islice(posts, 20_000)):
            near = subjects[[zlib.crc32(title.encode()) % SUBJECTS for title in batch.values()]]
            rows = unit(near + 0.8 * random.standard_normal(near.shape, np.float32))
            texts.save_vectors(database, model, dict(zip(batch, rows[:, None], strict=True)))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        with ProcessPoolExecutor(1) as apart:  # so that its memory is not counted
            apart.submit(prepare, Path(name), int((sys.argv[1:] or [5])[0])).result()
        with peerwell.Community(Path(name, "workspace")) as community:
            subjects, now = community.subjects, community.now()
            print(f"{POSTS:,} posts in {subjects.status().threads:,} threads, stand-in vectors")
            timed("find and name themes, rises and questions", community.themes)
            timed("show them, through the gate", subjects.themes)
            timed("rising in a quarter", lambda: subjects.rising(now - timedelta(91), now))
            print(f"Peak memory: {peak_gigabytes():.2f} GB")
            model = community.settings.embedding_model
            vectors = read_threads(community.database, model, 0, now.timestamp()).vectors
    from sklearn.cluster import KMeans

    timed("peer: k-means alone, on vectors in memory", lambda: KMeans(50, n_init=1).fit(vectors))


if __name__ == "__main__":
    main()
