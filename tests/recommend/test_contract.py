"""What every kind of suggestion must do."""

import pytest
from builders import at, ids, post

import peerwell
from peerwell.errors import NotFoundError
from peerwell.records import Member, Skipped
from peerwell.store.merging.merge import merge_records

SUBJECTS = {"threads": "ann", "groups": "ann", "people": "ann", "answerers": "t4"}
POSTS = [
    post("t1", "ann", 0, title="Pump alarms at night", group="Pumps"),
    post("r1", "bob", 1, "t1", parent_id="t1"),
    post("t2", "cy", 2, title="Pump alarms in the cold", group="Pumps"),
    post("r2", "dee", 3, "t2", parent_id="t2"),
    post("t3", "dee", 4, title="Low-carb bread", group="Food"),
    post("r3", "bob", 5, "t3", parent_id="t3"),
    post("m1", "eve", 5.5, recipient="ann"),
    post("t4", "eve", 6, title="Flying with insulin", group="Travel"),
]


@pytest.fixture
def forum(community):
    community.add_posts(POSTS)
    return community


def suggest(community, task, subject=None, **options):
    return getattr(community, f"recommend_{task}")(subject or SUBJECTS[task], **options)


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("threads", {"t2", "t3", "t4"}),
        ("groups", {"Food", "Travel"}),
        ("people", {"cy", "dee"}),
        ("answerers", {"ann", "bob", "cy", "dee"}),
    ],
)
def test_lists_hold_all_that_is_new_to_the_subject_and_nothing_else(forum, task, expected):
    found = suggest(forum, task)
    assert sorted(ids(found)) == sorted(expected)
    assert all(item.reason and item.name for item in found)
    assert [item.score for item in found] == sorted((item.score for item in found), reverse=True)
    assert suggest(forum, task, k=1) == found[:1]
    with peerwell.Community(forum.folder) as reopened:
        assert suggest(reopened, task) == found


@pytest.mark.parametrize("task", ["threads", "groups", "people"])
def test_a_newcomer_gets_a_list_and_an_empty_community_gives_none(community, task):
    assert suggest(community, task) == []
    community.add_posts(POSTS)
    assert len(suggest(community, task, "stranger")) >= 3
    assert suggest(community, task, now=at(-1)) == []


def test_posts_by_nobody_are_suggested_but_nobody_is_not(community):
    community.add_posts([post("t4", "", 0, title="Hello", group="A"), post("r", "", 1, "t4")])
    assert [len(suggest(community, task)) for task in SUBJECTS] == [1, 1, 0, 0]


def test_an_unknown_thread_is_named(forum):
    with pytest.raises(NotFoundError, match="nope"):
        forum.recommend_answerers("nope")


@pytest.mark.parametrize("task", SUBJECTS)
def test_the_past_looks_as_it_did_then_however_the_posts_arrived(forum, tmp_path, task):
    then = suggest(forum, task, now=at(6))
    forum.add_posts([post("r4", "cy", 9, "t4", parent_id="t4"), post("t5", "fay", 10, group="New")])
    assert suggest(forum, task, now=at(6)) == then
    with peerwell.Community(tmp_path / "backwards") as other:
        for row in reversed(POSTS):
            other.add_posts([row])
            other.recommend_threads("ann")
        assert suggest(other, task, now=at(6)) == then


def test_a_post_counts_as_soon_as_it_arrives(forum):
    forum.fit()
    forum.add_posts([post("t5", "fay", 7, title="New here"), post("r5", "ann", 8, "t2")])
    assert set(ids(forum.recommend_threads("ann"))) == {"t3", "t4", "t5"}


def test_what_is_hidden_after_fitting_is_not_suggested(forum):
    forum.fit()
    merge_records(
        forum.database, [Skipped("hidden", thread_id="t4"), Member("dee", suggestible=False)]
    )
    assert "t4" not in ids(forum.recommend_threads("stranger"))
    assert "Travel" not in ids(forum.recommend_groups("stranger"))
    assert "dee" not in ids(forum.recommend_people("stranger") + forum.recommend_answerers("t1"))


def test_reasons_cite_public_acts(forum):
    reasons = {item.id: item.reason for item in forum.recommend_people("ann")}
    assert reasons["cy"] == "You have both posted in Pumps"
    reasons = {item.id: item.reason for item in forum.recommend_threads("ann")}
    assert reasons["t2"] == "Close to threads that you have posted in"
    assert reasons["t4"] == "Waiting for a first reply"  # its opener wrote to ann in private


def test_whom_a_friend_writes_to_in_private_does_not_change_the_scores(tmp_path):
    def scores(name, sender):
        with peerwell.Community(tmp_path / name) as community:
            community.add_posts([*POSTS, post("m2", sender, 7, recipient="cy")])
            return {item.id: item.score for item in community.recommend_people("ann")}

    assert scores("friend", "bob")["cy"] == scores("stranger", "zed")["cy"]


def test_a_list_is_filled_from_behind_those_whom_the_gate_refuses(forum):
    ranked = forum.recommend_answerers("t4")
    for refused in ranked[:-1]:
        forum.feedback.opt_out(refused.id)
    assert forum.recommend_answerers("t4", k=1) == ranked[-1:]


def test_a_reply_by_nobody_in_particular_is_a_reply(forum):
    forum.add_posts([post("r4", "", 7, "t4")])
    reasons = {item.id: item.reason for item in forum.recommend_threads("stranger")}
    assert reasons["t4"] == "2 posts, the latest in the last day"
