"""Importing 43,677 long posts of real patients, and then adding, editing and deleting one."""

import os
import tempfile
from functools import partial
from pathlib import Path

import peerwell
from benchmarks.first_import import load_into_fts5
from benchmarks.measure import data_file, latency, timed

CHANGES = {
    "add one post": {},
    "edit one post": {"text": "The new pump has stopped beeping."},
    "delete one post": {"deleted": True},
}


def send(community: peerwell.Community, change: dict[str, object], number: int) -> None:
    post = {"post_id": f"new{number}", "author": "ann", "created_at": "2024-01-01"}
    community.add_posts([{**post, "text": "My new pump beeps all night.", **change}])


def main() -> None:
    export = data_file("communities/rare-disease.csv.gz")
    with tempfile.TemporaryDirectory() as tmp, peerwell.Community(Path(tmp, "w")) as community:
        timed("peer: rows into SQLite FTS5, unchecked", lambda: load_into_fts5(export, Path(tmp)))
        before = sum(os.times()[:4])
        timed("import, screen and index", lambda: community.ingest(export))
        print(f"{'  processor time, on both cores':52} {sum(os.times()[:4]) - before:9.3f} s")
        timed("the same export again", lambda: community.ingest(export))
        timed("the first live post, which loads its judge", partial(send, community, {}, -1))
        for label, change in CHANGES.items():
            latency(label, partial(send, community, change), range(20))
        timed("clear their words from the index's files", community.tidy)


if __name__ == "__main__":
    main()
