"""Caps, dismissals, restrictions, tenure and sensitive groups."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from builders import at, day_post, ids, post
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import InputError, NotFoundError
from peerwell.recommend.methods import METHODS
from peerwell.records import Group, Member, Skipped
from peerwell.research.scorers import PublishedScorers
from peerwell.store.merging.merge import merge_records

WEEK = 7 * 24
POSTS = [
    post("t1", "ann", 0, title="Pump alarms", group="Pumps"),
    post("r1", "bob", 1, "t1", parent_id="t1"),
    post("t2", "cy", 2, title="Low-carb bread", group="Food"),
    post("t3", "dee", 3, title="Flying with insulin", group="Travel"),
    post("t4", "eve", 4, title="Pump tape", group="Pumps"),
]
GRIEF = [
    post("g1", "gil", 5, title="Missing my wife", group="Grief"),
    post("g2", "hal", 6, title="A year on", group="Grief"),
    post("g3", "cy", 7, "g2", parent_id="g2"),
]


@pytest.fixture
def forum(community):
    community.add_posts(POSTS)
    return community


def scores(suggestions):
    return {item.id: item.score for item in suggestions}


def test_asking_changes_nothing(forum):
    written = forum.database.connection.total_changes
    for task in ("threads", "groups", "people"):
        assert getattr(forum, f"recommend_{task}")("new")
    assert forum.recommend_answerers("t4")
    assert forum.database.connection.total_changes == written


def test_a_much_shown_group_gives_way_for_a_week(forum):
    before, later = (forum.recommend_groups("ann", now=at(hours)) for hours in (5, 5 + WEEK))
    forum.configure(newcomers_per_small_group=1000)
    for number in range(40):
        forum.feedback.record_impressions(f"m{number}", [before[0].id], now=at(5))
    after = scores(forum.recommend_groups("ann", now=at(5)))
    assert after[before[0].id] < before[0].score - 2
    assert after[before[1].id] == before[1].score
    assert forum.recommend_groups("ann", now=at(5 + WEEK)) == later


def test_a_small_group_takes_only_so_many_newcomers_a_week(forum):
    def offered(member, hours=1000):
        return set(ids(forum.recommend_groups(member, now=at(hours))))

    forum.add_posts([post("p1", "ann", 990, group="Pumps"), post("p2", "bob", 991, group="Pumps")])
    forum.configure(newcomers_per_small_group=2, small_group_members=2)
    for member in ("new1", "new1", "ann"):  # a repeat and an old hand do not count
        forum.feedback.record_impressions(member, ["Food", "Pumps"], now=at(1000))
    assert "Food" in offered("new3")
    forum.feedback.record_impressions("new2", ["Food", "Pumps"], now=at(1000))
    assert offered("new3") == {"Pumps", "Travel"}
    assert "Food" in offered("new1") & offered("bob") & offered("new3", 1000 + WEEK)


@pytest.mark.parametrize("kind", ["threads", "groups", "people"])
def test_a_dismissed_item_never_returns_to_that_member(forum, kind):
    suggest = getattr(forum, f"recommend_{kind}")
    first, *rest = ids(suggest("ann"))
    forum.feedback.dismiss("ann", kind, first)
    forum.add_posts(POSTS)
    assert ids(suggest("ann")) == rest
    assert first in ids(suggest("stranger"))


def test_dismissals_hold_for_requests_to_help(forum):
    forum.feedback.dismiss("ann", "threads", "t4")
    forum.feedback.dismiss("bob", "people", "eve")
    forum.feedback.dismiss("eve", "people", "cy")
    assert ids(forum.recommend_answerers("t4")) == ["dee"]


def test_a_helper_is_asked_once_a_thread_and_only_so_often_a_week(forum):
    forum.configure(requests_per_helper=2)
    for thread in ("t2", "t2", "t3"):
        forum.feedback.record_request(thread, "bob", now=at(10))
    assert "bob" not in ids(forum.recommend_answerers("t4", now=at(11)))
    for hours in (9, 11):
        with pytest.raises(InputError, match="limit"):
            forum.feedback.record_request("t4", "bob", now=at(hours))
    assert "bob" in ids(forum.recommend_answerers("t4", now=at(10 + WEEK)))
    assert "bob" in ids(forum.recommend_answerers("t4"))  # by the real clock, that was long ago
    assert "bob" not in ids(forum.recommend_answerers("t2"))


def test_requests_made_together_cannot_pass_the_cap(forum):
    def ask(thread):
        with suppress(InputError):
            forum.feedback.record_request(thread, "bob")

    threads = [f"q{number}" for number in range(12)]
    forum.add_posts([post(thread, "eve", 5) for thread in threads])
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(ask, threads))
    assert sum(len(forum.feedback.requests(thread)) for thread in threads) == 3


@pytest.mark.parametrize(("call", "meets_people"), [("opt_out", True), ("bar", False)])
def test_a_restriction_outlasts_imports_until_it_is_undone(forum, call, meets_people):
    getattr(forum.feedback, call)("cy")
    merge_records(forum.database, [Skipped("hidden", thread_id="t2")])
    forum.add_posts([post("t5", "cy", 5)])
    merge_records(forum.database, [Member("cy", suggestible=True)])
    assert "cy" not in ids(forum.recommend_people("ann") + forum.recommend_answerers("t4"))
    assert bool(forum.recommend_people("cy")) == meets_people
    assert bool(forum.recommend_answerers("t5")) == meets_people
    assert ("t5" in ids(forum.recommend_threads("ann"))) == meets_people
    with pytest.raises(InputError, match="may not be asked"):
        forum.feedback.record_request("t4", "cy")
    getattr(forum.feedback, call)("cy", undo=True)
    assert "cy" in ids(forum.recommend_people("ann"))
    assert "t5" in ids(forum.recommend_threads("ann"))


def test_undoing_an_opt_out_at_the_command_line_leaves_a_bar(forum):
    for words in ("bar cy", "opt-out cy", "opt-out cy --undo", "opt-out zed --in-advance"):
        CliRunner().invoke(app, ["-w", str(forum.folder), "members", *words.split()])
    listed = CliRunner().invoke(app, ["-w", str(forum.folder), "members", "restricted", "--json"])
    found = {(item["member"], item["kind"]) for item in json.loads(listed.stdout)}
    assert found == {("cy", "bar"), ("zed", "opt-out")}


@pytest.mark.parametrize(
    "words",
    [
        ("bar", "nope"),
        ("opt_out", "nope"),
        ("mark_sensitive", "nope"),
        ("dismiss", "ann", "groups", "nope"),
        ("record_request", "t4", "nope"),
        ("record_request", "nope", "ann"),
        ("record_impressions", "ann", ["Food", "nope"]),
    ],
)
def test_a_mistyped_id_is_refused(forum, words):
    with pytest.raises(NotFoundError):
        getattr(forum.feedback, words[0])(*words[1:])


def test_a_new_account_is_not_offered_to_newcomers_once_there_are_old_hands(forum):
    assert "eve" in ids(forum.recommend_people("stranger"))
    forum.add_posts([day_post("n1", "fresh", 60), day_post("n2", "newcomer", 60.5)])
    assert "fresh" not in ids(forum.recommend_people("newcomer") + forum.recommend_answerers("n2"))
    assert "fresh" in ids(forum.recommend_people("ann"))
    assert "fresh" in ids(forum.recommend_people("newcomer", now=at(62 * 24)))
    forum.configure(minimum_tenure_days=0)
    assert "fresh" in ids(forum.recommend_people("newcomer"))


def test_a_sensitive_group_is_seen_only_from_within(forum):
    forum.add_posts(GRIEF)
    forum.configure(sensitive_groups="grief")
    elsewhere = forum.recommend_people("ann") + forum.recommend_answerers("t4")
    assert not {"gil", "hal"} & set(ids(elsewhere))
    assert "Grief" not in ids(forum.recommend_groups("ann"))
    assert not {"g1", "g2"} & set(ids(forum.recommend_threads("ann")))
    assert "cy" not in ids(forum.recommend_people("hal"))  # they have met, if only there
    within = forum.recommend_threads("gil") + forum.recommend_answerers("g1")
    assert {"g2", "hal"} <= set(ids(within))
    assert not [item for item in within + forum.recommend_people("gil") if "Grief" in item.reason]


@pytest.mark.parametrize("method", [None, *METHODS[1:], PublishedScorers().names("answerers")[0]])
def test_only_its_own_members_are_asked_to_answer_in_a_sensitive_group(forum, method):
    busier = [post(f"b{number}", f"m{number}", 8, "t1") for number in range(160)]
    forum.add_posts([*GRIEF, *busier, post("g4", "ida", 9, group="Secrets")])
    forum.configure(sensitive_groups="Grief|Secrets")
    assert set(ids(forum.recommend_answerers("g1", method=method))) == {"hal", "cy"}
    assert forum.recommend_answerers("g4", method=method) == []


def test_a_thread_moved_to_a_sensitive_group_takes_its_replies_along(forum):
    forum.add_posts([post("g1", "gil", 5, group="Food"), post("g2", "hal", 6, "g1", group="Food")])
    forum.add_posts([post("g1", "gil", 5, group="Grief")])
    forum.feedback.mark_sensitive("Grief")
    elsewhere = forum.recommend_people("ann") + forum.recommend_answerers("t4")
    assert elsewhere
    assert not {"gil", "hal"} & set(ids(elsewhere))


def test_a_tie_in_a_sensitive_group_does_not_raise_an_answerer_elsewhere(forum):
    forum.add_posts([*GRIEF, post("q", "hal", 8, title="Pump tape again", group="Pumps")])
    forum.feedback.mark_sensitive("Grief")
    before = scores(forum.recommend_answerers("q", now=at(10)))
    forum.add_posts([post("g4", "cy", 9, "g2", parent_id="g2")])
    assert scores(forum.recommend_answerers("q", now=at(10))) == pytest.approx(before)


def test_sensitive_groups_are_checked_and_kept_by_id(forum, monkeypatch):
    merge_records(forum.database, [Group("Food", "Eating, and not")])
    forum.configure(sensitive_groups=[" eating, and not", "Travel"])
    with pytest.raises(InputError, match="Is it 'Pumps'"):
        forum.configure(sensitive_groups="Pumsp")
    merge_records(forum.database, [Skipped("hidden", thread_id="t3")])
    forum.feedback.mark_sensitive("Pumps")
    assert forum.feedback.sensitive_groups() == {"Food", "Pumps", "Travel"}
    monkeypatch.setenv("PEERWELL_SENSITIVE_GROUPS", "Pumsp")
    with pytest.raises(InputError, match="Pumsp"):
        forum.recommend_people("ann")
