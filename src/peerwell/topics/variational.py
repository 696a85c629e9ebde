"""What the variational models share: the E step on every core, and Dirichlet arithmetic.

A model's `beta` is (words, dialects, topics), and sums to 1 over words. LDA has one dialect.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csr_array
from scipy.special import digamma, gammaln, polygamma

from peerwell.arrays import Floats, Ints
from peerwell.errors import InputError
from peerwell.frames import Frame, as_numbers, is_frame

STEPS_A_ROUND = 3
SETTLING_ROUNDS = 10  # in which priors stay as given, and a small gain does not end the fit
_INFERENCE_STEPS = 25
_CELLS_A_THREAD = 20_000  # fewer do not repay a thread and its table of counts

Result = TypeVar("Result")


class Posterior(NamedTuple):
    gamma: Floats  # (texts, topics)
    eta: Floats  # (texts, dialects, 1), or with a column for each topic
    tokens: Floats  # (texts, dialects, topics) expected counts

    def topic_shares(self) -> Floats:
        return normalised(self.gamma, axis=1)

    def mixture(self) -> Floats:
        """(texts, dialects, topics): the chance that a text's next token comes from each."""
        return self.topic_shares()[:, None] * normalised(self.eta, axis=1)


def as_counts(counts: csr_array | Frame) -> csr_array:
    """From a matrix, or from a frame with a column for each word, where a gap is 0."""
    if is_frame(counts):
        counts = np.nan_to_num(as_numbers(counts, "Word counts"))
    try:
        return csr_array(counts, dtype=float)
    except (TypeError, ValueError):
        raise InputError("Give word counts: a row for each text, and a column a word.") from None


def checked_counts(counts: csr_array) -> csr_array:
    counts = as_counts(counts)
    if not counts.sum() > 0 or (counts.data < 0).any():
        raise InputError(
            "A topic model needs word counts, none below zero. Give it texts that have words."
        )
    return counts


def normalised(values: Floats, axis: int = 0) -> Floats:
    shares: Floats = values / values.sum(axis=axis, keepdims=True)
    return shares


def in_threads(work: Callable[[int, int], Result], starts: Ints) -> list[Result]:
    """Share texts evenly by size. Unlike numba's own pool, this is safe from any thread."""
    from numba.core import config

    threads = min(vars(config)["NUMBA_NUM_THREADS"], int(starts[-1]) // _CELLS_A_THREAD)
    if threads < 2:
        return [work(0, len(starts) - 1)]
    cuts = np.searchsorted(starts, np.arange(threads) * starts[-1] / threads).tolist()
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda span: work(*span), pairwise([*cuts, len(starts) - 1])))


def even_posterior(texts: int, beta: Floats, by_topic: bool = False) -> Posterior:
    _, dialects, topics = beta.shape
    return Posterior(
        np.ones((texts, topics)),
        np.ones((texts, dialects, topics if by_topic else 1)),
        np.zeros((texts, dialects, topics)),
    )


def e_step(
    counts: csr_array,
    table: Floats,
    alpha: Floats,
    lam: Floats,
    posterior: Posterior,
    steps: int = STEPS_A_ROUND,
    learning: bool = True,
) -> tuple[float, Floats]:
    """Improve `posterior` in place. Returns sum n ln Z and the words' expected counts."""
    from peerwell.topics.kernels import sweep

    starts, words = counts.indptr.astype(np.int64), counts.indices.astype(np.int64)
    table = np.require(table, float, ["C", "W"])
    alpha, lam = np.array(alpha), np.broadcast_to(lam, posterior.eta.shape[:2]).copy()

    def work(first: int, last: int) -> tuple[float, Floats]:
        found = np.zeros((len(table) if learning else 0, *table.shape[1:]))
        cells = starts, words, counts.data
        return sweep(first, last, *cells, table, alpha, lam, *posterior, found, steps), found

    (fit, found), *others = in_threads(work, starts)
    for more_fit, more_found in others:
        fit += more_fit
        found += more_found
    return fit, found


def infer(
    counts: csr_array, table: Floats, alpha: Floats, lam: Floats, by_topic: bool = False
) -> Posterior:
    """Texts do not affect each other, and an empty one gets the prior."""
    counts = as_counts(counts)
    if counts.shape[1] != len(table):
        raise InputError("These counts have other words than the model. Use its vocabulary.")
    posterior = even_posterior(counts.shape[0], table, by_topic)
    e_step(counts, table, alpha, lam, posterior, _INFERENCE_STEPS, learning=False)
    return posterior


def expected_log(posterior: Floats) -> Floats:
    expected: Floats = digamma(posterior) - digamma(posterior.sum(axis=1, keepdims=True))
    return expected


def divergence(posterior: Floats, prior: Floats) -> float:
    """The sum over rows of KL(Dirichlet(posterior) || Dirichlet(prior))."""
    whole = gammaln(posterior.sum(axis=1)) - gammaln(prior.sum(axis=-1))
    parts = gammaln(prior) - gammaln(posterior) + (posterior - prior) * expected_log(posterior)
    return float(whole.sum() + parts.sum())


def fitted_prior(prior: Floats, posterior: Floats) -> Floats:
    """Fixed-point steps towards the Dirichlet that best explains the rows (Minka 2000)."""
    mean_log = expected_log(posterior).mean(axis=0)
    for _ in range(10):
        goal = digamma(prior.sum()) + mean_log
        prior = np.where(goal > -2.22, np.exp(goal) + 0.5, -1 / (np.minimum(goal, -1) + 0.5772))
        for _ in range(4):
            prior = prior - (digamma(prior) - goal) / polygamma(1, prior)
    return prior


def has_converged(trace: Sequence[float], tolerance: float) -> bool:
    return len(trace) > SETTLING_ROUNDS and abs(trace[-1] - trace[-2]) < tolerance * abs(trace[-1])


def token_lists(counts: csr_array) -> tuple[Ints, Ints]:
    """Where each text starts, and the word of every token."""
    repeats = counts.data.astype(np.int64)
    if (repeats != counts.data).any():
        raise InputError("This model takes tokens one at a time. Give it whole counts.")
    starts = np.concatenate([[0], np.cumsum(repeats)])[counts.indptr]
    return starts, np.repeat(counts.indices.astype(np.int64), repeats)
