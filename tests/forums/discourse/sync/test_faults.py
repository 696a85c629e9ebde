"""A forum that misbehaves costs no posts, and the key goes nowhere else."""

from datetime import timedelta

import pytest
from builders import stored_bytes
from fake_forum import FORBIDDEN, KEY, NOT_FOUND, running_forum, suggestible, texts

import peerwell
from peerwell.errors import InputError
from peerwell.forums.discourse.sync import client
from peerwell.forums.discourse.sync.client import ForumError

FAULTS = {
    "outage": (503, {}, b"<html>Down</html>"),
    "forbidden": FORBIDDEN,
    "not found": NOT_FOUND,
    "a proxy's page": (404, {}, b"<html>nginx</html>"),
    "login page": (200, {}, b"<html>Log in</html>"),
    "cut short": (200, {"Content-Length": 99}, b"{"),
}


@pytest.fixture
def synced(community, forum):
    forum.topic("one"), forum.topic("two")
    community.sync.run(address=forum.url)
    return community


def test_no_fault_passes_for_deletion(synced, forum):
    for where in ("/", "/t/"):
        for reply in FAULTS.values():
            forum.fault = lambda path, at=where, reply=reply: path.startswith(at) and reply
            with pytest.raises(ForumError):
                synced.sync.run(full=True)
            assert texts(synced) == {"one", "two"}


def test_a_refusal_that_passes_is_no_deletion(synced, forum):
    replies = [NOT_FOUND]
    forum.fault = lambda path: path == "/t/2.json" and replies and replies.pop()
    assert (synced.sync.run().removed, replies) == (0, [])


def test_one_broken_topic_holds_up_no_other(synced, forum):
    forum.topic("three"), forum.topic("four")
    forum.fault = lambda path: path in ("/t/1.json", "/t/4.json") and FAULTS["outage"]
    assert "Thread 4" in synced.sync.run().notices[0]
    assert "three" in texts(synced)
    forum.fault = lambda path: None
    assert synced.sync.run().added == 1


def test_an_unread_profile_is_not_suggested(community, forum):
    forum.topic("one")
    forum.fault = lambda path: path.startswith("/u/") and FORBIDDEN
    assert "Profiles" in community.sync.run(address=forum.url).notices[0]
    assert suggestible(community) == set()


def test_each_kind_of_429_is_waited_out(forum, monkeypatch):
    waits = []
    monkeypatch.setattr(client.time, "sleep", waits.append)
    replies = [
        (429, {"Retry-After": 7}, b"Slow down"),
        (429, {}, {"errors": ["Slow down"], "extras": {"wait_seconds": 11}}),
        (429, {}, b"<html>nginx</html>"),
    ]
    forum.fault = lambda path: replies and replies.pop(0)
    with client.Client(forum.url) as asking:
        assert asking.get("/site.json", dict)["categories"]
        assert sum(waits) == pytest.approx(18.004)
        forum.fault = lambda path: (429, {"Retry-After": 86400}, b"")
        with pytest.raises(ForumError, match="limiting"):
            asking.get("/site.json", dict)


def test_the_key_goes_nowhere_else(synced, forum, monkeypatch, tmp_path):
    with running_forum() as other:
        forum.fault = lambda path: (302, {"Location": other.url + path}, b"")
        with pytest.raises(ForumError, match="redirect"):
            synced.sync.run()
        with pytest.raises(InputError, match="follows"):
            synced.sync.run(address=other.url)
        assert other.requests == []
    with pytest.raises(InputError, match="plain http"):
        client.request_headers("http://forum.invalid")  # which sends nothing
    assert KEY.encode() not in stored_bytes(synced.folder)
    monkeypatch.delenv("PEERWELL_DISCOURSE_KEY")
    monkeypatch.setenv("PEERWELL_DISCOURSE_KEY_FILE", str(tmp_path / "key"))
    for key, address in (("canary\n", None), ("canary\nx", None), ("", f"{forum.url}?k=canary")):
        (tmp_path / "key").write_text(key)
        with pytest.raises((ForumError, InputError), match=r"DISCOURSE_KEY|no name") as it:
            synced.sync.run(address=address)
        assert "canary" not in str(it.value)
    assert texts(synced) == {"one", "two"}


def test_two_forums_are_never_mixed(synced, forum, tmp_path):
    with running_forum() as other:
        other.clock += timedelta(days=9)
        other.topic("stranger"), other.topic("another")
        with pytest.raises(InputError, match="one community"):
            synced.sync.run(address=other.url, moved=True)
        with peerwell.Community(tmp_path / "imported") as imported:
            imported.add_posts([{"post_id": "5", "author": "a", "created_at": "2020-01-01"}])
            with pytest.raises(InputError, match="one community"):
                imported.sync.run(address=other.url)
            assert imported.sync.address == ""
        forum.posts, other.posts, other.topics = other.posts, forum.posts, forum.topics
        with pytest.raises(InputError, match="one community"):
            synced.sync.run()
        assert synced.sync.run(address=other.url, moved=True).unchanged == 2
        assert synced.settings.forum_url == other.url
