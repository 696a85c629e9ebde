"""Link prediction and factorisation on the user's own tables."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import roc_auc_score

from peerwell.errors import InputError, NotFoundError
from peerwell.factors import FactorConfig, fit_factors
from peerwell.links import LinkConfig, fit_links


def circles():
    """Ties fall within six circles of twelve."""
    random = np.random.default_rng(0)
    source = random.integers(72, size=900)
    target = source // 12 * 12 + random.integers(12, size=900)
    return pd.DataFrame({"source": source, "target": target, "period": np.arange(900) // 150})


def test_links_are_predicted_within_the_planted_circles():
    found = fit_links(circles()).predict()
    within = found["source"].cast(int) // 12 == found["target"].cast(int) // 12
    assert roc_auc_score(within, found["chance"]) > 0.8
    assert roc_auc_score(within, found["activity"]) < 0.6
    assert found["chance"].is_sorted(descending=True)


def test_dates_arrays_and_float_ids_give_the_same_links():
    ties = circles()
    expected = fit_links({name: ties[name].to_numpy() for name in ties}).predict()
    dated = ties.astype(float).assign(period=pd.to_datetime(ties["period"] * 7, unit="D"))
    assert fit_links(dated).predict().equals(expected)


def test_asked_pairs_keep_their_order_however_many_members_they_have():
    model = fit_links(circles())
    best, tied = model.predict().row(0), circles().query("source != target").iloc[-1]
    strangers = [(f"a{n}", f"b{n}") for n in range(800)]
    rows = [(str(tied.source), str(tied.target)), *strangers, (best[1], best[0])]
    chances = model.predict(pl.DataFrame(rows, ["source", "target"], orient="row"))["chance"]
    assert chances[0] is None and chances[1] < chances[-1] == pytest.approx(best[2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda it: it.drop(columns="period"), "no column period"),
        (lambda it: it.assign(period="May"), "whole numbers or as dates"),
        (lambda it: it.assign(period=1), "nothing to learn"),
        (lambda it: it.assign(source=it.source.where(it.index > 0)), "needs one source"),
        (lambda it: it.head(0), "no links"),
    ],
)
def test_bad_ties_are_named(change, message):
    with pytest.raises(InputError, match=message):
        fit_links(change(circles()), LinkConfig(extras=["community"]))


def blocks():
    """Even members post in even groups, and odd in odd."""
    alike = np.add.outer(np.arange(40), np.arange(16)) % 2 == 0
    return alike * (np.random.default_rng(0).random(alike.shape) < 0.6), alike


@pytest.mark.parametrize("method", ["cpmf", "mixture", "bayesian-pcpmf"])
def test_factors_recover_the_planted_blocks(method):
    counts, alike = blocks()
    model = fit_factors({("user", "board"): csr_array(counts)}, FactorConfig(method, rank=2))
    user, board = np.nonzero(~counts)
    assert roc_auc_score(alike[~counts], model.predict({"user": user, "board": board})) > 0.9
    (best,) = model.recommend("board", 1, user=3)["board"].cast(int)
    assert alike[3, best] and not counts[3, best]


def test_a_frame_of_events_shares_its_ids_between_relations():
    member, group = np.nonzero(blocks()[0])
    posts = pd.DataFrame({"member": member.astype(float), "group": [f"g{n}" for n in group]})
    tags = pl.DataFrame({"tag": ["even", "odd"], "group": ["g0", "g1"], "count": [3, 1]})
    model = fit_factors({("member", "group"): posts, ("tag", "group"): tags}, FactorConfig(rank=2))
    assert int(model.recommend("group", 1, tag="odd")["group"][0][1:]) % 2 == 1
    scores = model.predict({"member": ["0", "nobody"], "group": ["g0", "g0"]})
    row, column = model.ids["member"].index_of("0"), model.ids["group"].index_of("g0")
    product = model.profiles("member", "group")[row] @ model.profiles("group", "member")[column]
    assert scores[0] == pytest.approx(product) and np.isnan(scores[1])
    with pytest.raises(NotFoundError):
        model.recommend("group", member="nobody")
    with pytest.raises(InputError, match="one relation"):
        model.predict({"member": [0], "tag": ["odd"]})


@pytest.mark.parametrize(
    ("relations", "message"),
    [
        (np.eye(2), "dict of relations"),
        ({("a", "a"): np.eye(2)}, "two different kinds"),
        ({("a", "b"): -np.eye(2)}, "0 or more"),
        ({("a", "b"): [[1, np.nan]]}, "none missing"),
        ({("a", "b"): np.ones(3)}, "matrix of numbers"),
        ({("a", "b"): np.eye(2), ("a", "c"): np.eye(3)}, "2 of a"),
        ({("a", "b"): pl.DataFrame({"a": [1]})}, "no column b"),
    ],
)
def test_bad_counts_are_named(relations, message):
    with pytest.raises(InputError, match=message):
        fit_factors(relations)


def test_counts_as_pandas_makes_them_give_the_same_model():
    events = circles().rename(columns={"source": "member", "period": "group"})[["member", "group"]]
    tables = (
        events.value_counts().reset_index(),
        events.value_counts(),
        pd.crosstab(events["member"], events["group"]),
    )
    config = FactorConfig(encoding="N", rank=2)
    counts = [fit_factors({("member", "group"): it}, config) for it in tables]
    losses = [it.trace[-1] for it in counts]
    assert losses == pytest.approx([losses[0]] * 3, rel=0.05)
    assert len({frozenset(it.ids["member"]) for it in counts}) == 1
