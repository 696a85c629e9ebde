"""Generated communities of 200,000 and 2,000,000 posts, each in processes of its own.

Ten times the posts may cost twelve times the time, 4 GB, and a p95 of 100 ms. The vectors are
random stand-ins, so hybrid search is measured for speed alone. Queries pass the real model.
"""

import argparse
import multiprocessing
import operator
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from functools import partial
from itertools import cycle, groupby, islice
from pathlib import Path

import numpy as np

from benchmarks import search_filters
from benchmarks.measure import latency, peak_gigabytes, timed
from peerwell import Community
from peerwell.browse import Thread
from peerwell.records import Skipped
from peerwell.search import texts
from peerwell.search.vectors.signs import differing_signs, save_packs
from peerwell.store.merging.merge import merge_records

SIZES = (200_000, 2_000_000)
REQUESTS, DIMENSIONS = 60, 384
TASKS = ("threads", "groups", "people", "answerers")

Times = Iterator[tuple[str, float]]


def once(label, work) -> tuple[str, float]:
    """Sizes are compared in processor time, which other work on the machine moves least."""
    started = time.process_time()
    timed(label, work)
    seconds = time.process_time() - started
    print(f"{'  in processor time':52} {seconds:9.3f} s", flush=True)
    return label, seconds


def sample(community: Community) -> list[Thread]:
    count = community.database.value("SELECT count(*) FROM threads")
    ids = np.random.default_rng(0).choice(count, REQUESTS, replace=False)
    return community.browse.threads(list(map(str, ids)))


def ingest(community: Community) -> Times:
    yield once("import, screen and index", partial(community.ingest, export_of(community.folder)))


def fit(community: Community) -> Times:
    yield once("fit", community.fit)


def vectors(community: Community) -> Times:
    database, random = community.database, np.random.default_rng(0)
    model = community.settings.embedding_model

    def save() -> None:
        keys = iter(texts.keys_without_vectors(database, model))
        while batch := list(islice(keys, 20_000)):
            rows = random.random((len(batch), 1, DIMENSIONS), np.float32) - 0.5
            rows /= np.linalg.norm(rows, axis=2, keepdims=True)
            texts.save_vectors(database, model, dict(zip(batch, rows, strict=True)))
        save_packs(database, model)

    yield once("save stand-in vectors", save)


def search(community: Community) -> Times:
    yield once("first hybrid search", partial(community.search, sample(community)[0].title))
    search_filters.measure(community)


def history(community: Community) -> Times:
    """A fit saves the history's columns. If they are lost, the first suggestion does."""
    shutil.rmtree(community.folder / "history", ignore_errors=True)
    yield once("first suggestion, with no saved history", partial(community.recommend_threads, ""))


def suggestions(community: Community) -> Times:
    threads = sample(community)
    members = [thread.opening.author for thread in threads]
    yield once("first suggestion after a start", partial(community.recommend_threads, members[0]))
    for note, sensitive in (("", False), (", a sensitive group", True)):
        community.feedback.mark_sensitive("Group 1", undo=not sensitive)
        for task in TASKS:
            subjects = [thread.id for thread in threads] if task == "answerers" else members
            latency(task + note, getattr(community, f"recommend_{task}"), subjects)
    community.feedback.mark_sensitive("Group 1", undo=True)


def changes(community: Community) -> Times:
    """Suggestions after a deletion, a move and a backdated post, until the history has settled."""
    threads, start = sample(community), community.now()
    members = [thread.opening.author for thread in threads]
    tag = f"change-{time.time_ns()}"
    rows = [
        {"post_id": f"{tag}-{n}", "author": members[n], "created_at": start, "group": "Group 1"}
        for n in range(3)
    ]
    community.add_posts(rows[:2])
    community.recommend_threads(members[0])
    merge_records(community.database, [Skipped("deleted", post_id=rows[0]["post_id"])], live=True)
    backdated = rows[2] | {"created_at": start - timedelta(days=30)}
    community.add_posts([rows[1] | {"group": "Group 2"}, backdated])
    timed("first suggestion after the changes", partial(community.recommend_threads, members[0]))
    asks = [
        partial(getattr(community, f"recommend_{task}"), subject)
        for thread, member in zip(threads, members, strict=True)
        for task, subject in zip(TASKS, (member, member, member, thread.id), strict=True)
    ]

    def while_settling() -> Iterator[partial]:
        for ask in cycle(asks):
            yield ask
            time.sleep(0.1)
            if all(thread.name != "peerwell-history" for thread in threading.enumerate()):
                return

    work = partial(latency, "suggestions meanwhile", operator.call, while_settling())
    yield once("settle the history, while serving", work)


