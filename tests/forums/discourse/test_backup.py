from datetime import UTC, datetime

import pytest
from builders import stored_bytes
from discourse_dumps import OPEN, ROOM, backup, day, forum, post, sql
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import InputError, NotFoundError
from peerwell.imports import read_export
from peerwell.records import GroupAccess, Member, Membership, Post
from peerwell.research.dialects.queries import sample_texts
from peerwell.store.gate import Gate
from peerwell.store.merging.merge import merge_records

PUBLIC = {"11", "13", "14", "21", "31", "32"}


@pytest.fixture
def load(community, tmp_path):
    return lambda tables, **options: community.ingest(backup(tmp_path, tables), **options)


def ids(items):
    return {item.id for item in items}


def stored(community):
    return set(community.posts()["post_id"])


def on_disk(community, word):
    return word.encode() in stored_bytes(community.folder)


def found(community, word, viewer=None, **options):
    return ids(community.search(word, ranker="bm25", viewer=viewer, **options))


def change(tables, table, id_, **values):
    next(row for row in tables[table] if row["id"] == id_).update(values)


@pytest.mark.parametrize(("name", "schema"), [("a.tar.gz", "public."), ("a.sql.gz", "")])
def test_only_public_words_are_stored(community, tmp_path, name, schema):
    community.ingest(backup(tmp_path, forum(), name, schema))
    assert stored(community) == PUBLIC
    assert on_disk(community, "Swimming")
    for word in "whispered", "Bereavement", "Backroom", "cornered", "confidential", "mailbox":
        assert not on_disk(community, word)


def test_likes_tags_parents_and_joins(tmp_path):
    likes = (2, None), (2, None), (2, day(9)), (4, None)
    levels = (8, OPEN, 3), (4, OPEN, 0), (1, ROOM, 3)
    tables = forum() | {
        "post_actions": [
            {"post_id": 11, "post_action_type_id": kind, "deleted_at": at} for kind, at in likes
        ],
        "tags": [{"id": 1, "name": "sleep"}, {"id": 2, "name": "watch-this-member"}],
        "topic_tags": [{"topic_id": 1, "tag_id": tag} for tag in (1, 2)],
        "tag_group_memberships": [{"tag_id": 2, "tag_group_id": 1}],
        "tag_group_permissions": [{"tag_group_id": 1, "group_id": 3}],
        "category_users": [
            {"user_id": user, "category_id": category, "notification_level": level}
            for user, category, level in levels
        ],
    }
    records = list(read_export(backup(tmp_path, tables)))
    posts = {record.id: record for record in records if isinstance(record, Post)}
    assert (posts["11"].likes, posts["11"].tags) == (2, ("sleep",))
    assert (posts["13"].parent_id, posts["14"].parent_id, posts["32"].parent_id) == ("", "13", "31")
    assert [item for item in records if isinstance(item, Membership)] == [Membership("8", "1")]
    joined = datetime(2024, 3, 1, 10, 0, 0, 250_000, UTC)
    assert Member("8", "user8", "/u/user8", True, joined) in records


@pytest.mark.parametrize(
    ("user", "tables"),
    [
        ({"active": "f"}, {}),
        ({"staged": "t"}, {}),
        ({"blocked": "t"}, {}),
        ({"username": "anon123"}, {}),
        ({"suspended_till": "3024-01-01 00:00:00"}, {}),
        ({"silenced_till": day(25)}, {}),
        ({}, {"anonymous_users": [{"user_id": 4, "master_user_id": 1}]}),
        ({}, {"user_custom_fields": [{"user_id": 4, "name": "master_id", "value": 1}]}),
        ({}, {"user_options": [{"user_id": 4, "hide_profile_and_presence": "t"}]}),
    ],
)
def test_some_members_are_never_suggested(community, load, user, tables):
    tables = forum() | tables
    change(tables, "users", 4, **user)
    change(tables, "users", 3, suspended_till=day(2))
    load(tables)
    merge_records(community.database, [Member("4", "user4")])  # from a source that knows less
    assert set(Gate(community.database).people(["3", "4"])) == {"3"}
    assert "14" in stored(community)


