import subprocess
import sys

import pytest
from builders import post
from polling import wait_until

import peerwell
from peerwell.recommend.history import tracking
from peerwell.recommend.history.cache import open_history
from peerwell.records import Skipped
from peerwell.rights import tidying
from peerwell.search.lexical import LexicalIndex
from peerwell.store.merging.merge import merge_records

ROWS = "post_id,author,created_at,text\n1,ann,2024-01-01,My pump beeps\n2,bob,2024-01-02,Dry eyes\n"


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setattr(tidying, "_MANY_ARRIVALS", 2)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    (tmp_path / "posts.csv").write_text(ROWS)
    with peerwell.Community(tmp_path / "w") as community:
        community.configure(embedding_model="")
        yield community


def found(community):
    return [hit.id for hit in community.search("pump")]


def test_another_process_writes_the_index_of_a_large_import(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(LexicalIndex, "_add", lambda *_: pytest.fail("indexed here"))
    workspace.ingest(tmp_path / "posts.csv")
    assert found(workspace) == ["1"]


@pytest.mark.parametrize("program", ["/no/such/python", "false"])
def test_the_import_indexes_if_that_process_fails(workspace, tmp_path, monkeypatch, program):
    monkeypatch.setattr(sys, "executable", program)
    workspace.ingest(tmp_path / "posts.csv")
    monkeypatch.setattr(LexicalIndex, "_add", lambda *_: pytest.fail("left to the search"))
    assert found(workspace) == ["1"]


def test_a_stopped_import_leaves_no_process(workspace, tmp_path, monkeypatch):
    children, start = [], subprocess.Popen

    def noted(*arguments, **options):
        children.append(start(*arguments, **options))
        return children[-1]

    def stop(step, *_):
        if step == "Screening":
            raise KeyboardInterrupt

    monkeypatch.setattr(subprocess, "Popen", noted)
    with pytest.raises(KeyboardInterrupt):
        workspace.ingest(tmp_path / "posts.csv", stop)
    assert [child.returncode is not None for child in children] == [True]
    workspace.tidy()
    assert found(workspace) == ["1"]


def test_a_notebooks_path_neither_stops_the_process_nor_has_it_run_stray_files(
    workspace, tmp_path, monkeypatch
):
    for name in "sitecustomize", "tantivy":
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", *sys.path, tmp_path / "as a Path"])
    monkeypatch.setattr(LexicalIndex, "_add", lambda *_: pytest.fail("indexed here"))
    workspace.ingest(tmp_path / "posts.csv")
    assert not (tmp_path / "ran").exists()


def test_an_import_stopped_after_that_process_purged_leaves_no_removed_post(
    workspace, tmp_path, monkeypatch
):
    """Only the index says whether a tidy is owed."""
    monkeypatch.setattr(tracking, "SHORT_HISTORY", 0)
    workspace.add_posts([post("a", "zelda", 1), post("b", "ann", 2)])
    open_history(workspace.database)
    assert b"zelda" in (saved := workspace.folder / "history" / "columns.npz").read_bytes()
    merge_records(workspace.database, [Skipped("deleted", "a")], live=True)

    def stop(step, *_):
        if step == "Screening":
            wait_until(lambda: not workspace.needs_tidying())
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        workspace.ingest(tmp_path / "posts.csv", stop)
    assert b"zelda" not in saved.read_bytes()
