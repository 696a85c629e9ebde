import time

import pytest
from fake_feed import POST_FEEDS, THREAD_FEEDS, TOKEN, running_feed
from fake_forum import texts

from peerwell.errors import InputError, PeerwellError
from peerwell.forums.feeds.reading import is_harmless
from peerwell.sources import fetching, limits


@pytest.fixture
def feed(request, monkeypatch):
    monkeypatch.setattr(fetching, "PAUSE_SECONDS", 0)
    with running_feed(getattr(request, "param", "phpbb")) as running:
        yield running


def follow(community, feed, **options):
    community.sync.connect("feed", {"address": feed.address}, **options)
    return community.sync.run()


def waiting(community):
    return {it.thread.opening.text for it in community.vitality.waiting(staff=True).page.items}


@pytest.mark.parametrize("feed", POST_FEEDS + THREAD_FEEDS, indirect=True)
def test_a_thread_waits_until_the_feed_shows_a_reply(community, feed):
    feed.reply(feed.topic("answered"), "an answer")
    later = feed.topic("lonely")
    follow(community, feed)
    replies = {"an answer"} if feed.shape in POST_FEEDS else set()
    assert texts(community) == {"answered", "lonely"} | replies
    assert waiting(community) == {"lonely"}
    feed.reply(later, "at last"), feed.topic("newest")
    report = community.sync.run()
    assert (report.added, report.updated) == (1 + len(replies), 0)
    assert waiting(community) == {"newest"}
    assert community.database.value("SELECT count(*) FROM threads") == 3
    assert set(community.database.column("SELECT name FROM members")) <= {"ann", "bob"}
    assert community.sync.faults() == []


@pytest.mark.parametrize("feed", POST_FEEDS, indirect=True)
def test_a_reply_whose_thread_is_older_than_the_feed_does_not_wait(community, feed):
    feed.window = 2
    feed.reply(feed.topic("too old"), "stranded"), feed.topic("asks")
    follow(community, feed)
    assert (texts(community), waiting(community)) == ({"stranded", "asks"}, {"asks"})


@pytest.mark.parametrize("feed", ["plain"], indirect=True)
def test_nobody_is_said_to_wait_where_replies_cannot_be_seen(community, feed):
    feed.topic("asks")
    notes = community.sync.check("feed", {"address": feed.address}).notes
    assert "cannot say who is waiting" in notes[-1]
    follow(community, feed)
    assert (texts(community), waiting(community)) == ({"asks"}, set())


@pytest.mark.parametrize(
    ("feed", "still"), [("discourse_topics", False), ("xenforo", True)], indirect=["feed"]
)
def test_a_thread_out_of_sight_waits_only_if_a_reply_would_bring_it_back(community, feed, still):
    feed.window = 2
    feed.topic("first"), feed.topic("second")
    follow(community, feed)
    feed.topic("third")
    community.sync.run()
    assert ("first" in waiting(community)) == still


def test_missed_items_are_noticed_and_may_hold_replies(community, feed):
    feed.window = 2
    thread = feed.topic("asks")
    follow(community, feed)
    feed.reply(thread, "unseen"), feed.topic("two"), feed.topic("three")
    assert "may have left" in community.sync.run().notices[0]
    assert "were not screened" in community.faults()[-1]
    assert waiting(community) == {"two", "three"}


def test_an_unchanged_feed_is_not_sent_again_and_an_edit_arrives(community, feed):
    feed.topic("before")
    follow(community, feed)
    community.sync.run()
    assert feed.statuses[-1] == 304
    feed.posts[0].text = "after"
    assert community.sync.run().updated == 1
    assert texts(community) == waiting(community) == {"after"}


@pytest.mark.parametrize("feed", ["phpbb_without_threads", "xenforo"], indirect=True)
def test_a_feed_carries_on_from_an_export(community, feed):
    thread = feed.topic("cut short")
    row = {"post_id": "100", "thread_id": str(thread), "author": "97", "author_name": "ann"}
    row |= {"created_at": int(feed.posts[0].at), "title": feed.posts[0].title, "text": "whole"}
    community.add_posts([row])
    feed.reply(thread, "reply"), feed.topic("more")
    follow(community, feed)
    assert texts(community) - {"reply"} == {"whole", "more"}
    assert waiting(community) == {"more"}
    assert community.database.column("SELECT id FROM members WHERE name = 'ann'") == ["97"]


