"""Encoding L: squared relative error in counts, through the power-law link, by L-BFGS."""

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from peerwell.arrays import Floats
from peerwell.research.factors.kernels import pair_products
from peerwell.research.factors.problem import Factors, Problem, with_data

_ZEROS_PER_LINK = 4
_WHOLE_TABLE = 50_000  # cells; in a larger table, a weighted sample stands for the zeros


class LinkLoss:
    """The loss and its gradient, as a function of all factors in one vector."""

    def __init__(self, problem: Problem, random: np.random.Generator) -> None:
        self._problem = problem
        self._cells = {
            name: _with_zeros(table, problem.config.zero_weight, random)
            for name, table in problem.counts.items()
        }

    def pack(self, factors: Factors) -> Floats:
        return np.concatenate([factors[kind].ravel() for kind in self._problem.sizes])

    def unpack(self, vector: Floats) -> Factors:
        sizes = self._problem.sizes
        ends = np.cumsum([size * self._problem.width(kind) for kind, size in sizes.items()])
        parts = zip(sizes, np.split(vector, ends[:-1]), strict=True)
        return {kind: part.reshape(sizes[kind], -1) for kind, part in parts}

    def __call__(self, vector: Floats) -> tuple[float, Floats]:
        problem, factors = self._problem, self.unpack(vector)
        gradient = problem.config.penalty * vector
        loss, slopes_of = float(gradient @ vector) / 2, self.unpack(gradient)
        for name, (cells, weights) in self._cells.items():
            left, right = (problem.profiles(factors, kind, name) for kind in name)
            predicted = pair_products(left, right, cells.indptr, cells.indices)
            counts, slopes = problem.encoders[name].link(predicted)
            errors = counts - cells.data
            loss += float(weights @ errors**2) / 2
            pulls = with_data(cells, weights * errors * slopes)
            for kind, change in zip(name, (pulls @ right, pulls.T @ left), strict=True):
                slopes_of[kind][:, problem.columns(kind, name)] += change
        return loss, gradient


def fit_link(
    problem: Problem, start: Factors, random: np.random.Generator
) -> tuple[Factors, list[float]]:
    """The factors, and the loss after each step."""
    loss = LinkLoss(problem, random)
    vector = loss.pack(start)
    trace = [loss(vector)[0]]
    result = minimize(
        loss,
        vector,
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": problem.config.link_steps, "maxcor": 4},
        callback=lambda intermediate_result: trace.append(float(intermediate_result.fun)),
    )
    return loss.unpack(result.x), trace


def _with_zeros(
    table: csr_array, zero_weight: float, random: np.random.Generator
) -> tuple[csr_array, Floats]:
    """The table with some zeros stored, and the weight of each cell's squared error."""
    height, width = table.shape
    linked = np.repeat(np.arange(height), np.diff(table.indptr)) * width + table.indices
    size = min(height * width, max(_WHOLE_TABLE, _ZEROS_PER_LINK * table.nnz))
    cells = np.union1d(linked, random.choice(height * width, size, replace=False))
    counts = np.zeros(len(cells))
    counts[np.searchsorted(cells, linked)] = table.data
    stands_for = (height * width - table.nnz) / max(len(cells) - table.nnz, 1)
    weights = np.where(counts > 0, np.maximum(counts, 1) ** -2.0, zero_weight * stands_for)
    starts = np.searchsorted(cells, np.arange(height + 1) * width)
    indices = (array.astype(table.indices.dtype) for array in (cells % width, starts))
    return csr_array((counts, *indices), shape=table.shape), weights
