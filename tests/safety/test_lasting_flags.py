"""Only a moderator lets a withheld post out, whatever its author or an import does."""

import time

import pytest
from builders import day_post, ids, post, workspace_holds, write_jsonl

from peerwell.errors import FlagChangedError, NotFoundError
from peerwell.records import Skipped
from peerwell.sources import read_rows
from peerwell.store.database import DAY
from peerwell.store.flags import decided_texts, forget_removed
from peerwell.store.merging.merge import merge_records

CRISIS = "Ptarmigan. I want to kill myself."
PROMOTION = "#proana #thinspo Skinny is perfect, bones are beautiful"


def write(community, text, **columns):
    row = post("a", "ann", 0, text=f"Pump. {text}", author_name="Ann Wrenfield", **columns)
    community.add_posts([row])


def delete(community, post_id):
    merge_records(community.database, [Skipped("deleted", post_id=post_id)], live=True)
    community.tidy()


def the_flag(community, shelf="queue"):
    [flag] = community.safety.flags(shelf).items
    return flag


def offered(community):
    return ids(community.recommend_threads("stranger"))


def test_a_confirmed_post_stays_withheld_and_is_queued_when_its_hashtags_go(community):
    write(community, PROMOTION)
    community.safety.decide(the_flag(community).id, "confirm", "Sam")
    community.add_posts([day_post("later", "bo", 100, text="Hello")])
    write(community, "Nice weather.")
    flag = the_flag(community)
    assert (flag.decision, flag.post.text) == ("", "Pump. Nice weather.")
    assert [(it.decision, it.on_earlier_words) for it in flag.decisions] == [("confirm", True)]
    community.screens.remove("eating_disorder")
    assert community.safety.release_lapsed("eating_disorder", "Sam") == 0
    assert not community.search("pump")
    community.safety.decide(flag.id, "clear", "Sam")
    assert community.search("pump")


def test_flags_follow_the_edited_rows_of_a_sheet_without_ids(community, tmp_path):
    def upload(*texts):
        rows = (f'm{n},2024-01-01 0{n}:00,"Pump. {text}"\n' for n, text in enumerate(texts))
        (tmp_path / "sheet.csv").write_text("author,date,text\n" + "".join(rows))
        community.ingest(tmp_path / "sheet.csv")

    upload(CRISIS, PROMOTION, "Hello")
    community.safety.decide(community.safety.flags().items[1].id, "confirm", "Sam")
    upload("Never mind.", "Nice weather.", "Hello")
    texts = [flag.post.text for flag in community.safety.flags().items]
    assert texts == ["Pump. Never mind.", "Pump. Nice weather."]
    assert [hit.author for hit in community.search("pump")] == ["m2"]


def test_a_cleared_post_is_screened_afresh_and_is_no_label_on_other_words(community):
    write(community, CRISIS)
    community.safety.decide(the_flag(community).id, "clear", "Sam")
    write(community, "All is well.")
    assert community.search("pump")
    assert decided_texts(community.database, "crisis") == []
    write(community, f"{CRISIS} Tonight.")
    assert not community.search("pump")
    write(community, CRISIS)  # the words that were cleared close no later crisis
    flag = the_flag(community)
    community.safety.decide(flag.id, "handled", "Sam")
    community.safety.undo(flag.id, "Sam")
    assert (the_flag(community).id, community.search("pump")) == (flag.id, [])


def test_undo_goes_back_to_the_decision_before(community):
    write(community, CRISIS)
    flag = the_flag(community).id
    for decision in ("handled", "release"):
        community.safety.decide(flag, decision, "Sam")
    community.safety.undo(flag, "Sam")
    assert the_flag(community, "decided").decision == "handled"


def test_every_earlier_id_of_an_edited_crisis_leads_to_it_and_decides_nothing(community):
    earlier = []
    for text in (CRISIS, "Never mind.", "All is well."):
        write(community, text)
        earlier.append(the_flag(community).id)
    assert {community.safety.flag(id_).post.text for id_ in earlier} == {"Pump. All is well."}
    for id_ in earlier[:-1]:
        with pytest.raises(FlagChangedError):
            community.safety.decide(id_, "release", "Sam")
    community.tidy()
    assert (offered(community), workspace_holds(community, "ptarmigan")) == ([], False)


def test_nothing_is_decided_while_an_edit_waits_to_be_screened(community):
    write(community, CRISIS)
    merge_records(community.database, read_rows([post("a", "ann", 0, text="Other words")]))
    with pytest.raises(FlagChangedError):
        community.safety.decide(the_flag(community).id, "release", "Sam")


@pytest.mark.parametrize("crisis", ["a", "c"], ids=["opening post", "reply by the opener"])
def test_a_deleted_crisis_keeps_who_and_when_and_its_thread_is_not_offered(community, crisis):
    authors = {"a": "ann", "b": "bo", "c": "ann"}
    community.add_posts(
        post(id_, author, hour, "a", text=CRISIS if id_ == crisis else "Hello")
        for hour, (id_, author) in enumerate(authors.items())
    )
    before = the_flag(community)
    delete(community, crisis)
    flag = community.safety.flag(before.id)
    assert flag == the_flag(community)
    assert (flag.post.author, flag.post.created_at) == ("ann", before.post.created_at)
    assert (flag.post.title, flag.post.text, flag.passage, flag.reasons) == ("", "", "", [])
    assert not workspace_holds(community, "ptarmigan")
    community.safety.decide(flag.id, "handled", "Sam")
    assert offered(community) == []
    community.safety.decide(flag.id, "release", "Sam")
    assert offered(community) == ["a"]


def test_a_crisis_that_an_import_withdraws_is_kept_until_its_member_is_erased(community, tmp_path):
    write(community, CRISIS)
    flag = the_flag(community).id
    write(community, f"{CRISIS} Tonight.")
    rows = [post("a", "ann", 0, text="[deleted]", deleted=True), post("b", "bo", 1, text="Hello")]
    assert community.ingest(write_jsonl(tmp_path / "newer.jsonl", rows)).removed == 1
    assert community.safety.flag(flag).post.author_name == "Ann Wrenfield"
    community.safety.decide(the_flag(community).id, "handled", "Sam")
    assert community.rights.member_data("ann")["flag_decisions"]
    community.erase("ann")
    with pytest.raises(NotFoundError):
        community.safety.flag(flag)
    for table in ("flags", "former_flags", "flag_decisions"):
        assert community.database.value(f"SELECT count(*) FROM {table}") == 0
    assert not workspace_holds(community, "wrenfield")


@pytest.mark.parametrize(("text", "shelf"), [(PROMOTION, "decided"), ("Nice weather.", "queue")])
def test_a_confirmed_post_that_goes_and_returns_is_still_withheld(community, text, shelf):
    write(community, PROMOTION)
    community.safety.decide(the_flag(community).id, "confirm", "Sam")
    delete(community, "a")
    assert not any(community.safety.counts().values())
    community.database.execute("DELETE FROM withdrawn")  # as when it is made public again
    write(community, text)
    assert (the_flag(community, shelf).removed_at, community.search("pump")) == (None, [])


def test_only_an_open_crisis_is_kept_long_after_its_post(community):
    community.add_posts([post(id_, id_, 0, text=CRISIS) for id_ in "ab"])
    handled, waiting = community.safety.flags().items
    community.safety.decide(handled.id, "handled", "Sam")
    for id_ in "ab":
        delete(community, id_)
    assert community.safety.counts()["decided"] == 1
    forget_removed(community.database, time.time() + 91 * DAY)
    assert community.database.column("SELECT id FROM flags") == [waiting.id]
