"""Search by meaning on real text: the encoder's pace, search while it fills, and the shortlist."""

import argparse
import tempfile
import time
from functools import partial

import numpy as np
import polars as pl

from benchmarks.measure import data_file
from peerwell import Community
from peerwell.classify.encoder import MINILM, Embedder
from peerwell.records import FORUM, no_progress
from peerwell.search import texts
from peerwell.search.evaluation import evaluate_search
from peerwell.search.filters import Scope
from peerwell.search.judged import read_judged
from peerwell.search.vectors.semantic import text_vectors
from peerwell.search.vectors.signs import sign_bits
from peerwell.search.vectors.vector_index import Scan
from peerwell.stats.metrics import mean_estimate

SHARE = 0.1  # of 200,000 posts: what five minutes give at 67 posts a second
POSTS, QUERIES, SHORTLISTS = 320, 300, (600, 200, 75, 20)


def pace() -> None:
    table = pl.read_csv(data_file("communities/rare-disease.csv.gz"), infer_schema=False)
    rows = table.select("title", "text").fill_null("").sample(POSTS, seed=0).rows()
    posts = [texts.Text(key, FORUM, *row) for key, row in enumerate(rows)]
    embedder, started = Embedder(MINILM, download=True), time.process_time()
    for start in range(0, POSTS, 64):
        text_vectors(embedder, posts[start : start + 64])
    print(f"Rare-disease posts a processor second: {POSTS / (time.process_time() - started):.0f}")


def filling() -> None:
    embedder = Embedder(MINILM, download=True)
    for name in ("liveqa", "plaba", "mqp"):
        judged = read_judged(data_file(f"search/{name}"))
        with tempfile.TemporaryDirectory() as tmp, Community(tmp) as community:
            database = community.database
            community.add_documents(judged.corpus)
            keys = np.random.default_rng(0).permutation(
                texts.keys_without_vectors(database, MINILM)
            )
            first = texts.texts_by_key(database, keys[: int(SHARE * len(keys))].tolist())
            texts.save_vectors(database, MINILM, text_vectors(embedder, first))
            search = partial(lambda it, query, ranker: it.search(query, ranker=ranker), community)
            words, early = evaluate_search(judged, search, ["hybrid"], no_progress)
            community.embed()
            _, final = evaluate_search(judged, search, ["hybrid"], no_progress)
        for label, it in (("words", words), (f"{SHARE:.0%} embedded", early), ("all", final)):
            print(f"{name}, {label}: nDCG@10 {it.ndcg}, p95 {it.p95_ms:.0f} ms", flush=True)


def recall() -> None:
    """Some of Travel Stack Exchange's titles look for the ten nearest among the rest."""
    table = pl.read_csv(data_file("communities/travel.csv.gz"), infer_schema=False)
    titles = table["title"].drop_nulls().unique(maintain_order=True).shuffle(seed=0).to_list()
    queries, matrix = np.split(Embedder(MINILM, download=True).embed(titles), [QUERIES])
    keys, signs = np.arange(len(matrix)), list(np.ascontiguousarray(sign_bits(matrix)))
    scans = [Scan.of(query, keys, signs, Scope()) for query in queries]
    truths = [np.argsort(-(matrix @ query))[:10] for query in queries]
    for count in SHORTLISTS:
        for label, lists in (
            ("weighed", [scan.closest(count) for scan in scans]),
            ("peer: only counted", [np.argsort(scan.distances)[:count] for scan in scans]),
        ):
            found = mean_estimate([np.isin(*two).mean() for two in zip(truths, lists, strict=True)])
            print(f"Recall in {count} of {len(matrix):,}, signs {label}: {found}")


def main() -> None:
    steps = {step.__name__: step for step in (pace, recall, filling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", nargs="+", choices=steps, default=list(steps))
    for name in parser.parse_args().steps:
        steps[name]()


if __name__ == "__main__":
    main()
