"""A round of diaTM beside a round of scikit-learn's batch LDA with as many word tables.

The texts are Cochrane's abstracts and their plain summaries. Both programs use one thread.
"""

import json
import os

from sklearn.decomposition import LatentDirichletAllocation

from benchmarks.measure import data_file, timed
from peerwell.research.dialects.corpus import build_corpus
from peerwell.research.dialects.queries import TrainingText
from peerwell.topics import DiaTmConfig, LdaConfig, fit_diatm, matched_start
from peerwell.topics.variational import STEPS_A_ROUND

TOPICS, ROUNDS = 50, 5


def main() -> None:
    os.environ["NUMBA_NUM_THREADS"] = "1"
    rows = map(json.loads, data_file("dialects/cochrane.jsonl").read_bytes().splitlines())
    corpus = build_corpus(
        [TrainingText(row["collection"], "", row["technicality"], row["text"]) for row in rows]
    )
    counts, config = corpus.counts, DiaTmConfig("bound", rounds=ROUNDS)
    print(f"{counts.shape[0]:,} texts, {counts.shape[1]:,} words, {counts.sum():,.0f} tokens")
    start = matched_start(counts, corpus.dialects, LdaConfig(TOPICS, rounds=2))  # compiles too
    ours = timed(
        f"diaTM, {ROUNDS} rounds",
        lambda: fit_diatm(counts, corpus.dialects, corpus.collections, start, config),
    )
    for label, steps in (("its default steps", 100), ("as many steps", STEPS_A_ROUND)):
        peer = LatentDirichletAllocation(
            2 * TOPICS, max_iter=ROUNDS, max_doc_update_iter=steps, random_state=0
        )
        seconds = timed(f"peer: scikit-learn, {label}", lambda peer=peer: peer.fit(counts))
        print(f"diaTM takes {ours / seconds:.2f} times as long (target: 3)")


if __name__ == "__main__":
    main()
