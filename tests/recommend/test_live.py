"""Suggestions after posts are deleted, moved or backdated."""

import gc
import shutil
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from builders import at, ids, post

import peerwell
from peerwell.errors import NotFoundError
from peerwell.recommend import live
from peerwell.recommend.history import tracking
from peerwell.recommend.history.tracking import TrackedHistory
from peerwell.records import GroupAccess, Skipped
from peerwell.store.merging.merge import merge_records

POSTS = {
    row["post_id"]: row
    for row in [
        post("t1", "ann", 100, title="Pump alarms at night", group="Pumps"),
        post("r1", "bob", 101, "t1", parent_id="t1"),
        post("t2", "cy", 102, title="Low-carb bread", group="Food"),
        post("r2", "dee", 103, "t2", parent_id="t2"),
        post("r3", "ann", 104, "t2", parent_id="t2"),
        post("r4", "bob", 105, "t2", parent_id="r2"),
        post("t3", "eve", 106, title="Missing my father", group="Grief"),
        post("t4", "dee", 107, title="Flying with insulin", group="Travel"),
    ]
}


@pytest.fixture
def forum(community, monkeypatch):
    """Its history counts as long, and is in hand."""
    monkeypatch.setattr(tracking, "SHORT_HISTORY", 0)
    monkeypatch.setattr(live, "_REST", 0)
    community.add_posts(POSTS.values())
    community.recommend_threads("ann")
    return community


def readers():
    return [thread for thread in threading.enumerate() if thread.name == "peerwell-history"]


@contextmanager
def reader_held():
    """What has been settled in the background is held back. Yields an event that says when."""
    settle, arrived, free = TrackedHistory.settled, threading.Event(), threading.Event()

    def held(*arguments):
        fresh = settle(*arguments)
        if threading.current_thread() in readers():
            arrived.set()
            free.wait()
        return fresh

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TrackedHistory, "settled", held)
        try:
            yield arrived
        finally:
            free.set()
            for reader in readers():
                reader.join()


def delete(community, post_id="", thread_id=""):
    merge_records(community.database, [Skipped("deleted", post_id, thread_id)], live=True)


def move(community, post_id, **columns):
    community.add_posts([POSTS[post_id] | columns])


def reasons(suggestions):
    return {item.id: item.reason for item in suggestions}


def every_list(community):
    asks = community.recommend_threads, community.recommend_groups, community.recommend_people
    lists = [ask(member) for ask in asks for member in ("ann", "bob", "dee", "stranger")]
    return [*lists, community.recommend_answerers("t4")]


def assert_as_if_reopened(community):
    shutil.rmtree(community.folder / "history", ignore_errors=True)
    with peerwell.Community(community.folder) as reopened:
        assert every_list(community) == every_list(reopened)


