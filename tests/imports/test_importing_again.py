"""A second import corrects what is there: it forgets no choice and doubles no post."""

import csv
from datetime import UTC, datetime, timedelta

import pytest
from builders import at, ids, post, workspace_holds

import peerwell
from peerwell.errors import InputError
from peerwell.records import Group, Post
from peerwell.store.merging.merge import merge_records
from peerwell.vitality.overview import overview
from peerwell.vitality.waiting import waiting_list

CRISIS = "I want to kill myself tonight"


def forum(posts=12, hours=1.5, **columns):
    """Threads of three posts, and no post ids."""
    return [
        {
            "author": f"m{n % 5}",
            "created_at": at(1 + n * hours).strftime(
                "%Y-%m-%d %H:%M" if hours < 24 else "%Y-%m-%d"
            ),
            "thread_id": f"t{n // 3}",
            "group": "Pumps",
            "text": f"Words word{n}x about tape",
        }
        | {name: value.format(n=n) for name, value in columns.items()}
        for n in range(posts)
    ]


@pytest.fixture
def load(community, tmp_path):
    def load(rows, encoded="utf-8", **options):
        with (tmp_path / "posts.csv").open("w", newline="", encoding=encoded) as file:
            writer = csv.DictWriter(file, list({name: 0 for row in rows for name in row}))
            writer.writeheader()
            writer.writerows(rows)
        return community.ingest(tmp_path / "posts.csv", **options)

    return load


def waiting(community):
    return waiting_list(community.database, community.settings, community.now(), staff=True)


def waiting_ids(community):
    return [item.thread.id for item in waiting(community).page.items]


def staff_board(name="Staff"):
    return [forum(1)[0] | {"thread_id": "s", "group": name, "text": "The narwhal rota"}]


def test_a_group_that_was_left_out_stays_out_of_later_exports_and_of_the_api(community, load):
    load(forum(6) + staff_board(), exclude_groups=["staff"])
    assert load(forum(9) + staff_board()).skipped == {"excluded group": 1}
    assert load(forum(12)[9:]).added == 3  # a file without that group is no mistake
    assert community.add_posts([post("a", "m1", 30, group="Staff", text="narwhal")]).added == 0
    assert not workspace_holds(community, "narwhal")


def test_a_group_can_be_brought_back_without_shutting_out_the_others(community, load):
    load(forum(6) + staff_board(), exclude_groups=["Staff"])
    assert load(forum(9) + staff_board(), include_groups=["Staff"]).added == 4
    assert community.imports.choices() == []


def test_a_left_out_group_under_a_new_name_or_heading_stops_the_import(community, load):
    load(forum(6) + staff_board(), exclude_groups=["Staff"])
    with pytest.raises(InputError, match="may have a new name: 'Team room'"):
        load(forum(9) + staff_board("Team room"))
    renamed = [
        {key.replace("group", "Area"): it for key, it in row.items()} for row in staff_board()
    ]
    with pytest.raises(InputError, match="no column for the group"):
        load(renamed)
    assert not workspace_holds(community, "narwhal")
    assert load(forum(9) + staff_board("Team room"), all_groups=True).added == 4


def test_leaving_a_group_out_removes_its_posts_from_earlier_files(community, load):
    load(forum(6) + staff_board())
    later = [staff_board()[0] | {"thread_id": "s2", "created_at": "2024-02-01 09:00"}]
    assert load(later, exclude_groups=["Staff"]).removed == 1


def test_columns_zone_order_and_encoding_are_saved_with_the_workspace(community, load):
    rows = [{"Кто": "аня", "Когда": f"0{day}/04/2024 09:00", "text": "Привет"} for day in (1, 2)]
    options = {"columns": {"author": "Кто", "created_at": "Когда"}, "encoding": "cp1251"}
    load(rows[:1], "cp1251", timezone="Asia/Tokyo", date_order="dmy", **options)
    report = load(rows, "cp1251")
    assert (report.added, report.unchanged) == (1, 1)
    assert community.now() == datetime(2024, 4, 2, tzinfo=UTC)
    with peerwell.Community(community.folder) as reopened:
        reopened.imports.forget("encoding")
        assert "encoding" not in [choice.option for choice in reopened.imports.choices()]
    assert load(forum(3)).added == 3  # headings of our own need no saved ones


