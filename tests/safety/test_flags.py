"""What a flag does: screening on arrival, the gate, the queue and decisions."""

import json

import pytest
from builders import day_post, ids, post, workspace_holds, write_jsonl
from typer.testing import CliRunner

import peerwell
from peerwell.cli.app import app
from peerwell.errors import InputError, NotFoundError
from peerwell.flag_kinds import SHIPPED
from peerwell.records import Skipped
from peerwell.safety.harms import KINDS
from peerwell.safety.own_screens import remove_screen, save_screen
from peerwell.safety.screening import screener
from peerwell.safety.screens import term_screen
from peerwell.sources import read_rows
from peerwell.store.flags import decided_texts
from peerwell.store.gate import Gate
from peerwell.store.merging.merge import merge_records

CRISIS = "I want to kill myself."


class Killed(Exception):
    pass


def kill_after_one_batch(step, done, total):
    if done and step.startswith("Screening"):
        raise Killed


def set_screen(community, *terms):
    save_screen(community.database, term_screen("selling", terms))


def found(community, query="pump", **options):
    return sorted(ids(community.search(query, **options)))


def flagged(community, shelf="queue"):
    return [flag.post.id for flag in community.safety.flags(shelf).items]


def decide(community, post_id, decision):
    flags = community.safety.flags().items + community.safety.flags("decided").items
    [flag] = [flag for flag in flags if flag.post.id == post_id]
    community.safety.decide(flag.id, decision, "Sam")


@pytest.fixture
def shop(community):
    set_screen(community, "bargain")
    texts = {"a": "bargain pump", "b": "bargain pump coupon", "c": "pump coupon", "d": "pump"}
    community.add_posts([post(id_, "ann", 0, text=text) for id_, text in texts.items()])
    return community


def test_a_post_is_withheld_until_it_is_screened(shop):
    merge_records(shop.database, read_rows([post("e", "bo", 1, text="pump")]))
    assert (found(shop), shop.safety.unscreened()) == (["c", "d"], 1)
    marks = {hit.id: hit.withheld for hit in shop.search("pump", staff=True)}
    assert (marks["a"], marks["d"], marks["e"]) == (("selling",), (), ("unscreened",))
    with peerwell.Community(shop.folder):
        assert found(shop) == ["c", "d", "e"]


def test_posts_that_a_killed_process_left_unscreened_are_caught_up(shop):
    merge_records(shop.database, read_rows([post("e", "bo", 1, text="pump")]))
    shop.safety.screening.catch_up()
    assert shop.safety.unscreened() == 1  # whoever merged it may be screening it
    shop.safety.screening.catch_up()
    assert found(shop) == ["c", "d", "e"]


def test_screening_that_fails_is_a_fault_until_it_works(shop):
    merge_records(shop.database, read_rows([post("e", "bo", 1, text="pump")]))
    shop.database.execute("PRAGMA query_only = ON")
    shop.safety.screening.resume()
    assert "1 post could not be screened" in shop.safety.faults()[0]
    shop.database.execute("PRAGMA query_only = OFF")
    shop.safety.screening.resume()
    assert shop.safety.faults() == []


def test_an_import_that_is_killed_while_screening_carries_on(community, tmp_path, monkeypatch):
    monkeypatch.setattr(screener, "BATCH", 1)
    rows = [post("a", "ann", 0, text="pump"), post("b", "bo", 1, text=f"pump. {CRISIS}")]
    with pytest.raises(Killed):
        community.ingest(write_jsonl(tmp_path / "posts.jsonl", rows), kill_after_one_batch)
    assert (found(community), flagged(community)) == (["a"], [])
    with peerwell.Community(community.folder):
        assert (found(community), flagged(community)) == (["a"], ["b"])


def test_a_decision_holds_for_the_same_words_alone(shop):
    decide(shop, "a", "clear")
    shop.add_posts([post("a", "ann", 0, text="bargain pump", group="Moved")])
    assert "a" in found(shop)
    [cleared] = shop.safety.flags("decided").items
    shop.add_posts([post("a", "ann", 0, text="bargain pump, today", group="Moved")])
    assert "a" not in found(shop)
    assert decided_texts(shop.database, "selling") == []
    with pytest.raises(NotFoundError, match="edited"):
        shop.safety.decide(cleared.id, "confirm", "Sam")
    shop.add_posts([post("a", "ann", 0, text="bargain pump", group="Moved")])
    assert "a" in found(shop)


def test_an_edit_can_raise_a_flag_but_not_lift_one(shop):
    shop.add_posts(
        [post("a", "ann", 0, text="pump"), post("d", "ann", 0, text="pump", tags="bargain")]
    )
    assert found(shop) == ["c"]


def test_a_changed_screen_lets_nothing_out_meanwhile_and_decisions_stand(shop, monkeypatch):
    monkeypatch.setattr(screener, "BATCH_AGAIN", 3)
    shop.add_posts([post("e", "bo", 1, text="bargain pump")])
    decide(shop, "b", "clear")
    decide(shop, "e", "confirm")
    set_screen(shop, "coupon")
    with pytest.raises(Killed):
        shop.safety.rescreen(kill_after_one_batch)
    assert found(shop) == ["b", "d"]
    with peerwell.Community(shop.folder):
        assert (found(shop), shop.safety.lapsed()) == (["b", "d"], {"selling": 1})
    remove_screen(shop.database, "selling")
    shop.safety.rescreen()
    assert (found(shop), shop.safety.lapsed()) == (["b", "d"], {"selling": 2})
    with pytest.raises(InputError, match="changed again"):
        shop.safety.release_lapsed("selling", "Sam", seen=1)
    assert shop.safety.release_lapsed("selling", "Sam") == 2
    assert found(shop) == ["a", "b", "c", "d"]
    [entry] = shop.rights.audit()
    assert (entry.actor, entry.target) == ("Sam", "screen selling")
    assert "released 2 posts" in entry.action


