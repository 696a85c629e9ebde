import json
import shutil
from collections import Counter
from datetime import UTC, datetime

import pytest

from peerwell.errors import InputError
from peerwell.imports import read_export
from peerwell.records import Group, Member, Notice, Post, Skipped, ThreadListing
from peerwell.sources import ReadOptions

WHEN = datetime(2024, 3, 5, tzinfo=UTC)
SITE = {
    "categories": [
        {"id": 1, "name": "Insulin pumps", "slug": "pumps", "read_restricted": False},
        {"id": 2, "name": "Staff", "read_restricted": True},
        {"id": 3, "name": "Rota", "read_restricted": False, "parent_category_id": 2},
        {"id": 4, "name": "Patch pumps", "read_restricted": False, "parent_category_id": 1},
    ]
}


def post(number, **fields):
    author = {"user_id": number, "username": f"user{number}"}
    place = {"id": 100 + number, "post_number": number, "post_type": 1}
    return {**place, **author, "created_at": WHEN.isoformat(), "cooked": "<p>Hi</p>", **fields}


def topic(*posts, stream=None, **fields):
    listed = {"posts": posts, "stream": stream or [item["id"] for item in posts]}
    public = {"archetype": "regular", "visible": True, "category_id": 1}
    return {"id": 9, "title": "Help", "slug": "help", "post_stream": listed, **public, **fields}


@pytest.fixture
def folder(tmp_path):
    def save(**files):
        files = {name: it for name, it in ({"site": SITE} | files).items() if it}
        (tmp_path / "topics").mkdir(exist_ok=True)
        for name, content in files.items():
            (tmp_path / "topics" / f"{name}.json").write_text(json.dumps(content))
        return tmp_path / "topics"

    return save


def only(kind, path, **options):
    return [r for r in read_export(path, ReadOptions(**options)) if isinstance(r, kind)]


def test_tags_come_only_from_a_visitors_copy_of_a_topic(folder, community):
    def save(**details):
        return folder(a=topic(post(1), tags=["watch-this-member"], details=details))

    community.ingest(save(can_edit=False, notification_level=1))
    assert community.posts()["tags"].to_list() == ["watch-this-member"]
    report = community.ingest(save(can_edit=True, can_move_posts=True))
    assert community.posts()["tags"].to_list() == [""]
    assert "1 thread saved while signed in" in " ".join(report.notices)


def test_a_topic_becomes_posts_with_names_and_links(folder):
    liked = post(1, actions_summary=[{"id": 2, "count": 4}, {"id": 3, "count": 1}])
    posts = liked, post(2, user_id=None), post(3, reply_to_post_number=2, user_suspended=True)
    path = folder(a=topic(*posts, views=7, tags=["new", {"name": "kit"}]), site=SITE)
    first, second, third = only(Post, path)
    assert (first.id, first.author, first.thread_id, first.groups) == ("101", "1", "9", ("1",))
    assert (first.title, first.text, first.url) == ("Help", "Hi", "/t/help/9/1")
    assert (first.tags, first.views, first.likes) == (("new", "kit"), 7, 4)
    assert [first.parent_id, second.parent_id, third.parent_id] == ["", "101", "102"]
    assert only(Member | Group | ThreadListing | Notice, path) == [
        Group("1", "Insulin pumps", "/c/pumps/1"),
        Member("1", "user1", "/u/user1"),
        Member("3", "user3", "/u/user3", suggestible=False),
        ThreadListing("9", ("101", "102", "103"), WHEN),
    ]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"post_type": 4}, "private"),
        ({"post_type": 3}, "system note"),
        ({"user_id": -1}, "system note"),
        ({"post_type": 2, "action_code": "split_topic"}, "system note"),
        ({"user_id": -1, "post_type": 2}, "system note"),
        ({"hidden": True}, "hidden"),
        ({"user_deleted": True}, "deleted"),
        ({"deleted_at": WHEN.isoformat()}, "deleted"),
    ],
)
def test_a_withheld_post_leaves_no_author_or_tie(folder, fields, reason):
    path = folder(a=topic(post(1), post(2, **fields), post(3, reply_to_post_number=2)))
    assert only(Skipped, path) == [Skipped(reason, "102", edited_at=WHEN)]
    assert [(item.id, item.parent_id) for item in only(Post, path)] == [("101", ""), ("103", "")]
    assert [member.id for member in only(Member, path)] == ["1", "3"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"archetype": "private_message"}, "private"),
        ({"category_id": None}, "private"),
        ({"destination_category_id": 1}, "private"),
        ({"visible": False}, "unlisted topic"),
        ({"deleted_at": WHEN.isoformat()}, "deleted"),
        ({"category_id": 2}, "restricted category"),
        ({"category_id": 3}, "restricted category"),
        ({"category_id": 99}, "category not in site.json"),
    ],
)
def test_a_withheld_topic_leaves_nothing(folder, fields, reason):
    [skipped] = only(Post | Group | Member | Skipped, folder(a=topic(post(1), **fields)))
    assert (skipped.reason, skipped.post_id, skipped.thread_id) == (reason, "101", "9")


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_site_json_beside_an_archive_counts(folder, tmp_path, kind):
    archive = shutil.make_archive(
        tmp_path / "export", kind, folder(a=topic(post(1), category_id=2), site=None)
    )
    assert len(only(Post, archive, all_groups=True)) == 1
    (tmp_path / "site.json").write_text(json.dumps(SITE))
    assert only(Post | Notice, archive) == []