def test_a_refused_import_saves_no_choice(community, load):
    with pytest.raises(InputError, match="Stafff"):
        load(forum(3), exclude_groups=["Stafff"], timezone="Asia/Tokyo")
    assert community.imports.choices() == []


@pytest.mark.parametrize("hours", [1.5, 24])
@pytest.mark.parametrize(
    "change",
    [{"text": "Edited"}, {"text": "[redacted]"}, {"author": "anon7"}, {"group": "Sensors"}],
)
def test_a_changed_row_with_no_id_is_the_same_post(community, load, hours, change):
    rows = forum(hours=hours)
    load(rows)
    before = community.posts()["post_id"].to_list()
    rows[4] |= change
    for updated in 1, 0:
        report = load(rows)
        assert (report.added, report.updated, report.missing) == (0, updated, 0)
    assert community.posts()["post_id"].to_list() == before
    assert workspace_holds(community, "word4x") == ("text" not in change)


@pytest.mark.parametrize(
    "change", [{"text": "[deleted]"}, {"text": "[deleted]", "author": "[deleted]"}, {"hidden": "1"}]
)
def test_a_row_with_no_id_can_be_deleted_even_after_an_edit(community, load, change):
    rows = forum()
    load(rows)
    rows[4]["text"] = "Edited quokka"
    load(rows)
    rows[4] |= change
    assert load(rows).removed == 1
    assert len(community.posts()) == 11
    assert not workspace_holds(community, "quokka")


def test_an_older_file_does_not_undo_a_redaction(community, load):
    old, new = forum(6), forum(60)
    new[1]["text"] = "[redacted]"
    for rows in old, new, old:
        load(rows)
    assert len(community.posts()) == 60
    assert not workspace_holds(community, "word1x")


def test_another_post_on_the_same_day_in_another_file_replaces_nothing(community, load):
    first = forum(1, hours=24)
    load(first)
    assert load([first[0] | {"text": "And another thing"}]).added == 1


@pytest.mark.parametrize("hours", [1.5, 24])
@pytest.mark.parametrize(
    "better",
    [
        {"author": "Nick"},
        {"text": "Full"},
        {"post_id": "Ref"},
        {"created_at": "Later"},
        {"author": "Nick", "text": "Full", "thread_id": "Ref"},
    ],
)
def test_a_better_column_map_corrects_the_same_posts(community, load, hours, better):
    rows = forum(hours=hours, Nick="nick{n}", Full="In full {n}", Ref="r{n}", Later="2024-06-01")
    load(rows)
    community.safety.flag_missed(community.posts()["post_id"][3], "eating_disorder", "mod")
    report = load(rows, columns=better)
    assert (report.added, report.updated, report.removed) == (0, 12, 0)
    posts = community.posts()
    assert len(posts) == 12
    assert list(community.safety.withheld(posts["post_id"])) == [posts["post_id"][3]]
    assert load(rows).unchanged == 12


def test_another_board_read_with_other_columns_replaces_nothing(community, load):
    load(forum(hours=24))
    other = forum(20, hours=12, Who="x{n}", text="Other {n}", group="Sensors", thread_id="s{n}")
    assert load(other, columns={"author": "Who"}).added == 20
    assert len(community.posts()) == 32


