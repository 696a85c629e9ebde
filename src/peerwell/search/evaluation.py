"""Scores the rankers on a judged collection."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from peerwell.records import Hit, Progress
from peerwell.search.judged import Judged
from peerwell.stats.metrics import Estimate, mean_estimate, ndcg

BASELINE = "bm25"


@dataclass(frozen=True)
class RankerResult:
    ranker: str
    queries: int
    ndcg: Estimate  # at 10
    gain: Estimate  # over BM25, query by query
    p95_ms: float


def evaluate_search(
    judged: Judged,
    search: Callable[[str, str], list[Hit]],
    rankers: Sequence[str],
    progress: Progress,
) -> list[RankerResult]:
    """`search` takes a query and a ranker. The baseline is always measured, and comes first."""
    results, scores = [], {}
    for ranker in dict.fromkeys([BASELINE, *rankers]):
        search(next(iter(judged.queries.values())), ranker)  # loading a model is not searching
        values, seconds = [], []
        for done, (id_, query) in enumerate(judged.queries.items()):
            progress(f"Searching with {ranker}", done, len(judged.queries))
            started = time.perf_counter()
            hits = search(query, ranker)
            seconds.append(time.perf_counter() - started)
            values.append(ndcg([hit.id for hit in hits], judged.gains[id_]))
        scores[ranker] = np.array(values)
        gain = mean_estimate(scores[ranker] - scores[BASELINE])
        p95_ms = 1000 * float(np.percentile(seconds, 95))
        results.append(RankerResult(ranker, len(values), mean_estimate(values), gain, p95_ms))
    return results
