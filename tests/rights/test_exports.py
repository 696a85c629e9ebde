import json

import polars as pl
import pytest
from builders import post
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import InputError, NotFoundError
from peerwell.records import Block, GroupAccess
from peerwell.store.merging.merge import merge_records


@pytest.fixture
def run(forum):
    def invoke(*words):
        arguments = ["-w", str(forum.folder), *map(str, words)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return invoke


def test_a_member_gets_their_own_data_alone(forum, run):
    merge_records(forum.database, [Block("bob", "zelda")])
    forum.feedback.dismiss("bob", "people", "zelda")
    forum.feedback.opt_out("zelda")
    printed = run("export", "--member", "zelda")
    data = json.loads(printed)
    assert [row["id"] for row in data["posts"]] == ["1", "4", "6"]
    assert data["ties_received"][0]["created_at"] == "2024-01-01T06:00:00Z"
    assert data["restrictions"][0]["kind"] == "opt-out"
    assert "bob" not in printed
    with pytest.raises(NotFoundError):
        run("export", "--member", "zelad")


def test_the_default_table_has_no_words_links_or_times(run, tmp_path):
    for name in "ab":
        run("export", tmp_path / f"{name}.parquet")
    first, second = (pl.read_parquet(tmp_path / f"{name}.parquet") for name in "ab")
    assert first.columns[3:] == ["author", "group", "place", "created_at"]
    assert (first.height, first["author"].n_unique(), first["created_at"].n_unique()) == (5, 3, 1)
    assert set(first["thread_id"]) < set(first["post_id"])
    assert not set(first["author"]) & set(second["author"])
    with pytest.raises(InputError, match="must end in"):
        run("export", tmp_path / "a.xlsx")


def test_text_names_nobody_and_is_no_formula(forum, run, tmp_path):
    forum.add_posts([post("8", "bob", 7, text="Hidden away", group="closed")])
    forum.add_posts([post("9", "bob", 8, text="A miracle"), post("10", "cy", 9, text="Spared")])
    merge_records(forum.database, [GroupAccess("closed", readers=("bob",))])
    forum.screens.add("scams", ["miracle"])
    forum.feedback.opt_out("cy")
    for name in "ab":
        run("export", tmp_path / f"{name}.csv", "--text", "--key-file", tmp_path / "key")
    written = (tmp_path / "a.csv").read_text()
    assert written == (tmp_path / "b.csv").read_text()
    assert '"\'=1+1 nights awake"' in written
    assert [w for w in ("ann", "bob", "hidden", "miracle", "spared") if w in written.lower()] == []
    assert (tmp_path / "a.csv").stat().st_mode & 0o777 == 0o600


def test_commands_are_audited(run, tmp_path):
    run("members", "bar", "zelda")
    run("members", "bar", "bob", "--undo")
    run("settings", "community_name=Secret")
    run("keys", "add", "forum", "--scope", "search")
    run("backup", tmp_path / "b.zip")
    run("erase", "zelda")
    assert [(e["action"], e["target"]) for e in json.loads(run("audit", "--json"))] == [
        ("erase", ""),
        ("backup", "file b.zip"),
        ("keys add", "name forum"),
        ("settings", "setting community_name"),
        ("members bar --undo", "bob"),
        ("members bar", ""),
    ]