def test_read_threads_and_blocked_members_are_not_suggested(community, load):
    read = {"user_id": 4, "topic_id": 2, "last_read_post_number": 1, "notification_level": 1}
    extra = {
        "topic_users": [read],
        "muted_users": [{"user_id": 5, "muted_user_id": 4}],
        "ignored_users": [
            {"user_id": 2, "ignored_user_id": 3, "expiring_at": None},
            {"user_id": 2, "ignored_user_id": 6, "expiring_at": day(2)},
        ],
    }
    load(forum() | extra)
    assert not community.recommend_threads("4")
    assert "5" not in ids(community.recommend_people("4"))
    assert "4" not in ids(community.recommend_people("5"))
    assert ids(community.recommend_answerers("2")) & {"3", "6"} == {"6"}
    assert not found(community, "gardening", "4") | found(community, "cycling", "5")
    assert found(community, "pillow", "4") == {"21"}
    load(forum(21))
    assert ids(community.recommend_threads("4")) == {"2", "3"}
    assert "5" in ids(community.recommend_people("4"))


def test_a_named_category_is_served_to_its_readers_alone(community, load):
    load(forum(), restricted_groups=("backroom",))
    assert stored(community) == PUBLIC | {"41", "42"}
    assert found(community, "bereavement", "2")
    assert found(community, "bereavment", "2")
    assert "4" in ids(community.recommend_threads("2"))
    assert "2" in ids(community.recommend_groups("2"))
    for viewer in None, "3", "stranger":
        assert not found(community, "bereavement", viewer)
        assert not any(
            hit.corrections for hit in community.search("sleep bereavment", viewer=viewer)
        )
        assert not community.related("4", viewer=viewer)
        assert "4" not in {hit.thread_id for hit in community.related("1", viewer=viewer)}
        with pytest.raises((InputError, NotFoundError)):
            community.search("sleep", group="Backroom", viewer=viewer)
    for member in "3", "stranger":
        assert "4" not in ids(community.recommend_threads(member))
        assert "2" not in ids(community.recommend_groups(member))
        assert "7" not in ids(community.recommend_people(member))
    assert not community.related_groups("4")
    assert not community.recommend_answerers("4")
    assert "7" not in ids(community.recommend_answerers("2"))
    assert not any("Bereave" in text.text for text in sample_texts(community.database, 99, 99))


def test_staff_see_a_restricted_category_marked(community, load):
    load(forum(), restricted_groups=("2",))
    assert community.search("bereavement", staff=True)[0].withheld == ("restricted",)
    assert community.browse.thread("4").groups[0].name == "Backroom (restricted)"
    assert ids(community.recommend_answerers("4", staff=True)) == {"2"}


def test_a_subcategory_takes_its_parents_readers(community, load):
    load(forum(), restricted_groups=("Corner",))
    assert [bool(found(community, "cornered", who)) for who in ("2", "3")] == [True, False]


def test_a_reader_who_leaves_loses_the_category_for_good(community, load):
    load(forum(), restricted_groups=("2",))
    merge_records(community.database, [GroupAccess("2", ("1",))], live=True)
    load(forum(21), restricted_groups=("2",))
    assert not found(community, "bereavement", "2")
    assert "4" not in ids(community.recommend_threads("2"))


def test_options_hold_until_they_are_forgotten(community, load):
    load(forum())
    load(forum(), restricted_groups=("2",), private_ties=True)
    ties = community.posts().filter(recipient="5")
    assert ties.select("author", "title", "text").rows() == [("3", "", "")]
    assert "41" in stored(community)
    assert not on_disk(community, "confidential")
    assert load(forum()).removed == 0
    for option in "restricted_groups", "private_ties":
        community.imports.forget(option)
    load(forum())
    assert stored(community) == PUBLIC


