"""A command that is killed, and then run again, leaves what an undisturbed run leaves."""

import csv

import numpy as np
import pytest
from killing import kill_during

import peerwell

WORDS = ("sleep", "insulin", "fatigue", "walking", "migraine")


@pytest.fixture
def export(tmp_path):
    chance = np.random.default_rng(0)
    with (tmp_path / "posts.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["post_id", "thread_id", "author", "created_at", "group", "text"])
        for post in range(500):
            thread = max(0, post // 4 - chance.integers(3))
            word, author = WORDS[thread % 5], f"m{chance.integers(40)}"
            rows.writerow([post, thread, author, 1_700_000_000 + 7200 * post, word, f"On {word}?"])
    return tmp_path / "posts.csv"


def shown(community):
    return (
        community.posts().to_dicts(),
        [community.search(word) for word in WORDS],
        [community.recommend_threads(f"m{member}") for member in range(5)],
    )


@pytest.mark.parametrize(
    ("at", "call", "kept"),
    [
        (
            "peerwell.store.merging.derived:refresh",
            1,
            0,
        ),  # the posts are written, and not committed
        ("peerwell.search.lexical:_documents", 250, 500),
        ("peerwell.search.lexical:LexicalIndex._save_state", 1, 500),
    ],
)
def test_a_killed_import(community, export, tmp_path, at, call, kept):
    community.ingest(export)
    kill_during(tmp_path / "killed", "import", export, at=at, call=call)
    with peerwell.Community(tmp_path / "killed") as killed:
        assert len(killed.posts()) == kept
        killed.ingest(export)
        assert shown(killed) == shown(community)


def test_a_killed_fit(community, export, tmp_path):
    community.ingest(export)
    community.fit()
    with peerwell.Community(tmp_path / "killed") as killed:
        killed.ingest(export)
        before = shown(killed)
    # In training, then with the model written and not yet in place.
    for at, call in (("peerwell.recommend.ranking.second_core:train", 2), ("os:fsync", 1)):
        kill_during(tmp_path / "killed", "fit", at=at, call=call)
        with peerwell.Community(tmp_path / "killed") as killed:
            assert shown(killed) == before
    with peerwell.Community(tmp_path / "killed") as killed:
        killed.fit()
        assert shown(killed) == shown(community)
        learned = [each.recommend_threads("m1", method="learned") for each in (killed, community)]
    assert learned[0] == learned[1] != []
