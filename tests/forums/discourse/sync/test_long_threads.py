"""Discourse lists no post ids for a topic of 10,000 posts or more, so sync pages through it."""

import pytest
from fake_forum import texts

from peerwell.forums.discourse.sync import mirror


@pytest.fixture
def topic(community, forum):
    forum.mega_posts = 30
    topic = forum.topic("day 0")
    for day in range(1, 70):
        forum.reply(topic, f"day {day}")
    forum.reply(topic, "secret", post_type=4)
    community.sync.run(address=forum.url)
    forum.requests.clear()
    return topic


def windows(forum):
    return [path for path in forum.requests if "post_number" in path]


def test_it_is_read_whole_and_then_from_where_it_ended(community, forum, topic):
    assert texts(community) == {f"day {day}" for day in range(70)}
    reply = forum.reply(topic, "new", reply_to_post_number=40)
    report = community.sync.run()
    assert (report.added, report.removed, len(windows(forum))) == (1, 0, 2)
    parents = dict(community.posts().select("post_id", "parent_id").iter_rows())
    assert parents[str(reply)] == str(forum.posts_of(topic)[39]["id"])


@pytest.mark.parametrize("full", [True, False])
def test_old_posts_are_checked_daily_or_on_request(community, forum, topic, monkeypatch, full):
    del forum.posts[forum.posts_of(topic)[45]["id"]]
    if not full:
        monkeypatch.setattr(mirror, "WHOLE_READING_SECONDS", 0)
    assert community.sync.run(full=full).removed == 1
    assert "day 45" not in texts(community)


def test_all_of_it_follows_a_move(community, forum, topic):
    forum.topics[topic]["category_id"] = 2
    community.sync.run()
    assert set(community.posts()["group"]) == {"2"}


def test_a_forum_that_does_not_page_deletes_nothing(community, forum, topic):
    start = {"id": topic, "post_stream": {"posts": forum.posts_of(topic)[:20]}}
    forum.fault = lambda path: "post_number" in path and (200, {}, start)
    report = community.sync.run(full=True)
    assert report.removed == 0
    assert "left for the next run" in report.notices[0]