def test_a_newer_backup_removes_and_an_older_one_does_not_restore(community, load):
    load(forum())
    community.add_posts([
        {"post_id": "x", "author": "1", "created_at": day(2), "text": "From elsewhere"},
        {"post_id": "15", "author": "1", "created_at": day(25), "text": "New", "thread_id": "1"},
    ])  # fmt: skip
    newer = forum(21)
    change(newer, "posts", 13, hidden="t")
    change(newer, "topics", 2, category_id=ROOM)
    newer["posts"] = [row for row in newer["posts"] if row["id"] not in (14, 31, 32)]
    assert load(newer).removed == 5
    assert "newer backup" in load(forum()).notices[0]
    assert stored(community) == {"11", "15", "x"}
    assert not any(on_disk(community, word) for word in ("Swimming", "pillow", "Tomatoes"))
    load(forum(22))
    assert stored(community) == PUBLIC | {"15", "x"}


def test_a_lagging_backup_does_not_move_a_thread_into_the_open(community, load):
    load(forum(), restricted_groups=("2",))
    row = {"post_id": "43", "author": "1", "created_at": day(25), "text": "New", "thread_id": "4"}
    community.add_posts([row])
    lagging = forum(21)
    change(lagging, "topics", 4, category_id=OPEN)
    load(lagging, restricted_groups=("2",))
    assert not found(community, "bereavement")


def test_an_erased_member_stays_out_and_their_thread_can_still_go(community, load):
    extra = {"muted_users": [{"user_id": 5, "muted_user_id": 1}]}
    load(forum() | extra, restricted_groups=("2",))
    community.erase("1")
    newer = forum(21) | extra
    newer["posts"] = [row for row in newer["posts"] if row["id"] != 14]
    load(newer, restricted_groups=("2",))
    assert stored(community) == PUBLIC - {"11", "14"} | {"42"}
    assert not found(community, "bereavement")
    for table in "blocks", "group_readers", "snapshot_members":
        assert "1" not in community.database.column(f"SELECT member FROM {table}")


def test_topics_are_dropped_when_what_they_learnt_from_is_restricted(community, load):
    load(forum())
    model = community.folder / "models" / "topics.npz"
    model.parent.mkdir(exist_ok=True)
    model.touch()
    load(forum(21))
    assert model.exists()
    newer = forum(22)
    change(newer, "topics", 2, category_id=ROOM)
    load(newer, restricted_groups=("2",))
    assert community.topics() == []


def test_bad_input_changes_nothing(community, load, tmp_path):
    load(forum())
    with pytest.raises(InputError, match="no categories with the id or name"):
        load(forum(21), restricted_groups=("Bakroom",))
    unmarked = {name: value for name, value in post(11, 1, "a").items() if name != "hidden"}
    with pytest.raises(InputError, match="no column hidden"):
        load(forum(21) | {"posts": [unmarked]})
    cut = tmp_path / "cut.sql"
    cut.write_bytes(sql(forum(21)).partition(b"COPY public.topics")[0])
    with pytest.raises(InputError, match="whole backup"):
        community.ingest(cut)
    table = tmp_path / "posts.csv"
    table.write_text("author,created_at,text,group\na,2024-01-01,b,Backroom\n")
    with pytest.raises(InputError, match="only a Discourse backup"):
        community.ingest(table, restricted_groups=("Backroom",))
    assert stored(community) == PUBLIC


def test_the_command_takes_both_options(community, tmp_path, monkeypatch):
    monkeypatch.setenv("PEERWELL_WORKSPACE", str(community.folder))
    path = backup(tmp_path, forum())
    command = ["import", str(path), "--restricted-group", "Backroom", "--private-ties"]
    assert CliRunner().invoke(app, command).exit_code == 0
    assert stored(community) == PUBLIC | {"41", "42", "message:61:1"}


def test_a_post_with_the_staff_colour_is_kept(community, load):
    tables = forum()
    tables["posts"] += [
        post(15, 2, "Be kind", post_type=2, updated_at=day(6)),
        post(16, -1, "Closed", post_type=2),
        post(17, 2, "Two posts were moved", post_type=2, updated_at=day(7)),
    ]
    load(tables)
    assert stored(community) == PUBLIC | {"15"}


def test_only_the_categories_to_include_come_in(community, load):
    tables = forum()
    tables["categories"][1]["read_restricted"] = "f"
    load(tables, include_groups=["Backroom"])
    assert stored(community) == {"41", "42", "51"}
