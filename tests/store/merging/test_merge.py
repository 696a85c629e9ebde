from datetime import UTC, datetime

import pytest
from builders import at, ids, post, workspace_holds, write_jsonl

from peerwell.errors import InputError
from peerwell.records import AccountWithdrawn, Post, Skipped, ThreadListing
from peerwell.store.merging.merge import merge_records
from peerwell.store.revisions import current_revision

THREAD = [
    post("1", "ann", 0, title="Pump alarms", text="It beeps at night", group="Pumps"),
    post("2", "bob", 1, "1", parent_id="1", text="Check the quokkaz clip"),
]


def threads(community):
    return {row["id"]: dict(row) for row in community.database.execute("SELECT * FROM threads")}


def test_importing_again_changes_nothing(community):
    assert community.add_posts(THREAD).added == 2
    before = current_revision(community.database)
    report = community.add_posts(THREAD)
    assert (report.added, report.updated, report.unchanged) == (0, 0, 2)
    assert current_revision(community.database) == before


def test_the_frame_of_posts_imports_as_the_same_posts(community):
    community.add_posts([*THREAD, post("3", "ann", 2.001, recipient="bob")])
    assert community.add_posts(community.posts().to_dicts()).unchanged == 3


def test_a_newer_export_updates_in_place_and_leaves_no_old_text(community, tmp_path):
    community.ingest(write_jsonl(tmp_path / "old.jsonl", THREAD))
    assert workspace_holds(community, "quokkaz")
    newer = [THREAD[0] | {"likes": 4}, THREAD[1] | {"text": "Check the battery"}]
    assert community.ingest(write_jsonl(tmp_path / "new.jsonl", newer)).updated == 2
    assert community.posts()["likes"].to_list() == [4, None]
    assert ids(community.search("battery")) == ["2"]
    assert not workspace_holds(community, "quokkaz")


def test_a_post_that_is_later_hidden_leaves_everything_derived_from_it(community):
    community.add_posts(THREAD)
    assert threads(community)["1"]["first_reply_at"] == at(1).timestamp()
    report = merge_records(community.database, [Skipped("hidden", post_id="2")])
    assert (report.removed, report.skipped) == (1, {"hidden": 1})
    assert threads(community)["1"]["first_reply_at"] is None
    assert not community.has_member("bob")
    assert community.search("quokkaz") == []
    community.fit()
    assert not workspace_holds(community, "quokkaz")


@pytest.mark.parametrize(
    "withdrawal",
    [Skipped("hidden", post_id="2", edited_at=at(5)), ThreadListing("1", ("1",), at(5))],
)
def test_an_older_export_does_not_bring_back_a_withdrawn_post(community, withdrawal):
    old = [Post(id_, "ann", at(0), "1", text=id_, edited_at=at(1)) for id_ in "12"]
    for records in (old, [withdrawal], old):
        merge_records(community.database, records)
    assert community.posts()["post_id"].to_list() == ["1"]


def test_an_older_export_does_not_undo_an_edit(community):
    for text, hours in (("new", 9), ("old", 1)):
        merge_records(community.database, [Post("1", "ann", at(0), text=text, edited_at=at(hours))])
    assert community.posts()["text"].to_list() == ["new"]


def test_another_community_is_refused_whole(community):
    community.add_posts(THREAD)
    with pytest.raises(InputError, match="different post in this workspace"):
        community.add_posts([post("9", "zed", 7), post("1", "zed", 900, text="Other")])
    assert len(community.posts()) == 2


def test_a_member_erased_on_the_forum_is_erased_here(community, tmp_path):
    community.add_posts(THREAD)
    erased = THREAD[1] | {"author": "anon42", "text": "Removed on request", "thread_id": ""}
    assert community.ingest(write_jsonl(tmp_path / "new.jsonl", [THREAD[0], erased])).updated == 1
    assert not community.has_member("bob")
    assert not workspace_holds(community, "quokkaz")


def test_two_posts_with_one_id_are_refused_but_a_repeated_row_is_not(community):
    with pytest.raises(InputError, match="Two different posts"):
        community.add_posts([THREAD[0], post("1", "zed", 900, text="Other")])
    report = community.add_posts([THREAD[0], THREAD[0]])
    assert (report.added, report.skipped) == (1, {"repeated": 1})


def test_a_bad_row_leaves_the_workspace_as_it_was(community):
    with pytest.raises(InputError):
        community.add_posts([*THREAD, {"author": "cy", "created_at": "soon"}])
    assert community.posts().is_empty()
    assert community.add_posts(THREAD).added == 2


def test_replies_without_a_thread_follow_their_parents_and_never_loop(community):
    parents = {"c": "b", "b": "a", "a": "", "self": "self", "lost": "gone", "x": "y", "y": "x"}
    records = [Post(id_, "ann", at(0), parent_id=parent) for id_, parent in parents.items()]
    merge_records(community.database, records)
    found = dict(community.posts().select("post_id", "thread_id").iter_rows())
    assert found == dict.fromkeys("abc", "a") | dict.fromkeys("xy", "x") | {
        "self": "self",
        "lost": "gone",
    }


def test_replies_follow_their_thread_to_another_group(community):
    community.add_posts(THREAD)
    community.add_posts([THREAD[0] | {"group": 'Say "hi"|Back\\slash'}])
    groups = community.database.column("SELECT group_id FROM post_groups ORDER BY 1")
    assert groups == ["Back\\slash"] * 2 + ['Say "hi"'] * 2
    assert len(community.recommend_groups("newcomer")) == 2


def test_the_text_of_a_private_tie_is_never_stored(community):
    merge_records(community.database, [Post("1", "ann", at(0), text="zebrafishq", recipient="bob")])
    community.fit()
    assert community.posts()["recipient"].to_list() == ["bob"]
    assert not workspace_holds(community, "zebrafishq")


