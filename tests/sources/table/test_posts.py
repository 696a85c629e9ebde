from dataclasses import asdict
from datetime import UTC, datetime
from itertools import permutations

import polars as pl
import pytest

from peerwell.errors import InputError
from peerwell.imports import read_export
from peerwell.records import Post, Skipped
from peerwell.sources import ReadOptions, read_rows

WHEN = datetime(2024, 3, 5, tzinfo=UTC)


def row(**cells):
    return {"post_id": "1", "author": "ann", "created_at": WHEN, **cells}


def one(**cells):
    [record] = read_rows([row(**cells)])
    return record


def as_frame(posts):
    rows = [asdict(post) for post in posts]
    for cells in rows:
        cells.update(post_id=cells.pop("id"), group="|".join(cells.pop("groups")) or None)
        cells.update(tags="|".join(cells["tags"]))
    return pl.DataFrame(rows, infer_schema_length=None)


def test_rows_of_a_frame_round_trip():
    posts = [
        Post("01", "ann", WHEN, "t", "", ("a", "b"), "board", "Hi", "a <7", "Ann", "/1", ("x",), 3),
        Post("2", "", WHEN, "t", "01", likes=0, edited_at=WHEN),
        Post("3", "ann", WHEN, channel="message", recipient="bob"),
    ]
    assert list(read_rows(as_frame(posts).iter_rows(named=True))) == posts


@pytest.mark.parametrize("export", ["discourse-topics.tar.gz", "stackexchange"])
def test_real_posts_round_trip(shared_data, export):
    records = read_export(shared_data / "formats" / export, ReadOptions(all_groups=True))
    posts = [record for record in records if isinstance(record, Post)]
    assert list(read_rows(as_frame(posts).iter_rows(named=True))) == posts


def test_other_column_names():
    cells = {"ID": 1, "user_id": 7.0, "username": "ann", "date": WHEN, "category": ["a", "b"]}
    assert list(read_rows([{**cells, "body": "<p>Hi</p>", "parent": float("nan")}])) == [
        Post("1", "7", WHEN, groups=("a", "b"), text="Hi", author_name="ann")
    ]


def test_a_missing_id_follows_the_content_and_not_its_spelling():
    first = one(post_id=None, text="Hi", views=1)
    assert first.id == one(post_id="", text="<p>Hi</p>", created_at="5 March 2024", views=9).id
    assert first.id != one(post_id=None, text="Ho").id


def test_a_private_tie_keeps_no_words_even_in_its_id():
    words = {"title": "T", "text": "secret", "group": "g", "thread_id": "t", "url": "/secret"}
    assert one(to="bob", private=True, **words) == Post("1", "ann", WHEN, recipient="bob")
    assert one(post_id="", to="bob", **words).id == one(post_id="", to="bob").id


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ({"deleted": 1}, "deleted"),
        ({"deleted_at": "2024-03-06", "created_at": None}, "deleted"),
        ({"deleted": 0, "user_deleted": "t"}, "deleted"),
        ({"text": "[removed]"}, "deleted"),
        ({"recipient": "bob", "deleted": "yes"}, "deleted"),
        ({"Hidden?": "TRUE"}, "hidden"),
        ({"visible": ""}, "hidden"),
        ({"status": "Spam"}, "hidden"),
        ({"Is Private": "perhaps"}, "private"),
        ({"visibility": "staff"}, "private"),
        ({"archetype": "private_message"}, "private"),
        ({"post_type": 4}, "private"),
        ({"channel": "PM"}, "private"),
    ],
)
def test_what_is_not_public_is_skipped(cells, reason):
    skipped = one(thread_id="t", **cells)
    assert (skipped.reason, skipped.post_id) == (reason, "1")


def test_what_is_public_is_kept():
    flags = {"deleted": "FALSCH", "hidden": 0.0, "private": None, "deleted_at": "\\N"}
    states = {"visible": True, "visibility": "Public", "status": "solved", "recipient": "NULL"}
    assert one(text="Hi", channel="direct", **flags, **states).text == "Hi"


def test_replies_go_with_an_excluded_or_private_opening_post():
    rows = [
        row(post_id="1", thread_id="t", group="Pumps|Staff"),
        row(post_id="2", thread_id="t"),
        row(post_id="3", parent_id="2"),
        row(post_id="4", private=True),
        row(post_id="5", parent_id="4"),
        row(post_id="6", group="Pumps"),
    ]
    assert list(read_rows(rows, ReadOptions(exclude_groups=("staff",)))) == [
        Skipped("excluded group", "1", "t"),
        Skipped("excluded group", "2", "t"),
        Skipped("excluded group", "3"),
        Skipped("private", "4", "4"),
        Skipped("private", "5"),
        Post("6", "ann", WHEN, groups=("Pumps",)),
    ]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("text", "row 1 is not an object"),
        ({"author": "ann"}, "no column for created_at"),
        ({"created_at": WHEN}, "no column for author"),
        (row(author={"id": 1}), "row 1: a cell holds a list or an object"),
        (row(likes=10**30), "row 1: likes"),
    ],
)
def test_a_bad_row_is_named(bad, message):
    with pytest.raises(InputError, match=message):
        list(read_rows([bad]))


def test_bytes_that_are_not_text_are_refused_and_not_garbled():
    row = {"author": "ann", "created_at": "2024-01-01", "text": "café".encode("cp1252")}
    with pytest.raises(InputError, match="row 1: a cell holds bytes that are not UTF-8"):
        list(read_rows([row]))


def parents(*pairs):
    rows = [row(post_id=post, parent_id=parent) for post, parent in pairs]
    return [post.parent_id for post in read_rows(rows)]


def test_a_parent_that_stands_for_none():
    assert parents((1, 0), (2, 1), (3, "-1"), (4, 4), (5, 0.0)) == ["", "1", "", "", ""]
    assert parents((0, -1), (1, 0), (2, -1)) == ["", "0", ""]
    assert parents((0, 0), (1, 0)) == ["", ""]
    with pytest.raises(InputError, match="row 2: its id is 0"):
        parents((1, 0), (0, None))


@pytest.mark.parametrize("parent", [0, 1])
def test_a_private_opener_with_a_stand_in_parent_takes_its_thread(community, parent):
    opener = row(thread_id=7, parent_id=parent, text="secret", private=1)
    reply = row(post_id=2, thread_id=7, parent_id=0, created_at="2024-03-06", text="secret too")
    community.add_posts([opener, reply])
    assert community.posts().is_empty()


def test_an_accent_written_apart_makes_no_other_id():
    post = one(author="Jose\u0301", group="Cafe\u0301")
    assert (post.author, post.groups) == ("Jos\xe9", ("Caf\xe9",))


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_chain_of_replies_to_a_private_post_stays_out_in_any_order(community, order):
    rows = [row(private=1), row(post_id=2, parent_id=1), row(post_id=3, parent_id=2)]
    for day, cells in enumerate(rows, 1):
        cells["created_at"] = f"2024-03-0{day}"
    community.add_posts([rows[place] for place in order])
    assert community.posts().is_empty()