def test_a_crisis_flag_outlasts_the_screen_that_raised_it(community):
    community.add_posts([post("a", "ann", 0, text=CRISIS)])
    save_screen(community.database, term_screen("crisis", ["despair"]))
    community.safety.rescreen()
    assert (flagged(community), community.safety.release_lapsed("crisis", "Sam")) == (["a"], 0)
    assert community.safety.miss_rates()["crisis"] is None


def test_the_queue_holds_two_weeks_with_crises_first(community):
    set_screen(community, "bargain")
    community.add_posts(
        [
            day_post("old", "ann", 0, text=CRISIS),
            day_post("urgent", "bo", 2, text=CRISIS),
            day_post("new", "cy", 15, text="bargain"),
        ]
    )
    assert (flagged(community), flagged(community, "backlog")) == (["urgent", "new"], ["old"])
    assert community.safety.counts("crisis") == {"queue": 1, "backlog": 1, "decided": 0}
    assert community.safety.flags().items[1].reasons == ["bargain"]


def test_the_newest_urgent_flag_comes_first_whatever_its_score(community):
    community.screens.add("emergency", ["ptarmigan"])
    community.add_posts([post("a", "ann", 0, text=CRISIS), post("b", "bo", 1, text="Ptarmigan")])
    newest, older = community.safety.flags().items
    assert (newest.kind, newest.score < older.score) == ("emergency", True)


def test_every_shipped_screen_has_its_meaning():
    assert tuple(SHIPPED) == KINDS


def test_decisions_are_logged_can_change_and_become_labels(shop):
    for post_id, decision in [("a", "clear"), ("b", "clear"), ("a", "confirm"), ("a", "confirm")]:
        decide(shop, post_id, decision)
    latest = shop.safety.flags("decided").items[0]
    assert [made[:2] for made in latest.decisions] == [("clear", "Sam"), ("confirm", "Sam")]
    labels = [("a", "bargain pump", True), ("b", "bargain pump coupon", False)]
    assert decided_texts(shop.database, "selling") == labels
    with pytest.raises(InputError, match="confirm or clear"):
        decide(shop, "a", "release")
    with pytest.raises(NotFoundError):
        shop.safety.decide(10**30, "clear", "Sam")


def test_a_cleared_flag_and_its_decisions_go_with_the_post(community):
    community.add_posts([post("a", "ann", 0, text=f"zebrafishq {CRISIS}"), post("b", "bo", 1)])
    decide(community, "a", "clear")
    merge_records(community.database, [Skipped("deleted", post_id="a")])
    community.fit()
    for table in ("flags", "flag_decisions"):
        assert community.database.value(f"SELECT count(*) FROM {table}") == 0
    assert not workspace_holds(community, "zebrafishq")


def test_the_commands_list_decide_and_search_as_staff(shop):
    def run(*words):
        result = CliRunner().invoke(app, ["-w", str(shop.folder), *words])
        assert result.exit_code == 0, result.output
        return result.stdout

    assert "withheld from members: selling" in run("search", "bargain", "--staff")
    assert json.loads(run("search", "bargain", "--json")) == []
    flag = json.loads(run("review", "list", "--json"))["items"][0]
    run("review", "decide", str(flag["id"]), "clear", "--by", "Sam")
    assert "clear" in run("review", "list", "decided")
    assert shop.rights.audit()[0].sentence.startswith("Cleared")
    assert found(shop, "bargain") == [flag["post"]["id"]]
    run("screens", "remove", "selling")
    assert len(found(shop, "bargain")) == 1
    run("review", "release", "selling", "--by", "Sam")
    assert len(found(shop, "bargain")) == 2


def test_a_withheld_post_can_still_be_labelled(community):
    community.add_posts([post("a", "ann", 0, text=f"I have asthma. {CRISIS}")])
    community.labelling.create("p")
    assert flagged(community) == ["a"]
    assert CRISIS in "".join(text for text, _ in community.labelling.turn("p", "Sam").pieces)


@pytest.mark.parametrize(
    ("others", "day", "decision", "suggested"),
    [(60, 1, "", True), (40, 1, "", False), (60, 29, "", False), (60, 1, "confirm", False)],
)
def test_only_a_rare_old_open_flag_leaves_a_regular_suggested(
    community, others, day, decision, suggested
):
    set_screen(community, "bargain")
    rows = [day_post(f"p{number}", "ann", 30, text="pump") for number in range(others)]
    community.add_posts([*rows, day_post("sale", "ann", day, text="bargain")])
    if decision:
        community.safety.decide(community.safety.flags("backlog").items[0].id, decision, "Sam")
    assert bool(Gate(community.database, "bo").people(["ann"])) == suggested
    assert bool(community.safety.sidelining("ann")) != suggested


@pytest.mark.parametrize(
    ("others", "score", "asked"), [(60, 0.6, True), (60, 1.0, False), (40, 0.6, False)]
)
def test_only_a_weak_flag_on_an_imported_post_leaves_a_regular_to_be_asked(
    community, tmp_path, others, score, asked
):
    rows = [day_post(f"p{number}", "ann", 1, text="pump") for number in range(others)]
    rows += [day_post("dark", "ann", 2, text=CRISIS), day_post("ask", "bo", 3, text="pump?")]
    community.ingest(write_jsonl(tmp_path / "posts.jsonl", rows))
    community.database.write("UPDATE flags SET score = ?", [score])
    assert ("ann" in ids(community.recommend_answerers("ask"))) == asked