@pytest.mark.parametrize("named", [{}, {"post_id": "{n}"}])
def test_posts_that_a_newer_export_lacks_are_withheld_until_the_user_says(community, load, named):
    rows = forum(**named)
    load(rows[:10])
    assert waiting_ids(community) == ["t3"]
    newer = rows[:9] + [row | {"thread_id": "t0"} for row in rows[10:]]
    assert load(newer).missing == community.imports.missing() == 1
    assert waiting_ids(community) == community.search("word9x", as_typed=True) == []
    assert "t3" not in ids(community.recommend_threads("stranger"))
    assert community.imports.settle(whole=True) == 1
    assert not workspace_holds(community, "word9x")
    report = load(newer[:4] + newer[5:])
    assert (report.removed, report.missing) == (1, 0)


def test_partial_exports_withhold_nothing(community, load):
    rows = forum()
    load(rows)
    load(rows[:4] + rows[5:])
    community.imports.settle(whole=False)
    assert community.search("word4x")
    assert load(rows[:5] + rows[6:]).missing == 0


def test_a_missing_post_returns_with_the_next_export_that_has_it(community, load):
    rows = forum()
    for export in rows, rows[:4] + rows[5:], rows:
        load(export)
    assert community.imports.missing() == 0


def test_other_groups_dates_and_kinds_of_post_are_not_missing(load):
    rows = forum(30, post_id="{n}", channel="comment")
    for row in rows[::5]:
        row["channel"] = "submission"
    rows[7]["group"] = "Sensors"
    load(rows)
    assert (
        load([row for row in rows[:28] if row["channel"] == "comment" and row != rows[7]]).missing
        == 0
    )
    assert load([rows[1], rows[28]]).missing == 0


def test_a_post_deleted_by_the_api_stays_deleted_when_the_request_is_repeated(community):
    first = post("1", "ann", 0, text="quokka", edited_at=at(1))
    for rows in [first], [first | {"deleted": True}], [first], [post("1", "ann", 0, text="quokka")]:
        community.add_posts(rows)
    assert community.posts().is_empty()
    assert community.add_posts([first | {"edited_at": at(2)}]).added == 1


def test_an_update_keeps_the_fields_that_it_leaves_out(community):
    community.add_posts(
        [post("2", "ann", 0, "7", title="Tape", text="a < b", tags=["x"], group="g")]
    )
    before = community.posts().to_dicts()[0]
    community.add_posts([{"post_id": "2", "author": "ann", "created_at": at(0), "likes": 3}])
    assert community.posts().to_dicts() == [before | {"likes": 3}]
    community.add_posts([post("2", "ann", 0, "7", title="")])
    assert community.posts()["title"].to_list() == [""]


def test_text_under_an_unknown_name_is_refused_by_that_name(community):
    with pytest.raises(InputError, match="not known: words"):
        community.add_posts([post("1", "ann", 0, title="Help", words=CRISIS)])
    assert community.add_posts([post("1", "ann", 0, text="Hello", mood="fine")]).added == 1


def test_a_post_from_the_future_is_reported_and_is_no_newer_than_its_file(community, load):
    rows = forum()
    rows[9]["thread_id"] = "alone"
    rows[4]["created_at"] = rows[9]["created_at"] = "2099-01-01 10:00"
    [notice] = load(rows).notices
    assert "in the future or before 1980: 2" in notice
    assert community.posts()["created_at"].max() == community.now() == at(1 + 11 * 1.5)
    assert load(rows).unchanged == 12


@pytest.mark.parametrize("column", ["created_at", "edited_at"])
def test_a_live_post_from_the_future_can_be_edited_and_deleted(community, column):
    first = post("1", "ann", 0, text="One") | {column: "2099-01-01T00:00:00Z"}
    assert community.add_posts([first]).notices
    assert community.posts()["created_at"][0] <= datetime.now(UTC)
    now = {"edited_at": datetime.now(UTC) - timedelta(seconds=1)}
    assert community.add_posts([first | now | {"text": "Two"}]).updated == 1
    assert community.add_posts([first | now | {"deleted": True}]).removed == 1


