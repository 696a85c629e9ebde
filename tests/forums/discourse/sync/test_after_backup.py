"""Sync and the webhook, in a workspace that began with a backup and a named category."""

import json

import discourse_dumps as dumps
import pytest
from fake_forum import texts

SECRET = "Bereavement keeps me from sleep"


@pytest.fixture(autouse=True)
def _imported(community, forum, tmp_path):
    tables = dumps.forum()
    community.ingest(dumps.backup(tmp_path, tables), restricted_groups=("Backroom",))
    forum.categories = {
        it["id"]: it | {"read_restricted": it["id"] == dumps.ROOM} for it in tables["categories"]
    }
    for topic in tables["topics"][:5]:
        forum.topics[topic["id"]] = topic | {"visible": True, "bumped_at": "2024-03-09T10:00:00Z"}
    for post in tables["posts"]:
        at, user = post["created_at"].replace(" ", "T") + "Z", post["user_id"]
        forum.users[user] = {"id": user, "username": f"user{user}"}
        forum.posts[post["id"]] = post | {"hidden": False, "user_deleted": False}
        forum.posts[post["id"]] |= {"created_at": at, "updated_at": at, "username": f"user{user}"}


def send(community, name, body):
    community.sync.receive(name, json.dumps(body).encode())


def finders(community, word):
    return [it for it in ("2", "3", None) if community.search(word, viewer=it, as_typed=True)]


def test_the_named_category_stays_with_its_readers(community, forum, tmp_path):
    forum.reply(4, "Mourning takes time", at="2024-04-01T10:00:00Z")
    forum.topics[3]["category_id"] = dumps.ROOM
    assert community.sync.run(address=forum.url, full=True).removed == 0
    assert "cornered" not in texts(community)
    community.rights.export(tmp_path / "posts.csv", text=True)
    table = (tmp_path / "posts.csv").read_text()
    assert "Walking" in table
    for word in "Bereavement", "Mourning", "Tomatoes":
        assert finders(community, word) == ["2"]
        assert word not in table


def test_an_event_from_a_category_that_the_key_cannot_see_deletes_nothing(community, forum):
    event = forum.event(42)
    del forum.categories[dumps.ROOM], forum.topics[4]
    community.sync.run(address=forum.url, full=True)
    send(community, "post_edited", event)
    assert SECRET in texts(community)
    send(community, "post_destroyed", event)
    assert "Bereavement counselling helped" not in texts(community)


@pytest.mark.parametrize("synced", [False, True])
def test_a_category_that_turns_restricted_closes_at_once(community, forum, synced):
    if synced:
        community.sync.run(address=forum.url)
    for category in forum.categories[dumps.ROOM], forum.categories[dumps.OPEN]:
        send(community, "category_updated", {"category": category | {"read_restricted": True}})
    assert texts(community) == {SECRET, "Bereavement counselling helped"}


@pytest.mark.parametrize("synced", [False, True])
def test_a_move_into_the_named_category_closes_while_the_forum_is_down(community, forum, synced):
    if synced:
        community.sync.run(address=forum.url)
    forum.topics[3]["category_id"] = dumps.ROOM
    forum.fault = lambda path: (502, {}, b"")
    send(community, "topic_edited", {"topic": forum.topics[3]})
    assert finders(community, "Tomatoes") == []
    forum.fault = lambda path: None
    community.sync.run(address=forum.url)
    assert finders(community, "Tomatoes") == ["2"]
