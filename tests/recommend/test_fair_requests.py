"""Helpers for the whole waiting list, what came of requests, and what the ranker knows."""

from collections import Counter
from datetime import timedelta

import numpy as np
import pytest
from builders import at, ids, post

from peerwell.arrays import SavedModel
from peerwell.errors import InputError
from peerwell.jobs.schedule import Schedule
from peerwell.recommend.helping.assignment import Match, assign
from peerwell.recommend.live import LiveHistory
from peerwell.recommend.moment import moment_at
from peerwell.recommend.tasks import ask
from peerwell.search.texts import save_vectors
from peerwell.store.database import as_time
from peerwell.store.model_files import ModelFile

NOW = 24 * 60  # hours


def answered(thread, helper, hours, title=None, **reply):
    yield post(thread, "old-hand", hours, title=title or f"chat{thread}")
    yield post(f"re-{thread}", helper, hours + 1, thread, parent_id=thread, **reply)


def waiting(count, **columns):
    return [
        post(f"w{n}", f"a{n % 2}", NOW + n, title=f"matter{n}", **columns) for n in range(count)
    ]


def loads(proposals):
    return Counter(helper.id for helpers in proposals.values() for helper in helpers)


@pytest.fixture
def forum(community):
    for n in range(30):
        community.add_posts(answered(f"b{n}", "busy", NOW - 100 + n))
    for n, helper in enumerate(["hal", "ida", "jo"]):
        community.add_posts(answered(f"h{n}", helper, NOW - 60 + n))
    return community


def test_nobody_is_proposed_beyond_their_room_and_every_thread_has_one_before_any_has_two(forum):
    forum.add_posts(waiting(14))
    forum.feedback.record_request("b0", "hal")
    proposals = forum.propose_helpers()
    assert len(proposals) == 14
    assert loads(proposals)["hal"] == 2
    assert loads(proposals)["busy"] == max(loads(proposals).values()) == 3
    assert {len(helpers) for helpers in proposals.values()} == {1, 2}
    assert forum.propose_helpers(["w5", "b0", "nope"]) == {"w5": proposals["w5"]}
    for thread, helpers in proposals.items():  # so all can be asked
        for helper in helpers:
            forum.feedback.record_request(thread, helper.id)
    assert not loads(forum.propose_helpers())


def test_who_has_answered_the_subject_beats_who_is_busy(forum):
    forum.add_posts(answered("old", "expert", NOW - 900, "Insulin pump alarms at night"))
    forum.add_posts(
        [*waiting(9), post("q", "a0", NOW + 9, title="Night alarms on my insulin pump")]
    )
    forum.configure(requests_per_helper=1)
    first = forum.propose_helpers()["q"][0]
    assert (first.id, first.reason) == ("expert", "Has replied in 1 similar thread")


def test_vectors_find_the_subject_in_other_words(forum, monkeypatch):
    forum.add_posts(answered("old", "expert", NOW - 900, "Nocturnal hypoglycaemia"))
    forum.add_posts([post("q", "a0", NOW, title="Low sugar while asleep")])
    assert forum.propose_helpers()["q"][0].id == "busy"
    monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", "mine")
    keys = dict(forum.database.execute("SELECT id, opening_key FROM threads").fetchall())
    vectors = dict(zip(keys, np.random.default_rng(0).normal(size=(len(keys), 1, 64)), strict=True))
    vectors["q"] = vectors["old"] + 0.3 * vectors["q"]
    save_vectors(forum.database, "another", {keys[id_]: vectors[id_] for id_ in keys})
    assert forum.propose_helpers()["q"][0].id == "busy"
    save_vectors(forum.database, "mine", {keys[id_]: vectors[id_] for id_ in keys})
    first = forum.propose_helpers()["q"][0]
    assert (first.id, first.reason) == ("expert", "Has replied in 1 similar thread")


def test_an_answer_accepted_later_is_a_feature_but_not_at_once_in_a_replay(forum):
    forum.add_posts([*answered("old", "expert", NOW - 900), post("q", "a0", NOW, title="Help")])
    live = LiveHistory(forum.database)

    def credited(thread, now):
        history = live.current()
        question = ask("answerers", moment_at(history, now), history.threads.find(thread), 50)
        return [history.members.ids[m] for m in question.items[question.features["accepted"] > 0]]

    assert credited("q", None) == []
    forum.add_posts([post("re-old", "expert", NOW - 899, "old", accepted=True)])
    assert credited("q", None) == ["expert"]
    forum.add_posts([post("soon", "a1", NOW - 890, title="Help")])
    assert credited("soon", at(NOW - 890)) == []