def test_a_reply_from_1970_neither_opens_its_thread_nor_stretches_the_history(community, load):
    rows = forum(post_id="{n}")
    rows[4]["created_at"] = "1970-01-01 00:00:01"
    assert load(rows).notices
    in_thread = community.posts().filter(thread_id="t1")
    assert in_thread["post_id"].to_list() == ["3", "5", "4"]
    assert community.posts()["created_at"].min() == at(1)


@pytest.mark.parametrize(
    "order",
    [
        [{"post_id": "10"}, {"post_id": "9"}, {"post_id": "8"}],
        [{"post_id": "a", "parent_id": "z"}, {"post_id": "z", "parent_id": "k"}, {"post_id": "k"}],
        [{}, {}, {}],
    ],
)
def test_ids_parents_and_rows_settle_the_order_within_a_day(community, load, order):
    day = {"created_at": "2024-01-02", "thread_id": "t"}
    rows = [day | it | {"author": who} for it, who in zip(order, ["cy", "bo", "ann"], strict=True)]
    load([*rows, {"author": "old", "created_at": "2024-01-01", "thread_id": "u"}])
    assert community.posts()["author"].to_list() == ["old", "ann", "bo", "cy"]
    assert community.database.value("SELECT author FROM threads WHERE id = 't'") == "ann"


@pytest.mark.parametrize("seen_first", [True, False])
def test_the_answer_to_a_deleted_opening_post_does_not_wait(community, load, seen_first):
    rows = forum(2, post_id="{n}", group="")
    if seen_first:
        load(rows)
    load([rows[0] | {"text": "[deleted]"}, rows[1]])
    assert len(community.posts()) == 1
    assert waiting_ids(community) == []


def test_with_no_threads_nobody_is_said_to_wait(community, load):
    rows = [{key.replace("thread_id", "Chat"): it for key, it in row.items()} for row in forum(60)]
    load(rows)
    figures = overview(community.database, community.now(), "week", 28)
    assert (waiting(community).total, waiting(community).unthreaded) == (0, 60)
    assert (figures.answered_within["1 day"].of, figures.unthreaded) == (0, 60)
    load(rows[:58], columns={"thread_id": "Chat"})
    assert (waiting_ids(community), waiting(community).unthreaded) == (["t19"], 2)


def test_nobody_is_called_new_without_evidence(community, tmp_path):
    def newcomers():
        return {item.thread.id for item in waiting(community).page.items if item.newcomer}

    community.add_posts([post(name, name, 24 * day) for day, name in enumerate(["a", "b", "c"])])
    assert newcomers() == set()
    assert overview(community.database, community.now(), "week", 28).maybe_new == 3
    (tmp_path / "members.csv").write_text("member,joined_at\nb,2019-05-05\nc,2024-01-02\n")
    community.add_members(tmp_path / "members.csv")
    assert newcomers() == {"c"}
    community.add_posts([post("d", "d", 24 * 100), post("a2", "a", 24 * 100)])
    assert newcomers() == {"d"}


@pytest.mark.parametrize("synced_first", [True, False])
def test_a_group_is_one_by_its_id_and_by_its_name(community, synced_first):
    def sync():
        records = [Group("5", "Sleep"), Post("1", "ann", at(0), groups=("5",))]
        merge_records(community.database, records, live=True)

    def send():
        community.add_posts([post("2", "bo", 1, group="sleep")])
        community.configure(sensitive_groups="sleep")

    for step in (sync, send) if synced_first else (send, sync):
        step()
    assert community.database.column("SELECT id FROM groups") == ["5"]
    assert community.posts()["group"].to_list() == ["5", "5"]
    assert "5" in community.settings.sensitive_groups.split("|")


@pytest.mark.parametrize("ids", [{}, {"post_id": "{n}"}])
def test_author_and_zone_are_corrected_together_though_a_post_is_only_a_title(community, load, ids):
    rows = forum(number="u{n}", title="Tape {n}", **ids)
    rows[3]["text"] = ""
    load(rows)
    report = load(rows, columns={"author": "number"}, timezone="America/New_York")
    assert (report.added, report.updated, community.posts().height) == (0, 12, 12)


