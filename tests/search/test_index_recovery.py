"""The index is a cache: whatever happens to its files, search gives the same hits."""

import errno
import os
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from builders import ids, post, workspace_holds
from filelock import FileLock
from polling import wait_until

import peerwell
from peerwell.errors import WorkspaceError
from peerwell.rights import tidying
from peerwell.search import lexical


@pytest.fixture
def forum(community):
    community.add_posts(post(f"p{n}", "ann", n, text=f"pump number{n}") for n in range(300))
    community.add_posts([post("rare", "bob", 0, text="quokkaz")])
    community.tidy()
    assert ids(community.search("quokkaz")) == ["rare"]
    return community


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3 :: 7] = bytes(len(content[len(content) // 3 :: 7]))
    path.write_bytes(content)


def halve(path):
    os.truncate(path, path.stat().st_size // 2)


@pytest.mark.parametrize("damage", [os.remove, halve, flip])
@pytest.mark.parametrize("while_open", [True, False])
def test_any_damaged_file_is_made_again(forum, damage, while_open):
    kinds = ["meta.json", "state.json", ".managed.json", "*.term", "*.idx", "*.fast", "*.fieldnorm"]
    for number, kind in enumerate(kinds):
        for path in list((forum.folder / "index").glob(kind)):
            damage(path)
        with peerwell.Community(forum.folder) as reopened:
            community = forum if while_open else reopened
            assert len(community.search("pump quokkaz", k=500)) == 301 + number, kind
            community.add_posts([post(f"new{number}", "cy", 1, text="pump")])
            assert len(community.search("pump quokkaz", k=500)) == 302 + number, kind
            assert community.faults() == []


@pytest.mark.parametrize("leaves_a_file", [False, True])
def test_a_folder_that_is_deleted_while_open_is_made_again(forum, leaves_a_file):
    shutil.rmtree(forum.folder / "index")
    if leaves_a_file:
        (forum.folder / "index").touch()
    forum.add_posts([post("new", "cy", 1, text="quokkaz")])
    assert sorted(ids(forum.search("quokkaz"))) == ["new", "rare"]
    assert (forum.folder / "index" / "meta.json").exists()


def test_an_index_with_older_terms_is_made_again(community, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(lexical, "ANALYSER", lexical.ANALYSER - 1)
        older.setattr(lexical, "terms", str.split)
        community.add_posts([post("1", "ann", 0, text="An X-ray")])
        assert community.search("xray") == []
    assert ids(community.search("xray")) == ["1"]


def test_a_new_post_is_found_while_another_process_holds_the_index(forum):
    forum.add_posts([post("new", "cy", 1, text="metformin")])
    with FileLock(forum.folder / "index.lock"):
        assert ids(forum.search("metformin")) == ["new"]
        assert ids(forum.search("quokkaz")) == ["rare"]


@contextmanager
def no_file_may_grow():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("is_lost", [False, True])
def test_search_works_and_says_so_while_the_index_cannot_be_saved(forum, caplog, is_lost):
    caplog.set_level("ERROR", "peerwell")  # the log's file could not grow either
    forum.add_posts([post("new", "cy", 1, text="quokkaz")])
    if is_lost:
        shutil.rmtree(forum.folder / "index")
    with no_file_may_grow():
        found, faults = ids(forum.search("quokkaz")), forum.faults()
        with pytest.raises(WorkspaceError, match="Make room"):
            forum._search.lexical.update()
    assert sorted(found) == ["new", "rare"]
    assert "index cannot be saved" in faults[0]
    forum.tidy()
    assert forum.faults() == []


def test_a_full_disk_is_a_fault(forum, monkeypatch):
    usage = shutil.disk_usage(forum.folder)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=0))
    assert "disk is full" in forum.faults()[0]


def test_removed_words_go_even_with_no_room_for_two_indexes(forum, monkeypatch):
    add = lexical.LexicalIndex._add

    def cramped(self, index, *arguments):
        if index.searcher().num_docs:
            raise OSError(errno.ENOSPC, "No space left on device")
        add(self, index, *arguments)

    monkeypatch.setattr(lexical.LexicalIndex, "_add", cramped)
    forum.erase("bob")
    assert not workspace_holds(forum, "quokkaz")


def test_erasure_clears_files_that_the_index_has_lost_track_of(forum):
    (forum.folder / "index" / ".managed.json").unlink()
    forum.erase("bob")
    assert not workspace_holds(forum, "quokkaz")


DELETION = post("rare", "bob", 0, deleted=True)


def test_a_deletion_indexes_nothing_again_and_closing_clears_its_words(forum, monkeypatch):
    monkeypatch.setattr(tidying, "SHORTEST_PAUSE", 600)
    with monkeypatch.context() as meanwhile:
        meanwhile.delattr(lexical, "_documents")
        assert forum.add_posts([DELETION]).removed == 1
        assert forum.search("quokkaz") == []
    forum.close()
    assert not workspace_holds(forum, "quokkaz")


@pytest.mark.parametrize("row", [DELETION, post("rare", "bob", 0, text="other words")])
def test_old_words_are_cleared_in_the_background(forum, monkeypatch, row):
    monkeypatch.setattr(tidying, "SHORTEST_PAUSE", 0)
    forum.add_posts([row])
    wait_until(lambda: not forum.needs_tidying(), seconds=60)
    forum.close()
    assert not workspace_holds(forum, "quokkaz")


@pytest.mark.parametrize("ending", ["", "os._exit(0)"])
def test_old_words_go_after_a_program_that_never_closes(forum, ending):
    code = f"import os, sys, peerwell; peerwell.Community(sys.argv[1]).add_posts([{DELETION}])"
    subprocess.run([sys.executable, "-c", f"{code}; {ending}", forum.folder], check=True)
    if ending:
        peerwell.Community(forum.folder).close()
    assert not workspace_holds(forum, "quokkaz")
