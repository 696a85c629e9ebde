"""Search with every kind of filter, in a workspace that `scale --folder DIR` has left.

It imports only `Community`, so it can time another version of Peerwell. Processor time counts
every thread, so on an idle machine it exceeds the elapsed time.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path

import numpy as np

from peerwell import Community

REQUESTS = 60
SHARES = (0.001, 0.003, 0.005, 0.01, 0.026, 0.1, 0.8)  # of all posts; 0.026 of 2,000,000 is 52,000

Options = Callable[[], dict]


def filters(community: Community) -> Iterator[tuple[str, Options]]:
    """Each request gets dates of its own, so that no answer can be remembered."""
    database, random = community.database, np.random.default_rng(0)
    times = np.array(database.column("SELECT created_at FROM posts ORDER BY created_at"))
    sizes = dict(database.execute("SELECT group_id, count(*) FROM post_groups GROUP BY 1"))

    def day(share: float) -> date:
        return datetime.fromtimestamp(times[int(share * (len(times) - 1))], UTC).date()

    def span(share: float, **more: str) -> dict:
        start = random.uniform(0, 1 - share)
        return {"since": day(start), "until": day(start + share), **more}

    def group(share: float) -> str:
        return min(sizes, key=lambda name: abs(sizes[name] - share * len(times)))

    yield "no filter", dict
    for share in SHARES:
        yield f"dates with {share * len(times):,.0f} posts", partial(span, share)
    for name in dict.fromkeys(map(group, SHARES)):
        yield f"a group of {sizes[name]:,}", partial(dict, group=name)
    for name, share in ((group(1), 0.8), (group(1), 0.2), (group(0.026), 0.5)):
        mix = partial(span, share, group=name, collection="forum")
        yield f"{share:.0%} of the dates, a group of {sizes[name]:,}", mix


def cost(work: Callable[[], object]) -> tuple[float, float]:
    """Elapsed and processor time, in milliseconds."""
    elapsed, used = time.perf_counter(), time.process_time()
    work()
    return 1000 * (time.perf_counter() - elapsed), 1000 * (time.process_time() - used)


def report(label: str, elapsed: float, used: float) -> None:
    print(f"{label:52} {elapsed:9.0f} ms elapsed, {used:.0f} ms processor", flush=True)


def measure(community: Community, requests: int = REQUESTS) -> None:
    titles = community.database.column(
        "SELECT title FROM threads WHERE opening_key % 97 = 0 LIMIT ?", [requests]
    )
    report("first with dates", *cost(partial(community.search, titles[0], since="2021-01-01")))
    if problem := community.search_status().problem:
        print(f"Hybrid search matches words alone in this run. {problem}")
    for label, options in filters(community):
        for ranker in ("bm25", "hybrid"):
            asks = [partial(community.search, t, ranker=ranker, **options()) for t in titles]
            report(f"p95, {ranker}, {label}", *np.percentile(list(map(cost, asks)), 95, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path, nargs="?")
    parser.add_argument("--requests", type=int, default=REQUESTS)
    options = parser.parse_args()
    if options.workspace is None:
        print("Skipped: name a workspace. The benchmark `scale` runs this on its own.")
        return
    with Community(options.workspace) as community:
        report("first search", *cost(partial(community.search, "trouble sleeping")))
        measure(community, options.requests)


if __name__ == "__main__":
    main()