def test_a_file_only_hours_older_does_not_undo_a_redaction(community, load):
    newer = forum(13)
    newer[4]["text"] = "[redacted]"
    for rows in forum(12), newer, forum(12):
        load(rows)
    assert "word4x" not in " ".join(community.posts()["text"])


def test_a_thread_stays_whole_when_its_opening_subject_is_edited(community, load):
    rows = forum(6)
    for n, row in enumerate(rows):
        row["Subject"] = "Re: " * bool(n % 3) + row.pop("thread_id")
    load(rows)
    rows[3]["Subject"] += " (an update)"
    for _ in range(2):
        load(rows)
        assert community.posts()["thread_id"].n_unique() == 2
        assert waiting_ids(community) == []


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata"])
def test_an_erased_member_stays_out_under_another_author_column(community, load, zone):
    rows = forum(15, text="Here are enough words to know word{n}x by, I think")
    rows[11]["text"] = rows[12]["text"] = "Thanks"
    rows = [row | {"Nick": f"nick-{row['author']}"} for row in rows]
    load(rows)
    community.rights.erase("m1")
    for _ in range(2):
        report = load(rows, columns={"author": "Nick"}, timezone=zone)
        assert report.skipped == {"of an erased member": 3}
        assert community.posts().height == 12
    assert not workspace_holds(community, "nick-m1")


def test_a_live_post_with_an_unknown_mark_is_refused_until_the_mark_is_settled(community, load):
    marked = post("a", "m1", 30, text="narwhal", Confidentiel=True)
    with pytest.raises(InputError, match="'Confidentiel' may say"):
        community.add_posts([marked])
    harmless = post("b", "m1", 30, text="Hello", pinned=True, source="app", Confidentiel=False)
    assert community.add_posts([harmless]).added == 1
    rows = forum(3, Confidentiel="non", Lettre="oui", hidden="yes")
    load(rows, columns={"private": "Confidentiel"}, ignore_columns=["Lettre", "hidden"])
    hidden = post("c", "m1", 31, text="narwhal", hidden=True)
    report = community.add_posts([marked, hidden, post("d", "m1", 32, text="Hi", Lettre=True)])
    assert (report.added, report.skipped) == (1, {"private": 1, "hidden": 1})
    assert not workspace_holds(community, "narwhal")


def test_a_row_that_another_zone_moves_onto_another_posts_time_is_not_that_post(community, load):
    rows = forum(30, hours=1, number="u{n}")
    load(rows)
    before = dict(community.posts().select("post_id", "text").rows())
    rows[7]["text"] = "Edited"
    report = load(rows, columns={"author": "number"}, timezone="America/New_York")
    assert (report.added, report.missing) == (0, 0)
    after = dict(community.posts().select("post_id", "text").rows())
    assert [text for id_, text in before.items() if after[id_] != text] == [forum()[7]["text"]]


def test_an_older_file_undoes_no_deletion_after_the_columns_were_corrected(community, load):
    rows = forum(15, number="u{n}")
    load(rows[:12])
    load(rows[:12], columns={"author": "number"})
    load([*rows[:4], rows[4] | {"text": "[deleted]"}, *rows[5:]])
    assert load(rows[:12]).added == 0
    assert "word4x" not in " ".join(community.posts()["text"])


def test_a_newer_file_read_in_another_zone_loses_its_deleted_and_absent_posts(community, load):
    rows = forum(30, number="u{n}")
    load(rows)
    rows[25]["text"] = "[deleted]"
    del rows[28]
    report = load(rows, columns={"author": "number"}, timezone="Asia/Tokyo")
    assert (report.added, report.removed, report.missing) == (0, 1, 1)
