import shutil

import pytest
from builders import ids, post, workspace_holds
from killing import kill_during

import peerwell
from peerwell.errors import InputError, WorkspaceError
from peerwell.jobs import Worker
from peerwell.rights.backups import restore
from peerwell.store import audit


@pytest.fixture
def backup(forum, tmp_path):
    """Made before zelda was erased, a screen was removed and a post was added."""
    path = tmp_path / "backups" / "monday.zip"
    path.parent.mkdir()
    forum.screens.add("scams", ["miracle"])
    forum.rights.backup(path)
    forum.erase("zelda")
    forum.screens.remove("scams")
    forum.add_posts([post("9", "ann", 9, text="Later")])
    audit.record(forum.database, "Ines", "later")
    forum.close()
    return path


def assert_restored(folder, rows):
    with peerwell.Community(folder) as restored:
        restored.add_posts(rows[:1])
        assert restored.posts()["post_id"].to_list() == ["2", "3", "5"]
        assert ids(restored.search("resting")) == ["2"]
        assert "scams" in [screen.name for screen in restored.screens.summaries()]
        assert not any(workspace_holds(restored, word) for word in ("zelda", "wombat", "quokka"))
        return [entry.action for entry in restored.rights.audit()]


def test_restoring_over_the_workspace(forum, backup, rows):
    assert {path.stat().st_mode & 0o777 for path in backup.parent.iterdir()} == {0o600}
    with pytest.raises(InputError, match="--replace"):
        restore(backup, forum.folder)
    next(backup.parent.glob("*.json")).unlink()
    assert restore(backup, forum.folder, replace=True).erased == 1
    assert assert_restored(forum.folder, rows) == ["restore", "later"]


def test_restoring_over_a_damaged_workspace(forum, backup, rows):
    (forum.folder / "peerwell.db").write_bytes(b"rubbish" * 999)
    next(backup.parent.glob("*.json")).unlink()
    restore(backup, forum.folder, replace=True)
    assert_restored(forum.folder, rows)


def test_restoring_after_the_workspace_is_lost(forum, backup, rows, tmp_path):
    shutil.rmtree(forum.folder)
    restore(backup, tmp_path / "new")
    assert_restored(tmp_path / "new", rows)

    moved = next(backup.parent.glob("*.json")).rename(tmp_path / "list.json")
    assert b"zelda" not in moved.read_bytes()
    with pytest.raises(InputError, match="would come back"):
        restore(backup, tmp_path / "second")
    assert restore(backup, tmp_path / "second", erasure_list=moved).erased == 1
    next(backup.parent.glob("*.json")).unlink()
    assert restore(backup, tmp_path / "third", without_erasures=True).erased == 0


@pytest.mark.parametrize(
    "spoil", [lambda b: b"", lambda b: b[:-99], lambda b: b[:900] + b"\xff" * 50 + b[950:]]
)
def test_a_bad_file_changes_nothing(forum, backup, spoil):
    backup.write_bytes(spoil(backup.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        restore(backup, forum.folder, replace=True)
    with peerwell.Community(forum.folder) as kept:
        assert ids(kept.search("later")) == ["9"]


def test_a_server_allows_a_backup_and_no_restore(forum, tmp_path):
    worker = Worker(forum)
    worker.start()
    try:
        forum.rights.backup(tmp_path / "b.zip")
        with pytest.raises(WorkspaceError, match="Stop it"):
            restore(tmp_path / "b.zip", forum.folder, replace=True)
    finally:
        worker.stop()
    with pytest.raises(InputError, match="exists"):
        forum.rights.backup(tmp_path / "b.zip")


def test_an_erasure_says_when_a_list_is_out_of_reach(forum, tmp_path):
    (tmp_path / "disk").mkdir()
    forum.rights.backup(tmp_path / "disk" / "b.zip")
    shutil.rmtree(tmp_path / "disk")
    assert "could not be brought up to date" in forum.erase("zelda").notices[0]


def test_a_killed_restore_can_be_run_again(forum, backup, rows):
    point = "peerwell.store.snapshots:overwrite"
    kill_during(forum.folder, "restore", backup, "--replace", at=point)
    with peerwell.Community(forum.folder) as kept:
        assert ids(kept.search("later")) == ["9"]
    restore(backup, forum.folder, replace=True)
    assert_restored(forum.folder, rows)
