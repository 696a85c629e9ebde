"""The five shipped screens at both speeds, beside a TF-IDF word model from scikit-learn.

Rates are by processor time, so they are for one core. A live post's time is by the clock.
"""

import time
from collections.abc import Callable

import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import peerwell
from benchmarks.measure import data_file, latency, peak_gigabytes, timed
from peerwell.safety.harms import careful_judge, quick_judge

POSTS, CAREFUL_POSTS, LABELLED = 8000, 300, 500
SETS = ("diabetes-heart", "rare-disease")


def rate(label: str, work: Callable[[list[str]], object], texts: list[str]) -> None:
    started = time.process_time()
    work(texts)
    print(f"  {label:50} {len(texts) / (time.process_time() - started):9,.0f} posts a second")


def main() -> None:
    threadpool_limits(1)  # or a second thread would add its spinning to the processor time
    timed("loading the quick judge", quick_judge)
    timed("loading the careful judge", careful_judge)
    for name in SETS:
        table = pl.read_csv(data_file(f"communities/{name}.csv.gz"), infer_schema=False)
        posts = table.fill_null("").sample(POSTS, seed=0, shuffle=True)
        texts = (posts["title"] + "\n" + posts["text"]).to_list()
        print(f"{name}: {len(texts):,} posts, {sum(map(len, texts)) // len(texts)} characters each")
        peer = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression())
        peer.fit(texts[:LABELLED], [number % 2 for number in range(LABELLED)])
        rate("five screens, quick", lambda some: peerwell.screen(some, quick=True), texts)
        rate("peer: one TF-IDF word model", peer.predict_proba, texts)
        rate("five screens, careful", peerwell.screen, texts[:CAREFUL_POSTS])
        latency("  one post, careful", lambda text: peerwell.screen([text]), texts[-CAREFUL_POSTS:])
    timed("a post of 20,000 words, careful", lambda: peerwell.screen([" ".join(texts)[:110_000]]))
    print(f"Peak memory: {peak_gigabytes():.2f} GB")


if __name__ == "__main__":
    main()
