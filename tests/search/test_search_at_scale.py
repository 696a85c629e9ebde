"""The short cuts that large workspaces take, forced on small ones."""

import numpy as np
import pytest
from builders import at, day_post, ids

from peerwell.library import merge_documents
from peerwell.records import FORUM, Document
from peerwell.search import filters, texts, vector_index
from peerwell.search.filters import Scope
from peerwell.search.texts import Within
from peerwell.search.vector_index import Estimates, VectorIndex, differing_signs, sign_bits


@pytest.fixture
def forum(community):
    community.add_posts(
        day_post(f"p{i}", "ann", i, text="insulin" + " again" * i, group=f"g{i % 3}")
        for i in range(600)
    )
    page = Document("page", "leaflets", text="insulin", published_at=at(24 * 550))
    merge_documents(community.database, [page])
    return community


@pytest.fixture
def vectors(forum):
    random = np.random.default_rng(0)
    keys = texts.keys_without_vectors(forum.database, "m")
    made = {key: random.normal(size=(1 + key % 3, 100)) / 10 for key in keys}
    texts.save_vectors(forum.database, "m", made)
    return made


def compare(community, query, scope):
    index = VectorIndex(community.database, "m")
    index.catch_up()
    return index.compare(query.astype(np.float32), scope)


def test_sign_bits_count_the_signs_that_differ():
    rows = np.random.default_rng(0).normal(size=(40_000, 70))
    expected = ((rows > 0) != (rows[0] > 0)).sum(axis=1)
    assert (differing_signs(list(sign_bits(rows)), rows[0]) == expected).all()


@pytest.mark.parametrize("most_checked", [400, 30_000])
@pytest.mark.parametrize("options", [{"group": "g1"}, {"since": "2025-06-01"}])
def test_checking_the_best_finds_what_listing_finds(forum, monkeypatch, options, most_checked):
    listed = ids(forum.search("insulin", **options))
    monkeypatch.setattr(filters, "_FEW_KEYS", 5)
    monkeypatch.setattr(filters, "_MOST_CHECKED", most_checked)
    assert len(listed) == 10
    assert ids(forum.search("insulin", **options)) == listed


@pytest.mark.parametrize("few_keys", [5, 20_000])
@pytest.mark.parametrize("collections", [None, [FORUM], ["leaflets"], []])
@pytest.mark.parametrize("within", [None, Within(["g1"], None, None)])
def test_two_stages_agree_with_one(forum, vectors, monkeypatch, within, collections, few_keys):
    monkeypatch.setattr(filters, "_FEW_KEYS", few_keys)
    scope = Scope(forum.database, collections, within)
    query = sum(
        vectors[key][-1] for key in texts.keys_within(forum.database, Within(["g1"], None, None), 3)
    )
    exact = compare(forum, query, scope)
    monkeypatch.setattr(vector_index, "EXACT_PASSAGES", 10)
    estimates = compare(forum, query, scope)
    assert isinstance(estimates, Estimates)
    found = estimates.covering([], 15)
    assert bool(len(found.keys)) == bool(len(exact.keys))
    assert found.of(list(vectors)) == pytest.approx(exact.of(found.keys.tolist()), abs=1e-5)
    if len(exact.keys):
        assert found.best(3).keys() == exact.best(3).keys()
