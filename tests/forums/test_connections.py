"""What every kind of connection must do, unless it declares that it cannot."""

import logging
import time
import zipfile
from contextlib import contextmanager

import pytest
import sql_forums
from builders import stored_bytes
from fake_feed import TOKEN, running_feed
from fake_forum import FORBIDDEN, KEY, now, running_forum, texts
from killing import kill_during
from mailboxes import running_mailbox

import peerwell
from peerwell.errors import InputError, PeerwellError
from peerwell.forums.discourse.sync import client
from peerwell.forums.following import KINDS
from peerwell.rights.backups import restore
from peerwell.sources import fetching

CRISIS = "I want to kill myself."


class DiscourseForum:
    """Each of these drives one kind. A board is 1 or 2, and `field` names the credential."""

    field, merging = "key", "peerwell.forums.discourse.sync.mirror:merge_records"

    def __init__(self, forum):
        self.forum, self.values = forum, {"address": forum.url, "key": KEY}

    def ask(self, text, board=1, fresh=False):
        return self.forum.topic(text, category=board, at=now() if fresh else None)

    def delete(self, thread):
        del self.forum.topics[thread]

    def close(self, board):
        self.forum.categories[board]["read_restricted"] = True

    @contextmanager
    def down(self):
        self.forum.fault = lambda path: (502, {}, b"")
        yield
        self.forum.fault = lambda path: None

    def revoke(self):
        self.forum.fault = lambda path: FORBIDDEN


class FeedForum:
    field, merging = "address", "peerwell.forums.feeds.placing:note_certainty"

    def __init__(self, feed):
        feed.token = TOKEN
        self.feed, self.values = feed, {"address": f"{feed.address}?token={TOKEN}"}

    def ask(self, text, board=1, fresh=False):
        return self.feed.topic(text, board=board, at=time.time() if fresh else None)

    def delete(self, thread):
        self.feed.posts.remove(*self.feed.posts_of(thread))

    def close(self, board):
        self.feed.posts = [it for it in self.feed.posts if it.board != board]

    @contextmanager
    def down(self):
        self.feed.fault = 502, b""
        yield
        self.feed.fault = None

    def revoke(self):
        self.feed.token = "another"


class DatabaseForum:
    field, merging = "password", "peerwell.store.merging.derived:refresh"

    def __init__(self, forum, community):
        self.forum, self.values = forum, forum.grant(community)
        self.member = forum.add_member("Ann")
        self.boards = {1: forum.add_board("Asthma"), 2: forum.add_board("Sleep")}

    def ask(self, text, board=1, fresh=False):
        at = None if fresh else sql_forums.LONG_AGO
        return self.forum.add_thread(self.boards[board], self.member, "A question", text, at=at)

    def delete(self, thread):
        self.forum.set_thread_state(thread, "deleted")

    def close(self, board):
        self.forum.close_board(self.boards[board])

    @contextmanager
    def down(self):
        table = self.forum.posts_table
        self.forum.schema.run(f"RENAME TABLE {table} TO being_restored")
        yield
        self.forum.schema.run(f"RENAME TABLE being_restored TO {table}")

    def revoke(self):
        sql = "SELECT user, host FROM mysql.user WHERE user = %s"
        for account in self.forum.schema.run(sql, [self.values["user"]]):
            self.forum.schema.run("ALTER USER %s@%s IDENTIFIED BY 'another'", account)


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def forum(kind, request, community, monkeypatch):
    """Connected, with a thread on each board, and not yet synced."""
    monkeypatch.setattr(client, "FIRST_RETRY_SECONDS", 0.001)
    monkeypatch.setattr(fetching, "PAUSE_SECONDS", 0)
    monkeypatch.setenv("PEERWELL_SYNC_REQUESTS_PER_MINUTE", "0")
    with running_forum() as discourse, running_feed() as feed:
        if program := {"xenforo": sql_forums.XenForo, "phpbb": sql_forums.PhpBB}.get(kind):
            forum = DatabaseForum(program(request.getfixturevalue("mariadb").schema()), community)
        else:
            forum = {"discourse": DiscourseForum(discourse), "feed": FeedForum(feed)}[kind]
        forum.first, _ = forum.ask("one"), forum.ask("two", board=2)
        forum.ids = [it.id for it in community.sync.check(kind, forum.values).boards][:2]
        community.sync.connect(kind, forum.values, forum.ids)
        yield forum


