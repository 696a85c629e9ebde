"""The webhook, with repeats, replays and events out of order."""

import hmac
import json
import time

import pytest
from fake_forum import now, suggestible, texts
from fastapi.testclient import TestClient
from polling import wait_until

from peerwell.accounts.member_sessions import ForumUser, MemberSessions
from peerwell.forums.discourse.sync import connection, state
from peerwell.jobs import Worker, worker
from peerwell.search.lexical import LexicalIndex
from peerwell.web.app import create_app

SECRET = "a shared secret"


@pytest.fixture
def send(community, forum, monkeypatch):
    monkeypatch.setenv("PEERWELL_DISCOURSE_WEBHOOK_SECRET", SECRET)
    forum.reply(forum.topic("question"), "answer")
    community.sync.run(address=forum.url)
    client = TestClient(create_app(community), base_url="http://127.0.0.1")

    def send(name, event, secret=SECRET, sender=forum.url):
        body = event if isinstance(event, bytes) else json.dumps(event).encode()
        signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "X-Discourse-Event": name,
            "X-Discourse-Event-Signature": f"sha256={signature}",
            "X-Discourse-Instance": sender,
        }
        return client.post("/webhooks/discourse", content=body, headers=headers).status_code

    return send


def test_only_this_forums_signed_events_count(community, forum, send, monkeypatch):
    event = forum.event(forum.reply(1, "new", at=now()))
    assert send("ping", {"ping": "OK"}) == 200
    assert send("post_created", b"{") == 400
    assert send("post_created", event, secret="wrong") == 403
    assert send("post_created", event, sender="https://other.invalid") == 400
    monkeypatch.delenv("PEERWELL_DISCOURSE_WEBHOOK_SECRET")
    assert send("post_created", event, secret="") == 403
    assert "new" not in texts(community)


def test_new_posts_count_at_once_with_no_rebuild(community, forum, send, monkeypatch):
    monkeypatch.delattr(LexicalIndex, "update")
    topic = forum.topic("nebulisers", user=3, at=now())
    assert send("post_created", forum.event(forum.posts_of(topic)[0]["id"])) == 200
    assert str(topic) in [it.id for it in community.recommend_threads("2")]
    forum.fault = lambda path: (503, {}, b"")
    event = forum.event(forum.reply(topic, "spacers", at=now()))
    assert [send("post_created", event) for _ in range(2)] == [200, 200]
    assert [hit.thread_id for hit in community.search("spacers")] == [str(topic)]
    assert send("post_destroyed", event) == 200
    assert community.search("spacers") == []


def test_what_is_private_or_unknown_stays_out(community, forum, send):
    forum.reply(1, "secret", at=now(), post_type=4)
    forum.reply(1, "secret", at=now(), hidden=True)
    for mark in ({"category": 3}, {"category": 77}, {"visible": False}, {"archetype": "private"}):
        forum.reply(forum.topic("secret", at=now(), **mark), "secret", at=now())
    assert {send("post_created", forum.event(post)) for post in forum.posts} == {200}
    forum.fault = lambda path: (429, {}, b"")
    assert send("post_created", forum.event(forum.reply(forum.topic("a"), "b", at=now()))) == 200
    assert texts(community) == {"question", "answer"}


def test_replays_bring_nothing_back(community, forum, send):
    unheard, late, edited = (forum.reply(1, it, at=now()) for it in ("unheard", "late", "first"))
    old = {post: forum.event(post) for post in (unheard, late, edited)}
    del forum.posts[unheard], forum.posts[late]
    forum.posts[edited] |= {"cooked": "second", "updated_at": now()}
    send("post_destroyed", old[late]), send("post_edited", forum.event(edited))
    send("post_created", old[edited]), send("post_recovered", old[late])
    assert texts(community) == {"question", "answer", "second"}
    send("post_created", old[unheard])
    assert "unheard" not in texts(community)
    send("post_destroyed", old[edited])
    send("post_recovered", forum.event(edited))
    assert "second" in texts(community)


def test_topics_and_categories_leave_at_once(community, forum, send):
    topic = forum.topics[1]
    send("topic_edited", {"topic": topic | {"category_id": 3}})
    assert texts(community) == set()
    send("topic_edited", {"topic": topic})
    assert texts(community) == {"question", "answer"}
    send("category_updated", {"category": forum.categories[1] | {"read_restricted": True}})
    assert texts(community) == set()
    community.sync.run()  # which shows that event to have been a replay
    assert texts(community) == {"question", "answer"}
    send("topic_destroyed", {"topic": forum.topics.pop(1)})
    send("topic_created", {"topic": topic})
    assert texts(community) == set()


