import numpy as np
import pytest
from scipy.sparse import csr_array

from peerwell.errors import InputError
from peerwell.topics import LdaConfig, fit_lda


@pytest.fixture(scope="module")
def planted():
    random = np.random.default_rng(0)
    topics = random.dirichlet(np.full(80, 0.1), 4)
    shares = random.dirichlet(np.full(4, 0.1), 300)
    counts = csr_array(random.multinomial(60, shares @ topics))
    return topics, shares, counts, fit_lda(counts, LdaConfig(topics=4))


def test_the_objective_never_falls(planted):
    model = planted[-1]
    assert model.converged
    assert np.diff(model.trace).min() > 0


def test_planted_topics_and_shares_are_recovered(planted):
    topics, shares, counts, model = planted
    distance = np.abs(topics[:, None] - model.topic_words).sum(axis=2) / 2
    assert distance.min(axis=1).max() < 0.1
    assert np.abs(model.infer(counts)[:, distance.argmin(axis=1)] - shares).mean() < 0.05


def test_texts_are_inferred_each_alone(planted):
    *_, counts, model = planted
    np.testing.assert_allclose(model.infer(counts[:3]), model.infer(counts)[:3])
    np.testing.assert_allclose(model.infer(csr_array((1, 80))), 0.25)


def test_a_fit_repeats_and_cannot_be_changed(planted):
    *_, counts, model = planted
    assert fit_lda(counts, model.config).trace == model.trace
    with pytest.raises(ValueError, match="read-only"):
        model.topic_words[0, 0] = 1


def test_bad_input_is_refused(planted):
    with pytest.raises(InputError, match="have words"):
        fit_lda(csr_array((3, 5)), LdaConfig())
    with pytest.raises(InputError, match="vocabulary"):
        planted[-1].infer(csr_array((1, 5)))
    with pytest.raises(InputError, match="above zero"):
        LdaConfig(topics=0)
