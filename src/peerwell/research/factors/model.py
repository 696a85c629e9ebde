"""PMF, collective PMF and partly collective PMF, by least squares or Gibbs sampling.

Crain (2012), chapter 6. A relation predicts d = u . v over its columns, and the loss is
sum w (R - d)^2 / 2 + penalty |factors|^2 / 2. Unlike the thesis, pairs with no posts train as
zeros of lower weight, and rows are solved exactly instead of by gradient descent.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import wishart

from peerwell.arrays import Floats, Ints
from peerwell.errors import InputError
from peerwell.research.factors.config import FactorConfig
from peerwell.research.factors.link import fit_link
from peerwell.research.factors.problem import Prior, Problem, State
from peerwell.research.factors.relations import Counts, Relation

_SETTLED = 1e-3  # a relative change of the loss in one step
# How many links make CPMF and PCPMF count alike: where the thesis saw one overtake the other.
_EVEN_AT = {"member": 10, "thread": 5}


@dataclass(frozen=True)
class FactorModel:
    problem: Problem
    states: list[State]
    trace: list[float]  # the loss after each step; for a Bayesian model, of its starting fit

    @property
    def converged(self) -> bool:
        return len(self.trace) > 1 and self.trace[-2] - self.trace[-1] <= _SETTLED * self.trace[-1]

    def profiles(self, kind: str, relation: Relation, ids: Ints) -> Floats:
        return self.join([state.factors[kind][ids] for state in self.states], kind, relation)

    def join(self, draws: list[Floats], kind: str, relation: Relation) -> Floats:
        """Draws side by side, so that a product of two profiles is the mean prediction."""
        columns = self.problem.columns(kind, relation)
        joined: Floats = np.hstack([rows[:, columns] for rows in draws]) / np.sqrt(len(draws))
        return joined


def experts(config: FactorConfig) -> list[FactorConfig]:
    """The models that a method is made of."""
    methods = ("cpmf", "pcpmf") if config.method == "mixture" else (config.method,)
    return [replace(config, method=method) for method in methods]


def mix(predictions: list[Floats], kind: str, links: Ints) -> Floats:
    """Join experts' tables. The more `links` a row has, the more the fully shared model counts."""
    if len(predictions) == 1:
        return predictions[0]
    trust = (links / (links + _EVEN_AT.get(kind, _EVEN_AT["member"])))[:, None]
    mixed: Floats = trust * predictions[0] + (1 - trust) * predictions[1]
    return mixed


def fit_factors(counts: Counts, config: FactorConfig) -> FactorModel:
    """Fit one of a method's `experts`."""
    if not config.can_be_fitted:
        raise InputError("Bayesian models cannot use encoding L. Try T.")
    problem, random = Problem(counts, config), np.random.default_rng(config.seed)
    state, trace = _least_squares(problem, random)
    if config.encoding == "L":
        factors, trace = fit_link(problem, state.factors, random)
        state = state._replace(factors=factors)
    states = _gibbs(problem, state, random) if config.bayesian else [state]
    return FactorModel(problem, states, trace)


def _least_squares(problem: Problem, random: np.random.Generator) -> tuple[State, list[float]]:
    penalty = problem.config.penalty
    state = State({}, {}, dict.fromkeys(problem.counts, 1.0))
    for kind, size in problem.sizes.items():
        width = problem.width(kind)
        state.factors[kind] = random.normal(0.0, 0.1, (size, width))
        state.priors[kind] = Prior(penalty * np.eye(width), np.zeros(width))
    trace = []
    for _ in range(problem.config.sweeps):
        for kind, links in problem.links.items():
            state.factors[kind] = problem.conditional(state, kind).solve(links)
        error = sum(problem.squared_error(state.factors, name) for name in problem.counts)
        length = sum(float(np.vdot(rows, rows)) for rows in state.factors.values())
        trace.append((error + penalty * length) / 2)
    return state, trace


def _gibbs(problem: Problem, state: State, random: np.random.Generator) -> list[State]:
    kept = []
    for sweep in range(2 * problem.config.draws):
        precisions = {
            name: random.gamma(1 + np.prod(table.shape) / 2)
            / (1 + problem.squared_error(state.factors, name) / 2)
            for name, table in problem.counts.items()
        }
        priors = {kind: draw_prior(rows, random) for kind, rows in state.factors.items()}
        state = State(dict(state.factors), priors, precisions)
        for kind, links in problem.links.items():
            state.factors[kind] = problem.conditional(state, kind).solve(links, random)
        if sweep >= problem.config.draws:
            kept.append(state)
    return kept


def draw_prior(rows: Floats, random: np.random.Generator) -> Prior:
    """A draw from the Normal-Wishart posterior of the rows' mean and precision."""
    (count, width), mean = rows.shape, rows.mean(axis=0)
    scatter = (rows - mean).T @ (rows - mean) + 2 * count / (count + 2) * np.outer(mean, mean)
    scale = np.linalg.inv(np.eye(width) + scatter)
    precision = np.atleast_2d(wishart.rvs(width + count, scale, random_state=random))
    root = np.linalg.cholesky((count + 2) * precision)
    offset = np.linalg.solve(root.T, random.standard_normal(width))
    return Prior(precision, count * mean / (count + 2) + offset)
