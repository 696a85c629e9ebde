"""Questions that a member could answer."""

import pytest
from builders import at, day_post, ids


@pytest.fixture
def forum(community):
    community.add_posts(
        [
            day_post("stale", "dan", 0, title="Insulin pump tubing", group="Pumps"),
            day_post("done", "bob", 40, title="Insulin pump alarms", group="Pumps"),
            day_post("reply", "ann", 41, thread_id="done", text="Change the battery"),
            day_post("own", "ann", 42, title="Pump cases", group="Pumps"),
            day_post("pump", "cat", 43, title="Insulin pump alarms at night", group="Pumps"),
            day_post("food", "dan", 44, title="Breakfast ideas", group="Food"),
        ]
    )
    return community


def test_recent_unanswered_threads_come_closest_first(forum):
    questions = forum.recommend_questions("ann")
    assert ids(questions) == ["pump", "food"]
    assert questions[1].reason == "Waiting for a first reply"
    assert ids(forum.recommend_questions("ann", k=1)) == ["pump"]
    assert "food" not in ids(forum.recommend_questions("ann", now=at(24 * 43.5)))


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (lambda forum: forum.feedback.opt_out("ann"), []),
        (lambda forum: forum.feedback.bar("ann"), []),
        (lambda forum: forum.feedback.bar("cat"), ["food"]),
        (lambda forum: forum.feedback.dismiss("ann", "threads", "pump"), ["food"]),
        (lambda forum: forum.feedback.dismiss("ann", "people", "cat"), ["food"]),
        (lambda forum: forum.feedback.dismiss("cat", "people", "ann"), ["food"]),
        (lambda forum: forum.feedback.mark_sensitive("Food"), ["pump"]),
        (lambda forum: forum.safety.flag_missed("pump", "crisis", "Sam"), ["food"]),
    ],
)
def test_the_rules_for_answerers_hold(forum, change, left):
    change(forum)
    assert ids(forum.recommend_questions("ann")) == left


def test_a_helper_at_the_weeks_limit_is_spared(forum):
    forum.configure(requests_per_helper=1)
    forum.feedback.record_request("food", "ann")
    assert forum.recommend_questions("ann") == []


def test_a_stranger_is_asked_nothing(forum):
    assert forum.recommend_questions("nobody") == []
