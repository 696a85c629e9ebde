"""A single-relation fit beside implicit's ALS, at equal rank and sweeps, on one thread each."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import peerwell
from benchmarks.measure import data_file, latency, timed
from peerwell.recommend.linkage import linked_groups
from peerwell.recommend.live import read_history
from peerwell.recommend.moment import Moment
from peerwell.research.factors.config import FactorConfig
from peerwell.research.factors.model import fit_factors
from peerwell.research.factors.relations import MEMBER_THREAD, Activity, Counts


def compare(counts: Counts, config: FactorConfig) -> None:
    # Dividing our loss by the weight of zeros gives implicit's.
    confidence = csr_matrix(counts[MEMBER_THREAD] > 0, dtype=np.float32) / config.zero_weight
    ours = timed(f"rank {config.rank}: Peerwell", partial(fit_factors, counts, config))
    for solver, approximate in (("default, conjugate gradient", True), ("exact", False)):
        peer = AlternatingLeastSquares(
            factors=config.rank,
            regularization=config.penalty / config.zero_weight,
            iterations=config.sweeps,
            use_cg=approximate,
            num_threads=1,
            random_state=0,
        )
        fit = partial(peer.fit, confidence, show_progress=False)
        theirs = timed(f"peer: implicit ({solver})", fit)
        print(f"  Peerwell takes {ours / theirs:.2f} times as long (aim: 1.5)")


def main() -> None:
    export = data_file("communities/travel.csv.gz")
    with tempfile.TemporaryDirectory() as tmp, peerwell.Community(Path(tmp, "w")) as community:
        community.ingest(export)
        history = read_history(community.database)
    moment = Moment(history, len(history), history.posts.day[-1])
    activity = Activity.of(moment.latest(len(history)))
    table = activity.count(MEMBER_THREAD, activity.sizes())
    print(f"{table.shape[0]:,} members, {table.shape[1]:,} threads, {table.nnz:,} pairs")
    with threadpool_limits(1):
        fit_factors({MEMBER_THREAD: table}, FactorConfig(sweeps=1))  # loads the kernels
        for rank in (10, 32):
            compare({MEMBER_THREAD: table}, FactorConfig(rank=rank))
    threads = np.random.default_rng(0).integers(len(history.threads), size=200)
    latency("also belongs in (limit: 50 ms)", partial(linked_groups, moment, count=3), threads)


if __name__ == "__main__":
    main()
