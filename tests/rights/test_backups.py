import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from builders import ids, post, workspace_holds
from killing import kill_during

import peerwell
from peerwell.accounts.keys import Keys, Scope
from peerwell.accounts.staff import Role, Staff
from peerwell.errors import InputError, WorkspaceError
from peerwell.jobs import Worker
from peerwell.rights.backups import restore
from peerwell.rights.erasure_lists import read_list
from peerwell.rights.files import private_file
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
    assert assert_restored(forum.folder, rows) == ["restore", "later", "erase"]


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
    (tmp_path / "disk").mkdir()
    peerwell.Community(forum.folder).close()
    assert len(read_list(next((tmp_path / "disk").iterdir())).digests) > 4


def test_a_killed_restore_can_be_run_again(forum, backup, rows):
    point = "peerwell.rights.database_copies:overwrite"
    kill_during(forum.folder, "restore", backup, "--replace", at=point)
    with peerwell.Community(forum.folder) as kept:
        assert ids(kept.search("later")) == ["9"]
    restore(backup, forum.folder, replace=True)
    assert_restored(forum.folder, rows)


def lose_database(folder):
    for path in folder.glob("peerwell.db*"):
        path.unlink()


@pytest.mark.parametrize("lose", [None, lose_database, shutil.rmtree])
def test_a_restore_undoes_no_revocation_bar_or_opt_out(forum, tmp_path, lose):
    staff, keys = Staff(forum.database), Keys(forum.database)
    ines, _ = staff.add("Ines", Role.ADMIN), staff.add("Leaver", Role.MODERATOR)
    staff.set_password_hash(ines, "leaked")
    tokens = [keys.add(name, [Scope.SEARCH]) for name in ("kept", "revoked")]
    forum.feedback.bar("zelda")
    forum.rights.backup(path := tmp_path / "monday.zip")
    staff.remove("Leaver"), staff.set_password_hash(ines, "new"), keys.revoke("revoked")
    forum.feedback.bar("zelda", undo=True), forum.feedback.bar("bob")
    forum.feedback.opt_out("ann"), forum.feedback.opt_out("newcomer", in_advance=True)
    forum.close()
    if lose:
        lose(forum.folder)
    restore(path, forum.folder, replace=True)
    with peerwell.Community(forum.folder) as restored:
        accounts = [(it.name, it.password_hash) for it in Staff(restored.database).accounts()]
        assert accounts == [("Ines", "" if lose else "new")]
        assert [bool(Keys(restored.database).find(token)) for token in tokens] == [True, False]
        assert {(it.member, it.kind) for it in restored.feedback.restrictions()} == {
            ("bob", "bar"), ("ann", "opt-out"), ("newcomer", "opt-out"),
        }  # fmt: skip


def test_a_new_database_takes_over_the_erasure_list(forum, rows, tmp_path):
    forum.rights.backup(path := tmp_path / "monday.zip")
    forum.feedback.bar("zelda"), forum.feedback.opt_out("ann")
    forum.erase("zelda")
    forum.close()
    lose_database(forum.folder)
    with peerwell.Community(forum.folder) as fresh:
        fresh.add_posts(rows)
        assert fresh.posts()["post_id"].to_list() == ["2", "3", "5"]
        assert [it.member for it in fresh.feedback.restrictions()] == ["ann"]
        assert not workspace_holds(fresh, "zelda")
        fresh.erase("bob")
    assert restore(path, tmp_path / "elsewhere").erased == 2


def test_a_database_that_is_copied_back_brings_nobody_back(forum):
    forum.database.flush_log()
    earlier = (forum.folder / "peerwell.db").read_bytes()
    forum.erase("zelda")
    forum.close()
    (forum.folder / "peerwell.db").write_bytes(earlier)
    with peerwell.Community(forum.folder) as reopened:
        assert not workspace_holds(reopened, "wombat")


def test_a_list_that_cannot_be_applied_is_reported(forum):
    forum.erase("zelda")
    forum.close()
    lose_database(forum.folder)
    next(forum.folder.glob("erasures-*.json")).write_text("{")
    with peerwell.Community(forum.folder) as fresh:
        assert "could bring back members" in fresh.faults()[0]


@pytest.mark.parametrize("command", ["backup", "export"])
def test_the_next_run_clears_what_a_kill_left(forum, tmp_path, command):
    (disk := tmp_path / "disk").mkdir()
    call = 3 if command == "backup" else 1  # after the two erasure lists
    kill_during(forum.folder, command, disk / "a.csv", at="os:fsync", call=call)
    assert len(list(disk.glob(".*"))) == 1
    with private_file(disk / "b.csv") as being_written:
        assert list(disk.glob(".*")) == [being_written.parent]
    kill_during(forum.folder, command, disk / "a.csv", at="os:fsync", call=call)
    peerwell.Community(forum.folder).close()
    assert list(disk.glob(".*")) == []


def test_a_draft_that_is_being_written_is_left_alone(forum, tmp_path):
    with private_file(tmp_path / "other.zip") as draft:
        forum.rights.backup(tmp_path / "monday.zip")
        assert draft.exists()


def test_no_restore_beside_an_open_community(forum, backup):
    with ThreadPoolExecutor(1) as thread:
        opened = thread.submit(peerwell.Community, forum.folder).result()
    with opened:
        with pytest.raises(WorkspaceError, match="Close it"):
            restore(backup, forum.folder, replace=True)
        assert ids(opened.search("later")) == ["9"]
    restore(backup, forum.folder, replace=True)


def test_a_restore_lets_out_no_post_that_was_withheld_since(forum, tmp_path):
    forum.rights.backup(path := tmp_path / "monday.zip")
    forum.safety.flag_missed("2", "eating_disorder", "Ines")
    [before] = forum.safety.flags("decided").items
    forum.close()
    restore(path, forum.folder, replace=True)
    with peerwell.Community(forum.folder) as restored:
        assert restored.search("resting") == []
        assert restored.safety.flags("decided").items == [before]
