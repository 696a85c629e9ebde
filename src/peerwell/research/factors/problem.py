"""The weighted least-squares problem that every model shares.

Each kind of entity has a matrix of factors: first the shared columns, then a block for each of its
relations. Pairs with no posts count as weighted zeros, through Gram matrices, never cell by cell.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats, Ints
from peerwell.research.factors import kernels
from peerwell.research.factors.config import FactorConfig
from peerwell.research.factors.encodings import Encoder
from peerwell.research.factors.relations import Counts, Relation

Factors = dict[str, Floats]

_BATCH_CELLS = 2**16  # of the systems solved at once, which then stay in the processor's cache


class Prior(NamedTuple):
    precision: Floats
    mean: Floats


class State(NamedTuple):
    """A least-squares solution, or one Gibbs draw."""

    factors: Factors
    priors: dict[str, Prior]
    precisions: dict[Relation, float]


class Problem:
    def __init__(self, counts: Counts, config: FactorConfig) -> None:
        self.counts, self.config = counts, config
        self.encoders = {name: Encoder.of(config.encoding, table) for name, table in counts.items()}
        self.targets = self.encode(counts)
        self.sizes = {
            kind: size
            for name, table in counts.items()
            for kind, size in zip(name, table.shape, strict=True)
        }
        self.links = {kind: facing(kind, self.targets) for kind in self.sizes}

    def encode(self, counts: Counts) -> Counts:
        return {
            name: with_data(table, self.encoders[name].encode(table.data))
            for name, table in counts.items()
        }

    def width(self, kind: str) -> int:
        shared = self.config.shared
        return shared + (self.config.rank - shared) * len(self.links[kind])

    def columns(self, kind: str, relation: Relation) -> Ints:
        columns, shared = np.arange(self.config.rank), self.config.shared
        columns[shared:] += (self.config.rank - shared) * list(self.links[kind]).index(relation)
        return columns

    def profiles(self, factors: Factors, kind: str, relation: Relation) -> Floats:
        """The columns that a relation uses."""
        return factors[kind].take(self.columns(kind, relation), axis=1)

    def squared_error(self, factors: Factors, relation: Relation) -> float:
        """Weighted, over every pair."""
        left, right = (self.profiles(factors, kind, relation) for kind in relation)
        table, zero = self.targets[relation], self.encoders[relation].zero
        predicted = kernels.pair_products(left, right, table.indptr, table.indices)
        as_zeros = (
            zero**2 * len(left) * len(right)
            - 2 * zero * left.sum(axis=0) @ right.sum(axis=0)
            + np.sum((left.T @ left) * (right.T @ right))
            - np.sum((zero - predicted) ** 2)
        )
        return float(np.sum((table.data - predicted) ** 2) + self.config.zero_weight * as_zeros)

    def conditional(self, state: State, kind: str) -> "Conditional":
        prior = state.priors[kind]
        system, pull = prior.precision.copy(), prior.precision @ prior.mean
        partners = {}
        for relation in self.links[kind]:
            other = relation[1 - relation.index(kind)]
            rows = partners[relation] = self.profiles(state.factors, other, relation)
            columns = self.columns(kind, relation)
            weight = state.precisions[relation] * self.config.zero_weight
            system[np.ix_(columns, columns)] += weight * rows.T @ rows
            if zero := self.encoders[relation].zero:
                pull[columns] += weight * zero * rows.sum(axis=0)
        return Conditional(self, kind, state.precisions, partners, system, pull)


@dataclass(frozen=True)
class Conditional:
    """What one kind's rows should be, with all other factors fixed. Fitting and fold-in use it."""

    problem: Problem
    kind: str
    precisions: dict[Relation, float]
    partners: dict[Relation, Floats]
    system: Floats  # of a row with no links
    pull: Floats

    def solve(self, links: Counts, random: np.random.Generator | None = None) -> Floats:
        """The best row for each row of encoded links or, given `random`, a posterior draw."""
        weight = self.problem.config.zero_weight
        rows = np.tile(self.pull, (next(iter(links.values())).shape[0], 1))
        noise = np.zeros(rows.shape) if random is None else random.standard_normal(rows.shape)
        terms = [
            (
                table.indptr,
                table.indices,
                self.precisions[name] * (table.data - weight * self.problem.encoders[name].zero),
                self.partners[name],
                self.problem.columns(self.kind, name),
                self.precisions[name] * (1 - weight),
            )
            for name, table in links.items()
        ]
        step = max(_BATCH_CELLS // self.system.size, 1)
        for first in range(0, len(rows), step):
            batch = rows[first : first + step]
            systems = np.tile(self.system, (len(batch), 1, 1))
            for term in terms:
                kernels.add_links(systems, batch, term[0][first:], *term[1:])
            kernels.solve_rows(systems, batch, noise[first:])
        return rows


def facing(kind: str, tables: Counts) -> Counts:
    """The tables that involve a kind, turned so that it is their rows."""
    return {
        name: table if name[0] == kind else table.T.tocsr()
        for name, table in tables.items()
        if kind in name
    }


def with_data(table: csr_array, data: Floats) -> csr_array:
    return csr_array((data, table.indices, table.indptr), shape=table.shape)