CHANGES = {
    "deleted": lambda forum: delete(forum, "r3"),
    "moved": lambda forum: move(forum, "t2", group="Pumps"),
    "backdated": lambda forum: forum.add_posts([post("t0", "fay", 0, group="Old")]),
    "erased": lambda forum: forum.erase("cy"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_long_history_serves_on_and_then_gives_way_to_a_fresh_one(forum, change):
    with reader_held():
        CHANGES[change](forum)
        forum.add_posts([post("t5", "gil", 108, title="New here")])
        assert "t5" in ids(forum.recommend_threads("ann"))
        assert all(every_list(forum)[-4:])
        assert len(readers()) == 1
    assert_as_if_reopened(forum)
    assert not readers()


@pytest.mark.parametrize("change", CHANGES)
def test_a_short_history_is_read_on_the_spot(forum, change, monkeypatch):
    monkeypatch.setattr(tracking, "SHORT_HISTORY", len(POSTS))
    with reader_held():
        CHANGES[change](forum)
        assert_as_if_reopened(forum)
        assert not readers()


def test_what_changes_during_the_reading_is_not_missed(forum):
    with reader_held() as arrived:
        delete(forum, "r3")
        forum.recommend_threads("ann")
        arrived.wait()
        delete(forum, "r1")
        move(forum, "t3", created_at=at(99).isoformat())
        forum.add_posts([post("t5", "gil", 108)])
    assert_as_if_reopened(forum)


@pytest.mark.parametrize("edited_first", [False, True])
def test_a_reason_does_not_cite_a_deleted_post(forum, edited_first):
    if edited_first:
        move(forum, "r3", text="On second thoughts")
    assert reasons(forum.recommend_people("ann"))["dee"] == "You have both posted in 1 thread"
    assert reasons(forum.recommend_threads("stranger"))["t2"].startswith("4 posts")
    with reader_held():
        delete(forum, "r3")
        assert "both" not in reasons(forum.recommend_people("ann"))["dee"]
        assert reasons(forum.recommend_threads("stranger"))["t2"].startswith("3 posts")


def test_nor_a_reply_to_one(forum):
    assert reasons(forum.recommend_answerers("t4"))["bob"] == "Has replied to this member before"
    with reader_held():
        delete(forum, "r2")
        assert "this member" not in reasons(forum.recommend_answerers("t4"))["bob"]
        assert "t2" not in ids(forum.recommend_threads("bob"))  # he has still posted in it


@pytest.mark.parametrize("how", ["moved", "reopened"])
def test_nor_a_thread_that_is_now_in_a_restricted_group(forum, how):
    merge_records(forum.database, [GroupAccess("Staff", ("cy",))])
    with reader_held():
        if how == "moved":
            move(forum, "t2", group="Staff")
        else:
            forum.add_posts([post("first", "cy", 101.5, "t2", group="Staff")])
        assert "both" not in reasons(forum.recommend_people("ann"))["dee"]
        assert "t2" not in ids(forum.recommend_threads("stranger"))
        assert forum.recommend_answerers("t2") == []


def test_a_move_into_a_sensitive_group_counts_at_once(forum):
    forum.configure(sensitive_groups="Grief")
    with reader_held():
        move(forum, "t2", group="Grief")
        assert "cy" not in ids(forum.recommend_people("stranger"))
        assert ids(forum.recommend_answerers("t2")) == ["eve"]


def test_a_move_out_of_one_does_too(forum):
    forum.configure(sensitive_groups="Grief")
    forum.add_posts([post("t5", "gil", 108, group="Grief")])
    assert ids(forum.recommend_answerers("t5")) == ["eve"]
    with reader_held():
        move(forum, "t3", group="Food")
        assert forum.recommend_answerers("t5") == []


def test_a_deleted_thread_is_unknown_and_one_split_off_is_known(forum):
    with reader_held():
        delete(forum, thread_id="t1")
        move(forum, "r4", thread_id="split", parent_id="")
        with pytest.raises(NotFoundError):
            forum.recommend_answerers("t1")
        assert "dee" in ids(forum.recommend_answerers("split"))


def test_an_old_post_does_not_pass_for_a_new_one(forum):
    with reader_held():
        forum.add_posts([post("old", "fay", 0), post("late", "fay", 104)])
        assert {"old", "late"} & set(ids(forum.recommend_threads("ann"))) == {"late"}
        assert forum.recommend_answerers("old")


def test_an_erased_member_is_gone_at_once(forum):
    with reader_held():
        forum.erase("bob")
        assert all("bob" not in ids(found) for found in every_list(forum))
        for ask in forum.recommend_threads, forum.recommend_groups, forum.recommend_people:
            assert ask("bob") == ask("stranger")


def test_the_old_history_is_let_go(forum):
    forum.recommend_threads("ann", method="pmf")
    old = weakref.ref(forum._recommender._live.current().lineage)
    with reader_held():
        forum.erase("bob")
        forum.recommend_threads("ann")
    gc.collect()
    assert old() is None


def test_fitting_brings_a_fresh_history(forum):
    with reader_held():
        delete(forum, "r3")
        forum.recommend_threads("ann")
        forum.fit()
        assert_as_if_reopened(forum)


def test_no_request_waits_for_the_writer_or_for_a_published_method(forum):
    started, free = threading.Event(), threading.Event()

    def slow_fit(*arguments):
        started.set()
        free.wait()
        return lambda question: question.items.astype(float)

    forum._published.fit_on_first_use = slow_fit
    before = every_list(forum)
    with ThreadPoolExecutor(2) as pool:
        asked = pool.submit(forum.recommend_threads, "ann", method="pmf")
        try:
            assert started.wait(30)
            with forum._recommender._live._writing:
                assert pool.submit(every_list, forum).result(30) == before
            forum.add_posts([post("t5", "gil", 108, title="New here")])
            assert "t5" in ids(forum.recommend_threads("ann"))
        finally:
            free.set()
    assert ids(asked.result()) == ["t4", "t3"]


def test_closing_ends_the_reader(forum, monkeypatch):
    monkeypatch.setattr(forum._recommender._live, "_rested_at", time.monotonic() + 3600)
    delete(forum, "r3")
    forum.recommend_threads("ann")
    assert readers()
    forum.close()
    assert not readers()


def test_edits_likes_and_repeats_cost_no_reading(forum):
    with reader_held():
        move(forum, "t1", title="Pump alarms by day", tags="pumps")
        move(forum, "r1", likes=3, views=40)
        forum.add_posts([POSTS["t2"], post("t5", "gil", 106.5)])
        assert "t5" in ids(forum.recommend_threads("ann"))
        assert not readers()


def test_nor_does_a_round_of_sync(community, monkeypatch):
    from fake_forum import KEY, now, running_forum

    monkeypatch.setenv("PEERWELL_DISCOURSE_KEY", KEY)
    monkeypatch.setattr(tracking, "SHORT_HISTORY", 0)
    with running_forum() as site, reader_held():
        topic = site.topic("inhalers")
        reply = site.reply(topic, "first")
        community.sync.run(address=site.url)
        community.recommend_threads("ann")
        site.posts[reply] |= {"cooked": "edited", "updated_at": now()}
        site.reply(topic, "second")
        report = community.sync.run(full=True)
        community.recommend_threads("ann")
        assert (report.added, report.updated, readers()) == (1, 1, [])
