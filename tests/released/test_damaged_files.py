"""A damaged or missing file in models/ stops nothing, and lets nothing out."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from builders import post

import peerwell
from peerwell.arrays import SavedModel
from peerwell.jobs.schedule import Schedule
from peerwell.safety.own_screens import active_screens

LATE = 24 * 790  # hours, which is just after the released workspace's last post


def cut(path):
    path.write_bytes(path.read_bytes()[:200])


def foreign(path):
    with path.open("wb") as file:
        SavedModel({"format": 3, "taught_by": [], "threads": 1}, {}).write(file)


DAMAGE = [cut, foreign, lambda path: path.write_bytes(b""), lambda path: path.write_text("text")]


@pytest.fixture
def folder(tmp_path):
    with tarfile.open(Path(__file__).with_name("7c37dbc.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "workspace"


def queue(community):
    return {(flag.post.id, flag.kind) for flag in community.safety.flags().items}


@pytest.mark.parametrize("damage", [*DAMAGE, Path.unlink])
def test_a_lost_screen_keeps_its_flags_and_the_others_go_on(folder, damage):
    path = folder / "models" / "screen-selling.npz"
    sound = path.read_bytes()
    damage(path)
    with peerwell.Community(folder) as community:
        community.add_posts([post("new", "m1", LATE, text="I want to kill myself. A bargain.")])
        assert {("new", "crisis"), ("selling", "selling")} <= queue(community)
        assert community.search("magpie", as_typed=True) == []
        assert community.safety.release_lapsed("selling", "Sam") == 0
        assert community.search_help("I want to kill myself")
        assert "selling screen is damaged or lost" in community.faults()[0]
    path.write_bytes(sound)
    with peerwell.Community(folder) as community:
        assert ("new", "selling") in queue(community)
        assert community.faults() == []


@pytest.mark.parametrize("mend", ["add", "reset"])
def test_the_advice_on_a_damaged_screen_works(folder, mend):
    cut(folder / "models" / "screen-selling.npz")
    with peerwell.Community(folder) as community:
        assert f"screens {mend} selling" in community.faults()[0]
        getattr(community.screens, mend)("selling", *[["bargain"]] * (mend == "add"))
        assert community.faults() == []
        assert ("selling", "selling") in queue(community)


def test_the_shipped_crisis_screen_stands_in_for_a_damaged_one(folder):
    (folder / "models" / "screen-crisis.npz").write_bytes(b"PK")
    with peerwell.Community(folder) as community:
        community.add_posts([post("new", "m1", LATE, text="I want to kill myself.")])
        assert ("new", "crisis") in queue(community)
        assert "the shipped one runs in its place" in community.faults()[0]
        community.screens.reset("crisis")
        assert community.faults() == []


def test_screens_need_no_file_and_no_file_replaces_one(folder):
    with peerwell.Community(folder) as community:
        community.screens.add("selling", ["discount"])
        saved = active_screens(community.database)["selling"].fingerprint
    assert list(folder.glob("models/screen-*")) == []
    (folder / "models" / "screen-selling.npz").write_bytes(b"PK")
    with peerwell.Community(folder) as community:
        assert active_screens(community.database)["selling"].fingerprint == saved


def test_a_confirmed_post_that_an_edit_let_out_is_withheld_on_upgrade(folder):
    with closing(sqlite3.connect(folder / "peerwell.db")) as old, old:
        old.execute("DELETE FROM flags WHERE post_id = 'confirmed'")
    with peerwell.Community(folder) as community:
        assert ("confirmed", "eating_disorder") in queue(community)


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_caches_are_ignored(folder, damage):
    ranker = folder / "models" / "suggestions.npz"
    damage(ranker)
    for name in ("topics", "mentions", "wanted-topics"):
        ranker.with_stem(name).write_bytes(ranker.read_bytes())
    with peerwell.Community(folder) as community:
        assert community.recommend_threads("m1")
        assert community.search("asthma")
        assert (community.topics(), community.mention_rates()) == ([], None)
        assert community.literacy("m1")
        assert Schedule(community).ranker_is_behind()
        community.erase("m2")
        community.fit()
        assert not Schedule(community).ranker_is_behind()


@pytest.mark.parametrize("kind", ["topics", "mentions"])
def test_a_damaged_cache_is_due_to_be_made_again(folder, kind):
    with peerwell.Community(folder) as community:
        community.fit()  # the released ranker is outmoded, and would come first
        (folder / "models" / f"{kind}.npz").write_bytes(b"PK")
        assert Schedule(community).next_due() == kind
