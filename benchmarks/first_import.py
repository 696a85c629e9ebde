"""From a real export of 226,068 posts to the first search, beside a plain SQLite full-text load."""

import csv
import gzip
import sqlite3
import tempfile
from pathlib import Path

import peerwell
from benchmarks.measure import data_file, latency, peak_gigabytes, timed


def load_into_fts5(export: Path, folder: Path) -> None:
    with gzip.open(export, "rt", newline="") as lines, sqlite3.connect(folder / "peer.db") as db:
        rows = csv.reader(lines)
        header = next(rows)
        db.execute(f"CREATE VIRTUAL TABLE posts USING fts5({', '.join(map(repr, header))})")
        db.executemany(f"INSERT INTO posts VALUES ({', '.join('?' * len(header))})", rows)


def main() -> None:
    export = data_file("communities/travel.csv.gz")
    with tempfile.TemporaryDirectory() as tmp, peerwell.Community(Path(tmp, "w")) as community:
        peer = timed(
            "peer: rows into SQLite FTS5, unchecked", lambda: load_into_fts5(export, Path(tmp))
        )
        total = timed("import and index", lambda: community.ingest(export))
        print(f"the import took {total / peer:.1f} times the peer's time")
        total += timed("fit", community.fit)
        print(f"import and fit took {total / peer:.1f} times the peer's time")
        total += timed("first search", lambda: community.search("transit visa"))
        print(
            f"ready in {total:.1f} s (limit: about 60); peak {peak_gigabytes():.2f} GB (limit: 2)"
        )
        sample = community.posts().filter(parent_id="").sample(200, seed=0)
        latency("search", community.search, sample["title"])
        for task in ("threads", "people"):
            latency(task, getattr(community, f"recommend_{task}"), sample["author"])
        latency("answerers", community.recommend_answerers, sample["thread_id"])


if __name__ == "__main__":
    main()
