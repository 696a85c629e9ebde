"""Sync makes the store agree with the public part of the forum."""

import json

import pytest
from fake_forum import now, suggestible, texts
from killing import kill_during

import peerwell
from peerwell.errors import InputError
from peerwell.forums.discourse.sync import polling
from peerwell.forums.discourse.sync.state import Forum, save_forum
from peerwell.records import GroupAccess, Member
from peerwell.safety.alerts.facade import Alerts
from peerwell.store.merging.merge import merge_records


def test_whole_topics_come_in_and_nothing_private(community, forum):
    topic = forum.topic("inhalers")
    for number in range(44):
        forum.reply(topic, f"reply {number}")
    for mark in ({"post_type": 4}, {"hidden": True}, {"user_deleted": True}, {"post_type": 3}):
        forum.reply(topic, "secret", user=9, **mark)
    for mark in ({"category": 3}, {"category": 4}, {"category": 77}, {"visible": False}):
        forum.topic("secret", user=9, **mark)
    forum.topic("secret", user=9, category=None, archetype="private_message")
    forum.topic("secret", user=9, destination_category_id=1)
    assert community.sync.run(address=forum.url).added == 45
    assert "secret" not in texts(community)
    assert not community.has_member("9")
    assert community.search("inhalers")[0].url == f"{forum.url}/t/about/1/1"
    again = community.sync.run()
    assert (again.added, again.updated, again.removed) == (0, 0, 0)


def test_pinned_topics_do_not_end_the_list_and_old_ones_do(community, forum):
    for number in range(12):
        forum.topic(f"old {number}", **({"pinned": True} if number < 4 else {}))
    community.sync.run(address=forum.url)
    forum.topic("new")
    forum.requests.clear()
    assert community.sync.run().added == 1
    assert not any("page=3" in path for path in forum.requests)


def test_muted_categories_and_those_left_out_of_the_site_are_read(community, forum):
    forum.categories[1]["lazy"] = True
    forum.categories[2]["notification_level"] = 0
    forum.topic("lazy"), forum.topic("muted", category=2)
    for _ in range(2):
        community.sync.run(address=forum.url)
        assert texts(community) == {"lazy", "muted"}


def test_changes_that_bump_nothing_are_found_in_turn(community, forum, monkeypatch):
    monkeypatch.setattr(polling, "RECHECKED_THREADS", 3)
    kept, gone, unlisted, moved, private, other = (forum.topic(f"t{n}") for n in range(6))
    edited, deleted, hidden, split = (forum.reply(kept, f"p{n}") for n in range(4))
    community.sync.run(address=forum.url)
    forum.posts[edited] |= {"cooked": "edited", "updated_at": now()}
    forum.posts[hidden]["hidden"] = True
    forum.posts[split] |= {"topic_id": other, "post_number": 2}
    del forum.posts[deleted], forum.topics[gone]
    forum.topics[unlisted]["visible"] = False
    forum.topics[moved]["category_id"], forum.topics[private]["category_id"] = 2, 3
    for _ in range(3):
        community.sync.run()
    assert texts(community) == {"t0", "edited", "t3", "t5", "p3"}
    assert [hit.thread_id for hit in community.search("t3", group="Sleep")] == [str(moved)]
    forum.posts[hidden]["hidden"], forum.topics[unlisted]["visible"] = False, True
    community.sync.run(full=True)
    assert texts(community) == {"t0", "edited", "t3", "t5", "p3", "p2", "t2"}


def test_a_recent_post_that_is_hidden_does_not_wait_its_turn(community, forum, monkeypatch):
    monkeypatch.setattr(polling, "RECHECKED_THREADS", 0)
    post = forum.reply(forum.topic("question"), "abuse", at=now())
    community.sync.run(address=forum.url)
    forum.posts[post]["hidden"] = True
    community.sync.run()
    assert texts(community) == {"question"}


def test_a_whisperer_is_never_the_last_poster(community, forum):
    topic = forum.topic("question")
    forum.reply(topic, "whisper", user=9, post_type=4)
    reply = forum.reply(topic, "answer", reply_to_post_number=2)
    community.sync.run(address=forum.url)
    del forum.posts[reply]
    community.sync.run()
    thread = community.database.execute("SELECT * FROM threads").fetchone()
    assert (thread["last_post_at"], thread["first_reply_at"]) == (thread["created_at"], None)


@pytest.mark.parametrize("shown", [True, False])
def test_a_category_that_closes_goes_at_once_and_can_return(community, forum, monkeypatch, shown):
    monkeypatch.setattr(polling, "RECHECKED_THREADS", 0)
    forum.topic("sleep", category=2)
    for _ in range(7):
        forum.topic("asthma")
    community.sync.run(address=forum.url)
    category = forum.categories.pop(2)
    if shown:
        forum.categories[2] = category | {"read_restricted": True}
    community.sync.run()
    assert texts(community) == {"asthma"}
    forum.categories[2] = category
    community.sync.run()
    assert texts(community) == {"asthma", "sleep"}


def test_a_category_that_closes_during_a_run_is_not_read(community, forum, monkeypatch):
    monkeypatch.setattr(polling, "CATEGORY_SECONDS", 0)
    forum.topic("sleep", category=2), forum.topic("asthma")
    forum.fault = lambda path: (
        path == "/t/2.json" and forum.categories[2].update(read_restricted=True)
    )
    community.sync.run(address=forum.url)
    assert texts(community) == {"asthma"}


