"""Sync gets the same posts however the forum and the key's account are set up."""

from types import SimpleNamespace

import pytest
from builders import workspace_holds
from fake_forum import FORBIDDEN, texts

from peerwell.forums.discourse.sync import client, polling
from peerwell.forums.discourse.sync.client import ForumError
from peerwell.jobs.schedule import Schedule


def tags(community):
    return community.database.column("SELECT tags FROM posts ORDER BY id")


def test_a_workspace_that_has_synced_keeps_syncing(community, forum):
    assert not Schedule(community).sync_due()
    community.sync.run(address=forum.url)
    assert Schedule(community).sync_due()
    community.configure(sync_minutes=0)
    assert not Schedule(community).sync_due()


def test_a_key_with_granular_scopes_is_told_what_it_needs(community, forum):
    forum.granular = True
    with pytest.raises(ForumError, match="Read-only"):
        community.sync.run(address=forum.url)


def test_categories_that_load_lazily(community, forum):
    forum.lazy = True
    for id_ in range(5, 30):
        forum.categories[id_] = forum.categories[2] | {"id": id_, "name": f"Room {id_}"}
    forum.categories[29]["notification_level"] = 0
    forum.categories[30] = forum.categories[2] | {"id": 30, "parent_category_id": 29}
    for category in (1, 2, 3, 4, 29, 30):
        forum.topic(f"in {category}", category=category)
    community.sync.run(address=forum.url, exclude_groups=["2"])
    assert texts(community) == {"in 1", "in 29", "in 30"}


def test_sync_leaves_a_third_of_the_forums_requests_to_others(community, forum, monkeypatch):
    monkeypatch.delenv("PEERWELL_SYNC_REQUESTS_PER_MINUTE")
    rests, moments = [], []
    clock = SimpleNamespace(sleep=rests.append, monotonic=lambda: sum(rests))
    monkeypatch.setattr(client, "time", clock)
    forum.fault = lambda path: moments.append(sum(rests))
    for number in range(70):
        forum.topic(f"topic {number}")
    assert community.sync.run(address=forum.url).added == 70
    assert max(sum(0 <= other - at < 60 for other in moments) for at in moments) == 40


def test_a_categorys_own_order_and_muted_tags_hide_nothing(community, forum, monkeypatch):
    monkeypatch.setattr(polling, "RECHECKED_THREADS", 0)
    forum.categories[2] |= {"notification_level": 0, "sort_order": "views"}
    forum.muted_tags = ["venting"]
    for _ in range(8):
        forum.topic("old", category=2)
    for _ in range(2):
        community.sync.run(address=forum.url)
    forum.topic("new", category=2), forum.topic("tagged", tags=["venting"])
    forum.topic("both", category=2, tags=["venting"])
    community.sync.run()
    assert texts(community) == {"old", "new", "tagged", "both"}


def test_translations_are_not_stored(community, forum):
    topic = forum.topic("Hello")
    for number in range(25):
        post = forum.reply(topic, f"Hola {number}")
    forum.translations[post] = "Translated"
    community.sync.run(address=forum.url)
    assert {"Hola 24", "Translated"} & texts(community) == {"Hola 24"}


def test_reading_a_profile_is_no_visit(community, forum):
    forum.topic("Hello")
    community.sync.run(address=forum.url)
    assert any(path.startswith("/u/user1") for path in forum.requests)
    assert forum.visits == []


@pytest.mark.parametrize(
    ("everyone", "staff", "listed"),
    [
        ("0", "3", lambda it: {"tags": [{"name": it}]}),
        ("everyone", "staff", lambda it: {"tag_names": [it]}),
    ],
)
def test_tags_that_visitors_cannot_see_stay_out(
    community, forum, monkeypatch, everyone, staff, listed
):
    monkeypatch.setattr(polling, "RECHECKED_THREADS", 0)
    forum.tag_groups = [
        {"permissions": {everyone: 3, staff: 1}} | listed("pinned"),
        {"permissions": {staff: 1}} | listed("watchlist"),
    ]
    forum.topic("Hello", tags=["pinned", "watchlist", "later"])
    community.sync.run(address=forum.url)
    assert tags(community) == ["pinned|later"]
    assert not workspace_holds(community, "watchlist")
    forum.tag_groups.append({"permissions": {staff: 1}} | listed("later"))
    community.sync.run()
    assert tags(community) == ["pinned"]


def test_tags_of_unknown_standing_stay_out(community, forum, monkeypatch):
    forum.fault = lambda path: path == "/tag_groups.json" and FORBIDDEN
    forum.topic("Hello", tags=["inhalers"])
    community.sync.run(address=forum.url)
    assert tags(community) == [""]
    monkeypatch.delenv("PEERWELL_DISCOURSE_KEY")  # a visitor is shown only public tags
    community.sync.run()
    assert tags(community) == ["inhalers"]