def test_a_post_from_the_future_does_not_move_now(community):
    community.add_posts(THREAD)
    merge_records(community.database, [Post("9", "cy", datetime(2999, 1, 1, tzinfo=UTC))])
    assert community.now() == at(1)


def test_an_older_table_does_not_restore_a_deletion_but_a_newer_one_can(community, tmp_path):
    later, latest = post("3", "cy", 9), post("4", "cy", 20)
    exports = [
        (THREAD, True),
        ([THREAD[0], THREAD[1] | {"hidden": "yes"}, later], False),
        (THREAD, False),
        ([*THREAD, later, latest], True),
    ]
    for rows, present in exports:
        community.ingest(write_jsonl(tmp_path / "posts.jsonl", rows))
        assert ("2" in community.posts()["post_id"]) == present


def test_a_private_opener_takes_its_thread_and_a_private_reply_does_not(community):
    rows = [
        post("b", "bob", 1, "secret"),
        post("a", "ann", 0, "secret", private="yes"),
        post("c", "cy", 0, "open"),
        post("d", "dee", 1, "open", private="yes"),
    ]
    community.add_posts(rows)
    community.add_posts([post("e", "eve", 2, "secret"), post("f", "fay", 2, "open")])
    assert community.posts()["post_id"].to_list() == ["c", "f"]


def test_an_excluded_thread_stays_out_until_it_is_imported_whole(community, tmp_path):
    export = write_jsonl(tmp_path / "posts.jsonl", THREAD)
    community.ingest(export, exclude_groups=["Pumps"])
    assert community.add_posts([post("3", "cy", 2, "1")]).added == 0
    assert community.ingest(export, include_groups=["Pumps"]).added == 2


def test_a_reply_that_came_before_its_parent_joins_the_parents_thread(community):
    for id_, parent, hours in (("a", "", 0), ("c", "b", 2), ("b", "a", 1)):
        merge_records(community.database, [Post(id_, "ann", at(hours), parent_id=parent)])
    assert set(community.posts()["thread_id"]) == {"a"}


def test_a_post_deleted_live_leaves_no_words_on_disk(community):
    community.add_posts(THREAD)
    community.search("clip")
    community.add_posts([THREAD[1] | {"deleted": True}])
    community.close()
    assert not workspace_holds(community, "quokkaz")


def test_a_closed_account_loses_the_posts_of_earlier_imports(community):
    community.add_posts([post("1", "gone", 0, text="mine"), post("2", "stays", 1, "1")])
    report = merge_records(community.database, [AccountWithdrawn("deleted", author="gone")])
    assert (report.removed, community.posts()["post_id"].to_list()) == (1, ["2"])


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Chicago"])
@pytest.mark.parametrize("post_ids", [False, True])
def test_importing_again_in_another_time_zone_moves_the_posts(community, tmp_path, zone, post_ids):
    rows = [
        {"author": "ann", "created_at": "2024-01-01 09:00", "text": "Morning"},
        {"author": "ann", "created_at": "2024-01-02 09:00", "text": "Morning"},
        {"author": "bob", "created_at": "2024-01-03 09:00", "edited_at": "2024-07-01 09:00"},
        {"author": "cy", "created_at": "2024-01-04T09:00+01:00"},
    ]
    rows = [row | {"post_id": str(n) if post_ids else ""} for n, row in enumerate(rows)]
    table = write_jsonl(tmp_path / "posts.jsonl", rows)
    community.ingest(table)
    report = community.ingest(table, timezone=zone)
    assert (report.added, report.updated, report.unchanged) == (0, 3, 1)
    assert community.posts()["created_at"].dt.convert_time_zone(zone).dt.hour()[0] == 9


def test_importing_again_in_another_date_order_moves_the_posts(community, tmp_path):
    days = "03/04/2024", "01/02/2024 23:30 -05:00", "05/05/2024", "06/07/2024", "07/06/2024"
    rows = [{"author": "ann", "created_at": day, "text": "Morning"} for day in days]
    table = write_jsonl(tmp_path / "posts.jsonl", rows)
    community.ingest(table, date_order="mdy")
    community.safety.flag_missed(community.posts()["post_id"][0], "crisis", "mod")
    for order, months in ("dmy", [2, 4, 5, 6, 7]), ("mdy", [1, 3, 5, 6, 7]):
        report = community.ingest(table, date_order=order)
        assert (report.added, report.updated, report.unchanged) == (0, 2, 3)
        posts = community.posts().sort("created_at")
        assert posts["created_at"].dt.month().to_list() == months
        assert list(community.safety.withheld(posts["post_id"])) == [posts["post_id"][0]]


def test_only_a_row_that_was_written_the_same_is_moved_to_another_date(community, tmp_path):
    for day in "03/04/2024", "04/03/2024", "2024-04-03":
        table = write_jsonl(tmp_path / "posts.jsonl", [{"author": "ann", "created_at": day}])
        community.ingest(table, date_order="dmy")
    assert len(community.posts()) == 2


def test_a_comment_does_not_answer_a_question_but_it_does_a_blog(community):
    for channel in "question", "blog":
        comment = post(f"on {channel}", "bob", 1, channel, channel="comment")
        community.add_posts([post(channel, "ann", 0, channel=channel), comment])
    assert threads(community)["blog"]["first_reply_at"] == at(1).timestamp()
    assert threads(community)["question"]["first_reply_at"] is None
    community.add_posts([post("a", "cy", 2, "question", channel="answer")])
    assert threads(community)["question"]["first_reply_at"] == at(2).timestamp()