@pytest.mark.parametrize("group", ["4", "1", "insulin PUMPS"])
def test_excluding_a_category_takes_its_subcategories(folder, group):
    path = folder(a=topic(post(1), category_id=4), site=SITE)
    _board, *rest = only(object, path, exclude_groups=(group,))
    assert rest == [Skipped("excluded group", "101", "9")]


@pytest.mark.parametrize("site", [None, {"lazy_load_categories": True}])
def test_categories_of_unknown_standing_wait_for_a_choice(folder, site):
    path = folder(a=topic(post(1)), b=topic(post(2), id=8, category_id=7), site=site)
    for options in ({}, {"exclude_groups": ("7",)}, {"include_groups": ("70",)}):
        with pytest.raises(InputError, match=r"by id, are 1 with 1 thread.*--include-group"):
            only(Post, path, **options)
    assert [item.id for item in only(Post, path, include_groups=("7",))] == ["102"]
    assert "1 with 1 thread" in only(Notice, path, include_groups=("7",))[0].text
    assert [item.id for item in only(Post, path, all_groups=True)] == ["101", "102"]
    assert len(only(Post, path, all_groups=True, exclude_groups=("7",))) == 1


def test_no_choice_overrules_site_json(folder):
    path = folder(a=topic(post(1), category_id=3), b=topic(post(2), id=8, category_id=99))
    assert only(Post, path, all_groups=True) == []
    assert [item.id for item in only(Post, path, include_groups=("3", "99"))] == ["102"]


def test_a_table_does_not_ignore_the_groups_to_include(tmp_path):
    (path := tmp_path / "posts.csv").write_text("author,created_at,text\nann,2024-03-05,Hi\n")
    with pytest.raises(InputError, match="only Discourse categories"):
        only(Post, path, include_groups=("7",))


def test_a_post_with_the_staff_colour_is_kept(folder):
    path = folder(a=topic(post(1), post(2, post_type=2)))
    assert [item.id for item in only(Post, path)] == ["101", "102"]


def test_a_translation_is_not_taken_for_the_members_words(folder):
    posts = post(1, is_localized=True, raw="Hola"), post(2, is_localized=True), post(3, raw="*Hi*")
    path = folder(a=topic(*posts))
    assert [(item.id, item.text) for item in only(Post, path)] == [("101", "Hola"), ("103", "Hi")]
    assert "include_raw" in only(Skipped, path)[0].reason


def test_a_name_cannot_be_excluded_without_site_json(folder):
    with pytest.raises(InputError, match="no group with the id or name 'Staff'"):
        only(Post, folder(a=topic(post(1)), site=None), exclude_groups=("Staff",))


def test_missing_posts_are_reported_until_their_page_is_added(folder):
    path = folder(b=topic(post(1), post(2), stream=[101, 102, 103]), site=SITE)
    assert only(Skipped, path) == [Skipped("missing from the export", count=1)]
    assert "/t/9.json?page=2" in only(Notice, path)[0].text
    folder(a={"id": 9, "post_stream": {"posts": [post(2), post(3, reply_to_post_number=1)]}})
    assert only(Skipped | Notice, path) == []
    parents = sorted((item.id, item.parent_id) for item in only(Post, path))
    assert parents == [("101", ""), ("102", "101"), ("103", "101")]


def test_a_page_without_its_topic_is_not_known_to_be_public(folder):
    path = folder(a={"id": 9, "post_stream": {"posts": [post(2)]}})
    assert only(object, path) == [Skipped("topic details missing")]


def test_a_broken_file_is_named(folder):
    path = folder(a=topic(post(1)))
    (path / "b.json").write_text('{"post_stream": {"posts": [')
    with pytest.raises(InputError, match=r"^topics: b\.json: it is not JSON"):
        only(Post, path)


def test_a_real_forum(shared_data):
    records = list(
        only(object, shared_data / "formats" / "discourse-topics.tar.gz", all_groups=True)
    )
    kinds = Counter(r.reason if isinstance(r, Skipped) else type(r) for r in records)
    assert [kinds[k] for k in (Post, "hidden", "system note", ThreadListing)] == [6398, 20, 39, 775]


def test_a_real_first_page(shared_data, tmp_path):
    path = shutil.copy(shared_data / "formats/discourse-api/discourse_topic_1148.json", tmp_path)
    assert Skipped("missing from the export", count=2) in only(Skipped, path, all_groups=True)


def test_all_groups_is_remembered_for_the_categories_seen_and_not_for_a_new_one(community, folder):
    community.ingest(folder(a=topic(post(1)), site=None), all_groups=True)
    later = folder(b=topic(post(2), id=8), c=topic(post(3), id=7, category_id=5), site=None)
    assert any("5 with 1 thread" in notice for notice in community.ingest(later).notices)
    assert sorted(community.posts()["post_id"]) == ["101", "102"]