def test_an_erased_member_does_not_return(community, feed):
    feed.topic("mine"), feed.topic("other", "bob")
    follow(community, feed)
    community.erase("97")
    feed.topic("mine again")
    community.sync.run(full=True)
    assert texts(community) == {"other"}


def exported(member, name, text):
    return {"post_id": text, "author": member, "author_name": name, "created_at": 1e9, "text": text}


@pytest.mark.parametrize("feed", ["plain"], indirect=True)
@pytest.mark.parametrize("name", ["Ann", "1984"])
def test_a_member_erased_by_id_does_not_return_by_name(community, feed, name):
    community.add_posts([exported("97", name, "mine"), exported("98", name, "a namesake's")])
    community.erase("97")
    feed.topic("mine again", name), feed.topic("and again", name.lower()), feed.topic("x", "bob")
    assert follow(community, feed).skipped == {"of an erased member": 2}
    assert texts(community) == {"a namesake's", "x"}


@pytest.mark.parametrize("feed", ["plain"], indirect=True)
def test_a_member_erased_by_name_does_not_return_by_id(community, feed):
    feed.topic("mine")
    follow(community, feed)
    community.erase("by-name:ann")
    community.add_posts([exported("97", "Ann", "mine, earlier"), exported("98", "bob", "other")])
    assert texts(community) == {"other"}


@pytest.mark.parametrize("feed", ["plain"], indirect=True)
@pytest.mark.parametrize("member", ["97", "by-name:ann"])
def test_a_member_who_came_both_ways_is_erased_whole(community, feed, member):
    feed.topic("mine"), feed.topic("other", "bob")
    follow(community, feed)
    community.add_posts([exported("97", "ann", "mine, earlier")])
    assert community.erase(member).posts == 2
    assert texts(community) == {"other"}


def test_a_thread_goes_on_waiting_while_the_forum_is_quiet(community, feed):
    feed.topic("lonely", at=time.time() - 2.5 * 86400)
    follow(community, feed)
    assert [it.waited.days for it in community.vitality.waiting().page.items] == [2]


def test_a_first_connection_needs_a_board(community, feed):
    feed.topic("one")
    with pytest.raises(InputError, match="Tick at least one"):
        follow(community, feed, boards=[])
    assert community.sync.kind == ""
    follow(community, feed)
    follow(community, feed, boards=[])  # as when the only board has closed
    assert texts(community) == set()


def test_the_feed_is_found_from_the_forums_page(community, feed):
    assert community.sync.check("feed", {"address": feed.url}).values["address"] == feed.address
    feed.fault = 200, b"<html><p>Sign in</p></html>"
    with pytest.raises(InputError, match="not a feed"):
        community.sync.check("feed", {"address": feed.url})


def test_a_feed_over_a_limit_is_refused(community, feed, monkeypatch):
    feed.topic("one"), feed.topic("two")
    for limit in ("FEED_ITEMS", "FEED_BYTES"):
        monkeypatch.setattr(limits, limit, 1)
        with pytest.raises(PeerwellError, match="limit of 1 "):
            follow(community, feed)


def test_with_a_token_only_ticked_boards_come_in(community, feed):
    feed.token, feed.address = TOKEN, f"{feed.address}?token={TOKEN}"
    feed.topic("open"), feed.topic("staff", board=2)
    follow(community, feed, boards=["1"])
    feed.topic("new board", board=3, at=time.time())
    community.sync.run()
    assert texts(community) == {"open"}
    assert "new board" in community.sync.faults()[0]
    community.sync.connect("feed", {}, boards=["3"])
    community.sync.run()
    assert (texts(community), community.sync.faults()) == ({"new board"}, [])


def test_which_addresses_hold_a_secret():
    for path in ("feed.php?f=2", "app.php/feed/topics", "index.php?forums/-/index.rss", "c/9.rss"):
        assert is_harmless(f"https://forum.example.org/{path}")
    for path in ("posts.rss?api_key=a", f"feed/{TOKEN}/", "feed?sesame", f"feed?f={TOKEN}"):
        assert not is_harmless(f"https://forum.example.org/{path}")


def test_a_forum_that_asks_for_a_rest_gets_it(community, feed):
    follow(community, feed)
    feed.fault = 429, b""
    for _ in range(2):
        with pytest.raises(PeerwellError, match="busy"):
            community.sync.run()
    assert feed.statuses.count(429) == 1
