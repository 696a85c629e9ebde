import pytest
from builders import post

import peerwell
from peerwell.errors import InputError, WorkspaceError
from peerwell.store import database
from peerwell.store.database import DATABASE_NAME, migrations


def with_migration(monkeypatch, script):
    scripts = migrations() | {max(migrations()) + 1: script}
    monkeypatch.setattr(database, "migrations", lambda: scripts)


def test_a_migration_runs_once_and_keeps_the_posts(community, monkeypatch):
    community.add_posts([post("1", "ann", 0, text="hello")])
    with_migration(monkeypatch, "ALTER TABLE posts ADD COLUMN mood TEXT;\n")
    for _ in range(2):
        with peerwell.Community(community.folder) as upgraded:
            assert upgraded.database.execute("SELECT text, mood FROM posts").fetchone()[:] == (
                "hello",
                None,
            )


def test_a_migration_that_fails_leaves_nothing_behind(community, monkeypatch):
    with_migration(monkeypatch, "CREATE TABLE half (a);\nINSERT INTO missing VALUES (1);\n")
    with pytest.raises(WorkspaceError):
        peerwell.Community(community.folder)
    assert community.database.value("SELECT 1 FROM sqlite_schema WHERE name = 'half'") is None


@pytest.mark.parametrize(("version", "advice"), [(999, "upgrade Peerwell"), (15, "no release")])
def test_a_workspace_of_an_unknown_version_is_refused(community, version, advice):
    community.database.execute(f"PRAGMA user_version = {version}")
    with pytest.raises(WorkspaceError, match=advice):
        peerwell.Community(community.folder)


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / DATABASE_NAME).write_text("shopping list " * 100)
    with pytest.raises(WorkspaceError, match="not a database"):
        peerwell.Community(tmp_path)


def test_only_its_owner_can_read_a_workspace(community):
    assert community.folder.stat().st_mode & 0o077 == 0


def test_settings_persist_and_bad_ones_change_nothing(community, monkeypatch):
    community.configure(waiting_days=9)
    for bad in ({"waiting_days": 0}, {"forum_url": "javascript:x"}, {"colour": "red"}):
        with pytest.raises(InputError):
            community.configure(**bad)
    assert community.settings.waiting_days == 9
    monkeypatch.setenv("PEERWELL_WAITING_DAYS", "3")
    assert community.settings.waiting_days == 3


def test_a_long_reader_only_puts_off_emptying_the_log(tmp_path, monkeypatch):
    monkeypatch.setattr("peerwell.store.database._FLUSH_TRIES", 2)
    reader, writer = database.Database(tmp_path), database.Database(tmp_path)
    log = tmp_path / "peerwell.db-wal"
    with reader.reading():
        reader.value("SELECT latest FROM revision")
        writer.execute("UPDATE revision SET latest = 1")
        writer.flush_log()
        assert log.stat().st_size
    writer.flush_log()
    assert not log.stat().st_size
