"""The short cuts that large workspaces take, forced on small ones."""

import numpy as np
import pytest
from builders import at, day_post, ids, post, stored_bytes

from peerwell.library import merge_documents
from peerwell.records import FORUM, Document, Skipped
from peerwell.search import Filters, lexical, texts
from peerwell.search.vectors import signs, vector_index
from peerwell.search.vectors.signs import PACK_SERIALS, agreement, differing_signs, sign_bits
from peerwell.search.vectors.vector_index import Estimates, VectorIndex
from peerwell.store.gate import Gate
from peerwell.store.merging.merge import merge_records


@pytest.fixture
def forum(community):
    community.add_posts(
        day_post(
            f"p{i}", "ann" if i else "zelda", i, text="insulin" + " again" * i, group=f"g{i % 3}"
        )
        for i in range(600)
    )
    page = Document("page", "leaflets", text="insulin", published_at=at(24 * 550))
    merge_documents(community.database, [page])
    return community


@pytest.fixture
def vectors(forum):
    """The first 300 keys fall in a full pack, and the rest in the one that is still filling."""
    random, database = np.random.default_rng(0), forum.database
    keys = sorted(texts.keys_without_vectors(database, "m"))
    made = {key: random.normal(size=(1 + key % 3, 100)) / 10 for key in keys}
    database.write("INSERT INTO sqlite_sequence VALUES ('vectors', ?)", [2 * PACK_SERIALS - 301])
    texts.save_vectors(database, "m", made)
    signs.save_packs(database, "m")
    return made


def loaded(community):
    index = VectorIndex(community.database, "m")
    index.catch_up()
    return index


def test_signs_are_counted_and_weighed():
    rows = np.random.default_rng(0).normal(size=(40_000, 70))
    words = list(sign_bits(rows))
    assert (differing_signs(words, rows[0]) == ((rows > 0) != (rows[0] > 0)).sum(axis=1)).all()
    np.testing.assert_allclose(agreement(words, rows[0]), (rows > 0) @ rows[0], atol=1e-6)


def test_checking_the_best_finds_what_listing_finds(forum, monkeypatch):
    for options in ({"group": "g1"}, {"since": "2025-06-01"}):
        found = []
        for checks in (0, 1000):
            monkeypatch.setattr(lexical, "_CHECKS_PER_KEY", checks)
            found.append(ids(forum.search("insulin", **options)))
        assert len(found[0]) == 10
        assert found[0] == found[1]


def test_two_stages_agree_with_one(forum, vectors, monkeypatch):
    exact_index = loaded(forum)
    monkeypatch.setattr(vector_index, "EXACT_PASSAGES", 10)
    index = loaded(forum)
    for chosen, size in (
        (Filters(), 601),
        (Filters(FORUM), 600),
        (Filters("leaflets"), 1),
        (Filters(group="g1"), 200),
        (Filters(group="g1", until=at(24 * 90)), 30),
        (Filters("leaflets", "g1"), 0),
    ):
        scope = forum._search.scope(Gate(forum.database), chosen)
        query = sum(vectors[key][-1] for key in list(vectors)[1:8:3]).astype(np.float32)
        exact, estimates = exact_index.compare(query, scope), index.compare(query, scope)
        assert isinstance(estimates, Estimates)
        found = estimates.covering([], 15)
        assert (len(exact.keys), len(found.keys)) == (size, min(size, 100))
        assert found.of(list(vectors)) == pytest.approx(exact.of(found.keys.tolist()), abs=1e-5)
        assert not size or found.best(3).keys() == exact.best(3).keys()


def test_a_start_reads_packs_and_an_erased_post_leaves_them(forum, vectors, monkeypatch):
    monkeypatch.setattr(vector_index, "EXACT_PASSAGES", 10)
    read, original = [], signs._read
    monkeypatch.setattr(signs, "_read", lambda *given: read.append(given[2]) or original(*given))
    index = loaded(forum)
    assert index.catch_up() == sum(map(len, vectors.values()))
    assert PACK_SERIALS not in read

    theirs = vectors[min(vectors)]
    trace = sign_bits(theirs)[0].tobytes()
    assert trace in stored_bytes(forum.folder)
    forum.erase("zelda")
    assert trace not in stored_bytes(forum.folder)
    left = index.catch_up() - len(theirs)
    index.forget_removed()
    assert index.catch_up() == loaded(forum).catch_up() == left
    signs.save_packs(forum.database, "m")
    read.clear()
    assert loaded(forum).catch_up() == left
    assert PACK_SERIALS not in read


def test_filters_follow_new_posts_and_replies_that_change_group(community):
    def found(**options):
        return sorted(ids(community.search("garden", **options)))

    community.add_posts([post("a", "ann", 0, text="garden", group="g")])
    community.add_posts([post("reply", "bob", 5, "late", text="garden")])
    assert (found(group="g"), found(since=at(1))) == (["a"], ["reply"])
    community.add_posts([post("b", "cy", 2, text="garden", group="g")])
    assert (found(group="g"), found(since=at(1))) == (["a", "b"], ["b", "reply"])
    community.add_posts([post("late", "dee", 3, text="Hello", group="g")])
    assert found(group="g") == ["a", "b", "reply"]
    merge_records(community.database, [Skipped("deleted", post_id="b")], live=True)
    community.add_posts([post("late", "dee", 3, text="Hello", group="h")])
    assert (found(group="g"), found(group="h")) == (["a"], ["reply"])


def test_an_old_text_with_no_vector_is_not_overlooked(forum, vectors, monkeypatch):
    monkeypatch.setattr(texts, "_RECENT_KEYS", 5)
    assert texts.keys_without_vectors(forum.database, "m") == []
    forum.database.write("DELETE FROM vectors WHERE key = ?", [min(vectors)])
    assert texts.keys_without_vectors(forum.database, "m") == [min(vectors)]
