"""The inner loops. Importing this loads numba, so it is imported on use."""

import numpy as np
from numba import njit

from peerwell.arrays import Floats, Ints


@njit(cache=True, nogil=True, fastmath=True)
def pair_products(left: Floats, right: Floats, starts: Ints, columns: Ints) -> Floats:
    """left @ right.T at the cells of a CSR matrix."""
    products = np.empty(len(columns))
    for row in range(len(left)):
        for cell in range(starts[row], starts[row + 1]):
            other, total = right[columns[cell]], 0.0
            for k in range(len(other)):
                total += left[row, k] * other[k]
            products[cell] = total
    return products


@njit(cache=True, nogil=True, fastmath=True)
def add_links(
    systems: Floats,
    pulls: Floats,
    starts: Ints,
    links: Ints,
    gains: Floats,
    partners: Floats,
    columns: Ints,
    weight: float,
) -> None:
    """For each row's links to partners v, add weight v v' to the lower triangle of its system
    and gain v to its pull, in the given (rising) columns."""
    rank = len(columns)
    outer, pull = np.empty((rank, rank)), np.empty(rank)
    for row in range(len(pulls)):
        if starts[row] == starts[row + 1]:
            continue
        outer[:] = 0.0
        pull[:] = 0.0
        for cell in range(starts[row], starts[row + 1]):
            partner, gain = partners[links[cell]], gains[cell]
            for i in range(rank):
                value = partner[i]
                pull[i] += gain * value
                for j in range(rank):  # whole rows vectorise better than a triangle
                    outer[i, j] += value * partner[j]
        for i in range(rank):
            pulls[row, columns[i]] += pull[i]
            for j in range(i + 1):
                systems[row, columns[i], columns[j]] += weight * outer[i, j]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def solve_rows(systems: Floats, pulls: Floats, noise: Floats) -> None:
    """Overwrite each pull h with A^-1 h + C'^-1 noise, and its system A = C C' with scratch.

    With standard normal noise, that is a draw from Normal(A^-1 h, A^-1).
    """
    width = pulls.shape[1]
    inverse = np.empty(width)  # of C's diagonal
    for row in range(len(pulls)):
        root, x = systems[row], pulls[row]
        for i in range(width):
            diagonal, forward = root[i, i], x[i]
            for j in range(i):
                total = root[i, j]
                for k in range(j):
                    total -= root[i, k] * root[j, k]
                root[i, j] = total = total * inverse[j]
                diagonal -= total * total
                forward -= total * x[j]
            inverse[i] = 1.0 / np.sqrt(diagonal)
            x[i] = forward * inverse[i]
        for i in range(width):
            x[i] += noise[row, i]
        for i in range(width - 1, -1, -1):
            x[i] = value = x[i] * inverse[i]
            for k in range(i):
                x[k] -= root[i, k] * value
