import math

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from peerwell.errors import InputError
from peerwell.labelling.resolution import RESOLUTIONS, answers_wanted, resolve
from peerwell.labelling.schemes import MENTIONS, YES_NO, Option, Scheme, load_scheme
from peerwell.stats.agreement import agreements, cohen_kappa, fleiss_kappa
from peerwell.stats.sampling import most_uncertain, stratified


def test_cohen_agrees_with_scikit_learn():
    ratings = np.random.default_rng(0).integers(0, 3, (200, 2))
    ratings[:120, 1] = ratings[:120, 0]
    found = cohen_kappa(ratings)
    assert found.value == pytest.approx(cohen_kappa_score(*ratings.T))
    assert found.value - 0.15 < found.low < found.value < found.high < found.value + 0.15


def test_fleiss_matches_a_worked_case():
    # Pairs agree 2/3 of the time, and chance gives 1/2.
    assert fleiss_kappa([[0, 0, 0], [1, 1, 1], [0, 0, 1], [0, 1, 1]]).value == pytest.approx(1 / 3)
    assert math.isnan(fleiss_kappa([[1, 1]] * 5).value)


def test_a_third_answer_does_not_count_toward_agreement():
    items = [{"a": "yes", "b": "yes"}, {"b": "no", "a": "no"}, {"a": "yes", "b": "no"}] * 5
    thirds = [item | {"c": "no"} for item in items]
    assert agreements(thirds, YES_NO.classes) == agreements(items, YES_NO.classes)
    assert [row.between for row in agreements(items, YES_NO.classes)] == [(), ("a", "b")]


@pytest.mark.parametrize(
    ("answers", "wanted", "sets"),
    [
        ("author", 1, [None] * 4),
        ("author author worry", 0, [(True, "author")] * 4),
        ("author relative", 0, [(True, None)] * 4),
        ("author worry", 1, [None, (True, "author"), (False, "worry"), None]),
        ("author worry worry", 0, [None, (True, "author"), (False, "worry"), (False, "worry")]),
    ],
)
def test_the_four_sets(answers, wanted, sets):
    assert answers_wanted(MENTIONS, answers.split()) == wanted
    assert [resolve(MENTIONS, answers.split(), name) for name in RESOLUTIONS] == sets


def test_three_classes():
    scheme = Scheme("?", tuple(Option(n, key, "", n) for key, n in enumerate("abc")), "a")
    assert resolve(scheme, "abc", "tie-break") is None
    assert resolve(scheme, "bc", "conflict-as-positive") == (False, None)


def test_strata_share_a_sample_equally_and_at_random():
    strata = np.repeat(["a", "b", "c"], [100, 30, 2])
    rows = stratified(strata, 22, seed=1)
    assert np.unique(strata[rows], return_counts=True)[1].tolist() == [10, 10, 2]
    assert rows.tolist() == stratified(strata, 22, seed=1).tolist()
    times = np.bincount(np.concatenate([stratified(strata, 22, seed) for seed in range(500)]))
    assert np.abs(times[:100] / 500 - 0.1).max() < 0.06


def test_uncertainty_takes_the_nearest_to_a_half():
    assert set(most_uncertain([0.1, 0.45, 0.9, 0.6], 2, seed=0)) == {1, 3}


def test_a_scheme_from_a_file(tmp_path):
    path = tmp_path / "scheme.toml"
    written = """question = "Kind?"\npositive = "good"\noptions = [
        {name = "very kind", key = 1, class = "good", help = ""},
        {name = "rude", key = "2", class = "bad", help = ""}]"""
    path.write_text(written)
    assert load_scheme(path).option("Very_Kind").class_ == "good"
    for old, new, problem in [('"2"', "1", "digit"), ("bad", "good", "two classes")]:
        path.write_text(written.replace(old, new))
        with pytest.raises(InputError, match=problem):
            load_scheme(path)
