"""The mathematics: encodings, kernels, fits and measures."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array
from scipy.special import ndtri

from peerwell.errors import InputError
from peerwell.research.factors import kernels
from peerwell.research.factors.config import FactorConfig
from peerwell.research.factors.encodings import Encoder, PowerLaw, fit_power_law
from peerwell.research.factors.link import LinkLoss
from peerwell.research.factors.model import draw_prior, fit_factors, mix
from peerwell.research.factors.relations import MEMBER_GROUP, RELATIONS
from peerwell.research.factors.trials import expected_ranks, symmetric

SIZES = {"member": 14, "thread": 11, "group": 6, "forum": 3}


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def counts(random):
    shapes = {name: [SIZES[kind] for kind in name] for name in RELATIONS}
    return {
        name: csr_array(random.zipf(2.3, shape) * (random.random(shape) < 0.3), dtype=float)
        for name, shape in shapes.items()
    }


@pytest.fixture(scope="module")
def planted():
    values = np.arange(1.0, 100_000)
    chances = np.maximum(values, 4) ** -2.3
    return np.random.default_rng(1).choice(values, 20_000, p=chances / chances.sum())


def test_a_planted_power_law_is_recovered(planted):
    law = fit_power_law(planted)
    assert (law.slope, law.plateau) == (pytest.approx(-2.3, abs=0.03), 4)


def test_the_tail_is_what_the_chances_leave():
    law, values = PowerLaw(-2.3, 4), np.arange(1.0, 30)
    assert law.tail(values) == pytest.approx(1 - np.cumsum(law.chance(values)))


def test_natural_and_binary_encodings():
    values = np.array([1.0, 7.0])
    assert Encoder("N", values, 0.1).encode(values) == pytest.approx([0.2, 1.4])
    assert Encoder("B", values, 0.1).encode(values) == pytest.approx([1, 1])


def test_the_transform_is_nearly_normal_and_exactly_so_with_ties_broken(planted, random):
    encoder = Encoder("T", planted, 1.0)
    targets, law = encoder.encode(planted), encoder.law
    assert (targets.mean(), targets.std()) == pytest.approx((0.02, 0.95), abs=0.04)
    assert stats.skew(targets) < 0.4 < 10 < stats.skew(planted)
    untied = -ndtri(law.tail(planted) + random.random(len(planted)) * law.chance(planted))
    assert stats.kstest(untied, "norm").pvalue > 0.05


def test_ties_narrow_the_transform(random):
    values = random.zipf(2.35, 20_000).astype(float)  # about 70% are ones
    assert Encoder("T", values, 1.0).encode(values).std() == pytest.approx(0.76, abs=0.04)


def test_the_link_undoes_the_transform_and_levels_off(planted):
    encoder, values = Encoder("L", planted, 0.05), np.array([4.0, 10.0, 50.0])
    assert encoder.link(encoder.encode(values))[0] == pytest.approx(values, rel=0.02)
    points = np.linspace(-3, 5, 50)
    slopes = (encoder.link(points + 1e-6)[0] - encoder.link(points - 1e-6)[0]) / 2e-6
    assert encoder.link(points)[1] == pytest.approx(slopes, rel=1e-6)
    assert encoder.link(np.array([40.0]))[0] == pytest.approx(2 * planted.max())


def test_the_link_loss_has_the_right_gradient_and_falls(counts, random):
    model = fit_factors(counts, FactorConfig("pcpmf", "L", rank=3))
    assert np.all(np.diff(model.trace) <= 0) and model.trace[-1] < model.trace[0]
    loss = LinkLoss(model.problem, random)
    point, way = random.normal(0, 0.5, (2, len(loss.pack(model.states[0].factors))))
    slope = (loss(point + 1e-6 * way)[0] - loss(point - 1e-6 * way)[0]) / 2e-6
    assert loss(point)[1] @ way == pytest.approx(slope, rel=1e-7)


def test_pair_products_agree_with_numpy(counts, random):
    table = counts[MEMBER_GROUP]
    left, right = (random.normal(size=(size, 4)) for size in table.shape)
    found = kernels.pair_products(left, right, table.indptr, table.indices)
    assert found == pytest.approx((left @ right.T)[table.nonzero()])


def test_add_links_agrees_with_numpy(counts, random):
    table, columns = counts[MEMBER_GROUP], np.array([0, 2, 3])
    partners, wide = random.normal(size=(6, 3)), np.zeros((6, 4))
    wide[:, columns] = partners
    systems, pulls = np.zeros((14, 4, 4)), np.zeros((14, 4))
    links = table.indptr, table.indices, table.data
    kernels.add_links(systems, pulls, *links, partners, columns, 0.7)
    outer = np.einsum("rp,pi,pj->rij", table.toarray() > 0, wide, wide)
    assert systems == pytest.approx(0.7 * np.tril(outer))
    assert pulls == pytest.approx(table @ wide)


def test_solve_rows_agrees_with_numpy(random):
    roots = random.normal(size=(5, 4, 9))
    systems, (pulls, noise) = roots @ roots.mT, random.normal(size=(2, 5, 4, 1))
    twin = np.linalg.solve(systems, pulls) + np.linalg.solve(np.linalg.cholesky(systems).mT, noise)
    found = pulls[..., 0].copy()
    kernels.solve_rows(np.tril(systems), found, noise[..., 0].copy())
    assert found == pytest.approx(twin[..., 0])


@pytest.mark.parametrize("encoding", "NBT")
@pytest.mark.parametrize(("method", "width"), [("pmf", 15), ("pcpmf", 7), ("cpmf", 5)])
def test_the_loss_never_rises_and_equals_the_dense_sum(counts, method, width, encoding):
    model = fit_factors(counts, FactorConfig(method, encoding, 5, penalty=0.5, sweeps=40))
    factors, problem = model.states[0].factors, model.problem
    assert factors["member"].shape == (14, width)
    assert np.all(np.diff(model.trace) <= 1e-9) and model.converged
    loss = 0.5 * sum(np.sum(rows**2) for rows in factors.values())
    for name, table in counts.items():
        left, right = (problem.profiles(factors, kind, name) for kind in name)
        linked = table.toarray() > 0
        targets = np.where(linked, problem.targets[name].toarray(), problem.encoders[name].zero)
        loss += np.sum(np.where(linked, 1, 0.3) * (targets - left @ right.T) ** 2)
    assert model.trace[-1] == pytest.approx(loss / 2)


def test_folding_in_a_fitted_member_gives_their_row(counts):
    model = fit_factors(counts, FactorConfig("pcpmf", "T", 5, sweeps=300))
    (state,), problem = model.states, model.problem
    folded = problem.conditional(state, "member").solve(problem.links["member"])
    assert folded == pytest.approx(state.factors["member"], abs=1e-3)


def test_priors_are_drawn_around_the_rows(random):
    rows = random.multivariate_normal([1, -2], [[1, 0.5], [0.5, 2]], 20_000)
    prior = draw_prior(rows, random)
    assert prior.mean == pytest.approx([1, -2], abs=0.05)
    assert np.linalg.inv(prior.precision).ravel() == pytest.approx([1, 0.5, 0.5, 2], abs=0.1)


def test_gibbs_averages_predictions_and_refuses_the_link(counts):
    config = FactorConfig("bayesian-cpmf", rank=3)
    model = fit_factors(counts, config)
    left, right = (model.profiles(k, MEMBER_GROUP, np.arange(SIZES[k])) for k in MEMBER_GROUP)
    each = [state.factors["member"] @ state.factors["group"].T for state in model.states]
    assert left @ right.T == pytest.approx(np.mean(each, axis=0))
    assert not np.allclose(each[0], each[1])
    with pytest.raises(InputError, match="Try T"):
        fit_factors(counts, replace(config, encoding="L"))


def test_the_mixture_moves_to_the_shared_model_as_more_is_known():
    mixed = mix([np.ones((3, 1)), np.zeros((3, 1))], "member", np.array([0, 10, 90]))
    assert mixed.ravel() == pytest.approx([0, 0.5, 0.9])


def ranks_of(scores):
    return expected_ranks(scores[:, 0], scores[:, 1:], np.ones(scores[:, 1:].shape, bool))


def test_mr30_of_random_and_constant_scores(random):
    first, second = map(ranks_of, random.random((2, 10_000, 200)))
    assert first.expected.mean() == pytest.approx(16, abs=0.25)
    assert symmetric(first, second).expected.mean() == pytest.approx(21, abs=0.25)
    constant = ranks_of(np.zeros((3, 50)))
    assert np.array(symmetric(constant, constant)).tolist() == [[16] * 3, [1] * 3]


def test_mr30_with_ties_agrees_with_a_simulation(random):
    scores = random.integers(5, size=200).astype(float)
    scores[0] = 3
    rivals = random.choice(scores[1:], (20_000, 30)) + random.random((20_000, 30))
    simulated = 1 + (rivals > 3 + random.random((20_000, 1))).sum(axis=1).mean()
    assert ranks_of(scores[None]).expected[0] == pytest.approx(simulated, abs=0.1)