def test_kept_scores_never_outlast_the_gate(forum):
    forum.add_posts(waiting(25))
    assert {"busy", "hal", "ida"} <= set(loads(forum.propose_helpers()))
    forum.feedback.opt_out("busy")
    forum.erase("hal")
    forum.add_posts([post("r", "ida", NOW + 30, "w0", text="Here.")])
    forum.add_posts([post("c", "a1", NOW + 31, "w1", text="I want to kill myself.")])
    proposals = forum.propose_helpers()
    assert not {"busy", "hal"} & set(loads(proposals))
    assert not {"w0", "w1"} & set(proposals)
    assert forum.propose_helpers(staff=True)["w1"] == []


def test_a_sensitive_groups_thread_goes_only_to_its_members(forum):
    forum.add_posts([*answered("s", "insider", NOW - 5, group="Grief"), *waiting(1, group="Grief")])
    assert "busy" in loads(forum.propose_helpers())
    forum.feedback.mark_sensitive("Grief")
    assert set(loads(forum.propose_helpers())) == {"insider"}


def test_a_thread_moved_to_a_sensitive_group_is_scored_again_however_many_wait(forum):
    forum.add_posts([*answered("s", "insider", NOW - 5, group="Grief"), *waiting(25, group="Chat")])
    forum.feedback.mark_sensitive("Grief")
    forum.configure(requests_per_helper=100)
    assert "busy" in ids(forum.propose_helpers()["w9"])
    forum.add_posts([waiting(25, group="Grief")[9]])
    assert ids(forum.propose_helpers()["w9"]) == ["insider"]


def test_scarce_helpers_go_to_newcomers_and_to_threads_where_nobody_was_asked():
    matches = [Match("a", "m", False, False, -1.0), Match("b", "m", False, True, -2.0)]

    def served(asked):
        chosen = assign(matches, {"m": 1}, asked, 3, lambda match: True)
        return [thread for thread in chosen if chosen[thread]]

    assert served({}) == ["b"]
    assert served({"b": 1}) == ["a"]


def test_outcomes_are_counted_and_less_is_asked_of_who_does_not_respond(forum):
    forum.add_posts(waiting(20))
    for thread, helper in [("w0", "busy"), ("w1", "busy"), ("w2", "hal")]:
        forum.feedback.record_request(thread, helper, at(NOW + 20))
    later = at(NOW + 300)

    def state():
        outcomes = forum.feedback.outcomes(now=later)
        load = loads(forum.propose_helpers(now=at(NOW + 200)))
        return (outcomes.asked, outcomes.replied, outcomes.too_soon), load["busy"], load["hal"]

    assert forum.feedback.outcomes(now=later).too_soon == 3  # the posts end before they could
    forum.add_posts([post("r", "hal", NOW + 150, "w2")])
    assert state() == ((3, 1, 0), 1, 3)
    forum.add_posts([post("late", "busy", NOW + 160, "w1")])
    assert state() == ((3, 2, 0), 3, 3)
    with pytest.raises(InputError, match="days must be"):
        forum.feedback.outcomes(0)


def test_a_ranker_of_the_last_release_is_refitted(forum):
    forum.fit()
    assert not Schedule(forum).ranker_is_behind()
    file = ModelFile(forum.folder, "suggestions", lambda saved: saved)
    manifest, arrays = file.load()
    file.save(SavedModel({"revision": manifest["revision"]}, arrays))
    assert Schedule(forum).next_due() == "fit"
    assert ids(forum.recommend_answerers("h0"))[0] == "busy"


@pytest.mark.parametrize(
    "name", ["formats/discourse-topics.tar.gz", "communities/diabetes-heart.csv.gz"]
)
def test_no_member_of_a_real_forum_is_proposed_beyond_their_cap(community, shared_data, name):
    community.ingest(shared_data / name, **({"all_groups": True} if "topics" in name else {}))
    proposals = community.propose_helpers(staff=True)
    assert len(proposals) == community.vitality.waiting(staff=True).total
    assert max(loads(proposals).values()) <= 3
    assert all(proposals[thread] for thread in community.browse.answerable(proposals))

    # The hardest case: nobody has answered for 30 days.
    since = (community.now() - timedelta(days=30)).timestamp()
    replies = community.database.execute(
        """SELECT p.id, p.author, p.created_at FROM threads t JOIN posts p ON p.thread_id = t.id
           WHERE t.created_at >= ? AND p.key != t.opening_key""",
        [since],
    )
    community.add_posts(
        [
            {"post_id": id_, "author": author, "created_at": as_time(time), "deleted": True}
            for id_, author, time in replies.fetchall()
        ]
    )
    crowded = community.propose_helpers(staff=True)
    assert len(crowded) > len(proposals)
    assert max(loads(crowded).values()) == 3