def alerted(community):
    return community.database.column("SELECT text FROM alerts JOIN posts ON posts.id = post_id")


def test_a_new_crisis_raises_one_alert_and_an_old_one_none(community, forum):
    with running_mailbox() as mailbox:
        mailbox.give_to(community, "night")
        forum.ask(f"Years ago. {CRISIS}")
        assert community.sync.run().added == 3
        forum.ask(CRISIS, fresh=True)
        assert [community.sync.run().added for _ in range(2)] == [1, 0]
        assert alerted(community) == [CRISIS]
    assert community.sync.synced_at


def test_it_resumes_after_a_kill(community, forum):
    community.sync.run()
    forum.ask(CRISIS, fresh=True)
    kill_during(community.folder, "sync", at=forum.merging)
    community.sync.run()
    assert texts(community) == {"one", "two", CRISIS}
    assert [it.post.text for it in community.safety.flags(urgent=True).items] == [CRISIS]


def test_an_outage_loses_nothing_and_is_a_fault_until_it_ends(community, forum):
    community.configure(unreachable_minutes=0)
    community.sync.run()
    forum.ask("three", fresh=True)
    with forum.down():
        with pytest.raises(PeerwellError):
            community.sync.run()
        assert texts(community) == {"one", "two"}
        assert any("cannot reach" in fault for fault in community.faults())
    community.sync.run()
    assert texts(community) == {"one", "two", "three"}
    assert not any("cannot reach" in fault for fault in community.faults())


def test_a_deletion(community, forum, kind):
    community.sync.run()
    forum.delete(forum.first)
    community.sync.run()
    assert texts(community) == ({"one", "two"} if "deletions" in KINDS[kind].cannot else {"two"})


def test_a_board_that_closes(community, forum, kind):
    community.sync.run()
    forum.ask("secret", board=2, fresh=True)
    forum.close(2)
    community.sync.run()
    stays = {"two"} if "closed boards" in KINDS[kind].cannot else set()
    assert texts(community) == {"one"} | stays


def test_a_board_that_is_unticked_leaves(community, forum, kind):
    community.sync.run()
    community.sync.connect(kind, {}, forum.ids[:1])
    community.sync.run()
    assert texts(community) == {"one"}


def test_a_rejected_credential_removes_nothing_and_is_written_nowhere(
    community, forum, kind, caplog, tmp_path
):
    caplog.set_level(logging.DEBUG)
    secret = forum.values[forum.field].rpartition("token=")[2]
    community.sync.run()
    forum.revoke()
    said = []
    for attempt in (community.sync.run, lambda: community.sync.check(kind, forum.values)):
        with pytest.raises(PeerwellError, match=r"key|token|password") as refusal:
            attempt()
        said.append(str(refusal.value))
    assert texts(community) == {"one", "two"}
    assert secret not in f"{said} {caplog.text} {community.faults()} {community.sync.address}"
    community.rights.backup(backup := tmp_path / "backup")
    with zipfile.ZipFile(backup) as archive:
        contents = [archive.read(name) for name in archive.namelist()]
    contents.append(stored_bytes(community.folder))
    assert not any(secret.encode() in content for content in contents)


def test_a_restored_workspace_asks_for_the_credential(community, forum, kind, tmp_path):
    community.sync.run()
    community.rights.backup(tmp_path / "backup")
    restore(tmp_path / "backup", tmp_path / "restored")
    forum.ask("three", fresh=True)
    with peerwell.Community(tmp_path / "restored") as restored:
        assert "must be entered again" in restored.sync.faults()[0]
        with pytest.raises(InputError, match="entered again"):
            restored.sync.run()
        restored.sync.connect(kind, forum.values)
        assert (restored.sync.run().added, restored.sync.faults()) == (1, [])


def test_disconnecting_keeps_the_posts_and_no_credential(community, forum, kind):
    community.sync.run()
    community.sync.disconnect()
    assert (community.sync.address, texts(community)) == ("", {"one", "two"})
    assert community.database.value("SELECT count(*) FROM secrets") == 0
    community.sync.connect(kind, forum.values)
    assert community.sync.run().added == 0


def test_a_saved_credential_goes_to_no_other_address(community, forum, kind):
    if kind == "feed":
        pytest.skip("Its address is its credential")
    elsewhere = {"address": "http://127.0.0.1:1", "port": "1"}  # which is never asked
    assert community.sync.draft(kind, {}).values[forum.field]
    assert not community.sync.draft(kind, elsewhere).values[forum.field]
