"""A real server under 20 clients, while posts arrive and the ranker is fitted again."""

import csv
import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import urllib3

import peerwell
from benchmarks.measure import data_file
from peerwell.accounts.keys import Keys, Scope

CLIENTS = 20
PAUSE_SECONDS = 1.0  # a client's mean wait between an answer and its next request
POST_SECONDS = 0.5
FLAT_OUT_SECONDS = 15
LONGEST_SECONDS = 600
HELD_BACK = 3000  # the newest posts, which arrive live
KINDS = ("search",) * 4 + ("threads", "groups", "people", "answerers")

Row = dict[str, str]


class Answer(NamedTuple):
    kind: str
    seconds: float
    ok: bool


class Site:
    def __init__(self, address: str, key: str) -> None:
        self._address = f"{address}/api/v1"
        headers = {"Authorization": f"Bearer {key}"}
        self._pool = urllib3.PoolManager(
            maxsize=CLIENTS + 2, headers=headers, retries=False, timeout=60
        )

    def call(self, kind: str, method: str, path: str, **options: Any) -> Answer:
        started = time.perf_counter()
        try:
            ok = self._pool.request(method, self._address + path, **options).status == 200
        except urllib3.exceptions.HTTPError:
            ok = False
        return Answer(kind, time.perf_counter() - started, ok)

    def ask(self, kind: str, thread: Row) -> Answer:
        if kind == "search":
            return self.call(kind, "GET", "/search", fields={"q": thread["title"]})
        about = {"member": thread["author"]}
        about = {"thread": thread["thread_id"]} if kind == "answerers" else about
        return self.call(kind, "GET", f"/suggestions/{kind}", fields=about)

    def fit_state(self) -> str:
        jobs = json.loads(self._pool.request("GET", f"{self._address}/jobs").data)
        return next((job["state"] for job in jobs if job["kind"] == "fit"), "")


@contextmanager
def serving(folder: Path, key: str) -> Iterator[Site]:
    command = [sys.executable, "-m", "peerwell", "-w", str(folder), "serve", "--port", "0"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            site = Site(server.stdout.readline().partition("/sign-in")[0], key)
            site.fit_state()
            print(f"the site answers after {time.perf_counter() - started:.1f} s", flush=True)
            yield site
        finally:
            server.terminate()


def load(
    site: Site,
    threads: list[Row],
    arrivals: Iterator[Row],
    pause: float,
    longest: float,
    method: str = "",
) -> tuple[list[Answer], list[str]]:
    """Until the new ranker, or a published `method`, has been fitted for a few seconds.

    Returns the answers and the ids sent.
    """
    over, answers, sent = threading.Event(), [], []

    def client(seed: int) -> None:
        chance = random.Random(seed)
        while not over.wait(pause * chance.expovariate(1)):
            answers.append(site.ask(chance.choice(KINDS), chance.choice(threads)))

    def forum() -> None:
        while not over.wait(POST_SECONDS):
            sent.append((post := next(arrivals))["post_id"])
            answers.append(site.call("new post", "POST", "/posts", json=[post]))

    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        running = [pool.submit(forum), *(pool.submit(client, seed) for seed in range(CLIENTS))]
        try:
            if method:
                asked = {"member": threads[-1]["author"], "method": method}
                answer = site.call(method, "GET", "/suggestions/threads", fields=asked)
                report(f"first use of {method}", [answer])
            while site.fit_state() == "running" and time.perf_counter() - started < longest:
                time.sleep(1)
            time.sleep(3)
        finally:
            over.set()
    for task in running:
        task.result()
    seconds = time.perf_counter() - started
    print(f"{len(answers) / seconds:.0f} requests a second for {seconds:.0f} s")
    print(f"refit: {site.fit_state()}; load average {os.getloadavg()[0]:.1f}")
    return answers, sent


def report(label: str, answers: list[Answer]) -> None:
    median, p95, p99 = 1000 * np.percentile([answer.seconds for answer in answers], [50, 95, 99])
    errors = sum(not answer.ok for answer in answers)
    print(
        f"{label:24} {len(answers):5} requests, {errors} errors; "
        f"{median:.0f} ms median, {p95:.0f} ms p95, {p99:.0f} ms p99"
    )


def measure(
    community: peerwell.Community,
    threads: list[Row],
    arrivals: Iterator[Row],
    pause: float,
    longest: float,
    method: str = "",
) -> None:
    also = f", while {method} is fitted too" if method else ""
    print(f"-- {CLIENTS} clients, with a mean pause of {pause:g} s{also}", flush=True)
    key = Keys(community.database).add(f"load {time.time_ns()}", list(Scope))
    community.add_posts([next(arrivals)])  # so that the server begins with a refit
    with serving(community.folder, key) as site:
        deadline = time.monotonic() + 60
        while site.fit_state() != "running":  # it follows the filling of the caches
            if time.monotonic() > deadline:
                sys.exit("The server did not start a refit.")
            time.sleep(0.1)
        answers, sent = load(site, threads, arrivals, pause, longest, method)
    for kind in (*dict.fromkeys(KINDS), "new post"):
        report(kind, [answer for answer in answers if answer.kind == kind])
    report("search and suggestions", [answer for answer in answers if answer.kind in KINDS])
    lost = set(sent) - set(community.posts()["post_id"])
    print(f"{len(lost)} of {len(sent)} posts lost", flush=True)


def prepare(community: peerwell.Community, export: Path) -> tuple[list[Row], list[Row]]:
    """Import all but the newest posts. Returns threads to ask about, and those posts."""
    with gzip.open(export, "rt", newline="") as lines:
        rows = sorted(csv.DictReader(lines), key=lambda row: row["created_at"])
    earlier = rows[:-HELD_BACK]
    with tempfile.NamedTemporaryFile("w", suffix=".csv", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(earlier)
        file.flush()
        community.ingest(file.name)
    return [row for row in earlier if row["title"] and row["author"]][-5000:], rows[-HELD_BACK:]


def main() -> None:
    export = data_file("communities/travel.csv.gz")
    with tempfile.TemporaryDirectory() as tmp, peerwell.Community(Path(tmp, "w")) as community:
        community.configure(embedding_model="")
        threads, newest = prepare(community, export)
        community.fit()
        arrivals = iter(newest)
        measure(community, threads, arrivals, PAUSE_SECONDS, LONGEST_SECONDS)
        measure(community, threads, arrivals, 0, FLAT_OUT_SECONDS)
        measure(community, threads, arrivals, PAUSE_SECONDS, 0, "pmf")


if __name__ == "__main__":
    main()
