"""Both shipped screens on forum posts, beside a TF-IDF word model from scikit-learn.

Times are processor time on one core. The first pass spares most technical posts the full model,
and far fewer health posts, so both are measured.
"""

import time
from collections.abc import Callable

import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.measure import data_file, peak_gigabytes, timed
from peerwell.safety.screens import screen, shipped_screens

POSTS, LABELLED = 10_000, 500
SETS = {"technical forum": "communities/urho3d.csv.gz", "health posts": "mentions/rhmd.csv"}


def rate(label: str, work: Callable[[list[str]], object], texts: list[str]) -> None:
    started = time.process_time()
    work(texts)
    print(f"  {label:50} {len(texts) / (time.process_time() - started):9,.0f} posts a second")


def main() -> None:
    timed("loading both screens", shipped_screens)
    for name, file in SETS.items():
        table = pl.read_csv(data_file(file), infer_schema=False)
        texts = table["text"].drop_nulls().head(POSTS).to_list()
        print(f"{name}: {len(texts):,} posts, {sum(map(len, texts)) // len(texts)} characters each")
        labelled = texts[:LABELLED], [number % 2 for number in range(LABELLED)]
        peer = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression())
        rate("both shipped screens", screen, texts)
        rate("peer: one TF-IDF word model", peer.fit(*labelled).predict_proba, texts)
    print(f"Peak memory: {peak_gigabytes():.2f} GB")


if __name__ == "__main__":
    main()