def vitality(community: Community) -> Times:
    yield once("vitality of every group", community.vitality.groups)


def pages(community: Community) -> Times:
    from fastapi.testclient import TestClient

    from peerwell.accounts.staff import Staff
    from peerwell.web.accounts.links import sign_in_link
    from peerwell.web.app import create_app

    address, staff, thread = "http://127.0.0.1", Staff(community.database), sample(community)[0]
    client = TestClient(create_app(community), base_url=address)
    client.get(sign_in_link(staff, staff.owner(), address), follow_redirects=False)

    def visit(path: str) -> None:
        client.get(path).raise_for_status()

    paths = ["/", "/overview", "/groups", "/group?id=Group 1", "/search?q=sleep"]
    for path in [*paths, f"/thread?id={thread.id}", f"/member?id={thread.opening.author}"]:
        name = path.partition("?")[0]
        yield once(f"page {name}, first visit", partial(visit, path))
        latency(f"page {name}", visit, [path] * 3)


STEPS = {
    step.__name__: step
    for step in (ingest, fit, vectors, history, search, suggestions, vitality, pages, changes)
}
# These share a process, as in a server.
SERVING = ("search", "suggestions", "vitality", "pages", "changes")


def scan() -> None:
    """The first stage of search by meaning, beside the exact scan that it replaces."""
    random = np.random.default_rng(0)
    queries = random.normal(size=(20, DIMENSIONS)).astype(np.float32)
    words = list(random.integers(2**64, size=(DIMENSIONS // 64, SIZES[-1]), dtype=np.uint64))
    latency(f"scan the signs of {SIZES[-1]:,} vectors", partial(differing_signs, words), queries)
    matrix = random.random((SIZES[0], DIMENSIONS), np.float32)
    latency(f"peer: scan {SIZES[0]:,} whole vectors", matrix.dot, queries)


def export_of(workspace: Path) -> Path:
    return workspace.with_name("posts.csv")


def generate(workspace: Path, size: int) -> None:
    from benchmarks.generated import write_export

    workspace.parent.mkdir(parents=True, exist_ok=True)
    write_export(export_of(workspace), size)


def run_steps(names: list[str], workspace: Path) -> dict[str, float]:
    seconds = {}
    with Community(workspace) as community:
        for name in names:
            seconds.update(STEPS[name](community))
            print(f"peak after {name}: {peak_gigabytes():.2f} GB (limit: 4)", flush=True)
    return seconds


def apart(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def measure(folder: Path, size: int, steps: list[str]) -> dict[str, float]:
    print(f"-- {size:,} posts", flush=True)
    workspace, seconds = folder / str(size) / "workspace", {}
    if not export_of(workspace).exists():
        apart(generate, workspace, size)
    for _, names in groupby(steps, lambda name: name in SERVING or name):
        seconds |= apart(run_steps, list(names), workspace)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keeps the workspaces, for later steps")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=list(STEPS))
    options = parser.parse_args()
    run = partial(subprocess.run, check=True, capture_output=True)
    command = [Path(sys.executable).with_name("peerwell"), "--help"]
    latency("peerwell --help (limit: 300 ms)", run, [command] * 5)
    apart(scan)
    with tempfile.TemporaryDirectory() as tmp:
        found = [measure(options.folder or Path(tmp), n, options.steps) for n in options.sizes]
    if len(found) > 1:
        print("-- processor time of the last size, as a multiple of the first")
        for label, seconds in found[0].items():
            print(f"{label:52} {found[-1][label] / seconds:9.1f}")


if __name__ == "__main__":
    main()