def test_a_restricted_category_that_a_backup_named_is_kept_for_its_readers(community, forum):
    forum.topic("rota", category=3), forum.topic("child", category=4), forum.topic("open")
    merge_records(community.database, [GroupAccess("3", ("1",)), GroupAccess("4", ())])
    community.sync.run(address=forum.url)
    assert texts(community) == {"rota", "open"}
    assert [len(community.search("rota", viewer=it)) for it in ("1", "2")] == [1, 0]
    del forum.categories[3], forum.topics[1]  # as with a key that may not see it
    assert community.sync.run(full=True).removed == 0


def test_excluded_groups_stay_out(community, forum, tmp_path):
    forum.topic("asthma"), forum.topic("sleep", category=2)
    (export := tmp_path / "export").mkdir()
    for topic in (1, 2):
        (export / f"{topic}.json").write_text(json.dumps(forum.answer(f"/t/{topic}.json", {})))
    community.ingest(export, exclude_groups=("2",), all_groups=True)
    community.sync.run(address=forum.url)
    assert texts(community) == {"asthma"}
    with pytest.raises(InputError, match="Astma"):
        community.sync.run(exclude_groups=["Astma"])
    community.sync.run(exclude_groups=["Asthma"])
    community.sync.run()
    assert texts(community) == set()
    community.sync.run(exclude_groups=["", "Asthma"])
    assert texts(community) == {"sleep"}


def test_imports_and_sync_leave_out_the_same_groups(community, forum, tmp_path):
    forum.topic("sleep", category=2)
    for _ in range(7):
        forum.topic("asthma")
    (export := tmp_path / "export").mkdir()
    for name in ("/t/1.json", "/t/2.json", "/site.json"):
        (export / name.split("/")[-1]).write_text(json.dumps(forum.answer(name, {})))
    community.sync.run(address=forum.url, exclude_groups=["Sleep"])
    community.ingest(export)
    assert texts(community) == {"asthma"}
    community.imports.forget("exclude_groups")
    community.sync.run()
    assert texts(community) == {"asthma", "sleep"}
    community.ingest(export, exclude_groups=["Sleep"])
    for name in ("Sleep", "Sleep and rest"):
        forum.categories[2]["name"] = name
        community.sync.run(full=True)
        assert texts(community) == {"asthma"}


def test_a_list_that_sync_alone_held_becomes_the_workspaces(community, forum):
    forum.topic("asthma"), forum.topic("sleep", category=2)
    save_forum(community.database, Forum(forum.url, 0, excluded=(2,)))
    community.sync.run(address=forum.url)
    assert texts(community) == {"asthma"}
    assert community.imports.choices() == [("exclude_groups", "2", True)]


def test_who_is_suggested(community, forum):
    marks = [
        {"suspended_till": "2999-01-01T00:00:00Z"}, {"staged": True}, {"profile_hidden": True},
        {"user_option": {"hide_profile": True}}, {"username": "anonymous3"}, {}, {},
    ]  # fmt: skip
    for user, mark in enumerate(marks, 1):
        forum.users[user] = {"id": user, "username": f"user{user}"} | mark
        forum.topic("hello", user)
    community.sync.run(address=forum.url)
    assert suggestible(community) == {"user6", "user7"}
    merge_records(community.database, [Member(it, suggestible=False) for it in "26"])
    forum.users[1]["suspended_till"] = forum.users[2]["staged"] = None
    community.sync.run()
    assert suggestible(community) == {"user1", "user7"}


def test_only_new_posts_owe_a_crisis_alert(community, forum, monkeypatch):
    monkeypatch.setattr(Alerts, "wake", lambda self: None)
    community.configure(crisis_webhook=f"{forum.url}/alert")
    topic = forum.topic("I want to kill myself.")
    community.sync.run(address=forum.url)
    new = forum.reply(topic, "I want to kill myself.")
    community.sync.run()
    assert community.safety.counts("crisis")["queue"] == 2
    assert community.database.column("SELECT post_id FROM alerts") == [str(new)]


def test_a_killed_sync_carries_on_to_the_same_result(community, forum, tmp_path):
    for number in range(5):
        forum.reply(forum.topic(f"topic {number}"), f"reply {number}", user=number + 2)
    community.sync.run(address=forum.url)
    at = "peerwell.forums.discourse.sync.state:note_reading"  # within a topic's transaction
    kill_during(tmp_path / "killed", "sync", forum.url, at=at, call=3)
    with peerwell.Community(tmp_path / "killed") as resumed:
        assert resumed.sync.run().added == 6
        assert resumed.posts().equals(community.posts())
        assert suggestible(resumed) == suggestible(community)
        assert len(resumed.search("reply")) == 5


def test_real_answers(community, forum, shared_data):
    folder = shared_data / "formats" / "discourse-api"
    topic = json.loads((folder / "discourse_topic_1148.json").read_bytes())
    served = [post["id"] for post in topic["post_stream"]["posts"]]
    topic["post_stream"]["stream"] = [*served, 123456, 123457]  # the sample's ids are made up
    answers = {
        "/site.json": (folder / "site.json").read_bytes(),
        "/latest.json": (folder / "discourse_topics_pinned.json").read_bytes(),
        "/t/1148.json": topic | {"category_id": 1},
        "/t/1148/posts.json": (folder / "topic_posts.json").read_bytes(),
    }
    forum.fault = lambda path: (body := answers.get(path.split("?")[0])) and (200, {}, body)
    report = community.sync.run(address=forum.url)
    assert (report.added, report.skipped) == (21, {"listed, but not served by the forum": 1})
    for name in ("latest", "discourse_topics_empty", "discourse_topics_last_posted_at_null"):
        answers["/latest.json"] = (folder / f"{name}.json").read_bytes()
        answers["/t/1.json"] = topic | {"id": 1, "visible": False}
        assert community.sync.run().removed == 0