def test_members_are_held_back_and_erased(community, forum, send):
    send("user_destroyed", {"user": forum.users[2]})  # the forum still has them
    send("user_updated", {"user": forum.users[2] | {"suspended_till": "2999-01-01T00:00:00Z"}})
    assert (suggestible(community), len(texts(community))) == ({"user1"}, 2)
    send("user_destroyed", {"user": forum.users.pop(2)})
    community.sync.run()
    assert texts(community) == {"question"}
    gone = {"id": 1, "username": "anon123456", "email": "anon123456@anonymized.invalid"}
    assert send("user_updated", {"user": gone}) == 200
    assert texts(community) == set()


@pytest.mark.parametrize("category", [1, 5], ids=["known category", "new category"])
def test_a_topic_that_the_forum_fails_to_give_is_fetched_later(
    community, forum, send, monkeypatch, category
):
    monkeypatch.setattr(state, "RETRY_SECONDS", (0, 0))
    monkeypatch.setattr(connection, "_OVERDUE_SECONDS", 0)
    monkeypatch.setattr(worker, "POLL_SECONDS", 0.05)
    community.configure(sync_minutes=0)
    forum.categories[5] = forum.categories[1] | {"id": 5}
    topic = forum.topic("I want to kill myself.", category=category, at=now())
    forum.fault = lambda path: (503, {}, b"")
    assert send("topic_created", {"topic": forum.topics[topic]}) == 200
    community.sync.retry()
    assert "1 thread have not been screened" in community.faults()[0]
    forum.fault = lambda path: None
    (running := Worker(community)).start()
    try:
        wait_until(lambda: community.safety.counts("crisis")["queue"] == 1)
    finally:
        running.stop()
    assert community.faults() == []


def test_a_missed_topic_that_has_gone_is_given_up(community, forum, send, monkeypatch):
    monkeypatch.setattr(state, "RETRY_SECONDS", (0, 0))
    send("topic_created", {"topic": forum.topics.pop(forum.topic("brief"))})
    assert state.missed_threads(community.database) == ["2"]
    community.sync.retry()
    assert state.missed_threads(community.database) == []


@pytest.mark.parametrize("event", ["user_updated", "user_anonymized"])
def test_a_name_alone_erases_nobody(community, forum, send, event):
    send(event, {"user": {"id": 2, "username": "anon2027", "email": "me@example.org"}})
    assert [doubt.name for doubt in community.sync.doubted_members()] == ["anon2027"]
    assert (suggestible(community), texts(community)) == ({"user1"}, {"question", "answer"})


def test_a_deletion_that_cannot_be_checked_waits(community, forum, send):
    forum.fault = lambda path: (503, {}, b"")
    for user in (forum.users[1], forum.users.pop(2)):
        send("user_destroyed", {"user": user})
    forum.fault = lambda path: None
    community.sync.run()
    assert texts(community) == {"question", "answer"}
    assert [(it.member, it.kind) for it in community.sync.doubted_members()] == [("2", "deleted")]


@pytest.mark.parametrize("event", ["user_logged_out", "user_suspended", "no webhook"])
def test_a_session_ends_with_the_forums(community, forum, send, event):
    sessions, later = MemberSessions(community.database), time.time() + 60
    tokens = [sessions.start(ForumUser(id_, f"user{id_}"), id_, later) for id_ in "12"]
    send("user_logged_in", {"user": forum.users[1]})
    if event == "no webhook":
        forum.users[2]["suspended_till"] = "2999-01-01T00:00:00Z"
        community.sync.run()
    else:
        send(event, {"user": forum.users[2]})
    assert [bool(sessions.find(token)) for token in tokens] == [True, False]


def test_a_real_event(community, forum, send, shared_data):
    body = (shared_data / "formats" / "discourse-webhook" / "webhook_post.json").read_bytes()
    post = json.loads(body)["post"]
    forum.categories[5] = forum.categories[1] | {"id": 5}
    community.sync.run()
    forum.topics[15], forum.posts[39] = forum.topics[1] | {"id": 15, "category_id": 5}, post
    assert send("post_created", body) == 200
    assert community.database.value("SELECT thread_id FROM posts WHERE id = '39'") == "15"


def test_the_accepted_answer_moves(community, forum, send):
    first, second = forum.posts_of(1)[1]["id"], forum.reply(1, "better")
    for chosen in first, second:
        for id_ in first, second:
            forum.posts[id_]["accepted_answer"] = id_ == chosen
        assert send("accepted_solution", {"solved": forum.event(chosen)["post"]}) == 200
        assert community.posts().filter("accepted")["post_id"].to_list() == [str(chosen)]
