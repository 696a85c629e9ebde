"""A reply that names no group is for its thread's readers, whatever befalls the opening post."""

from datetime import UTC, datetime, timedelta

import pytest
from builders import ids, post, write_jsonl

from peerwell.mentions.public_posts import public_posts
from peerwell.records import GroupAccess
from peerwell.store.merging.merge import merge_records

OPENER = post("1", "ann", 0, title="Grief", text="A hard week", group="room")
REPLY = post("2", "bob", 1, "1", text="quokka")
DELETED = OPENER | {"deleted": True}


def restrict(community):
    merge_records(community.database, [GroupAccess("room", readers=("ann", "bob"))])


def finders(community):
    return [it for it in ("bob", "cy", None) if community.search("quokka", viewer=it)]


@pytest.mark.parametrize("restricted_first", [True, False])
@pytest.mark.parametrize(
    "imports",
    [
        [[OPENER, REPLY], [DELETED], [REPLY]],
        [[OPENER, REPLY], [DELETED, REPLY]],
        [[OPENER], [DELETED, REPLY]],
        [[OPENER], [DELETED], [REPLY]],
        [[OPENER, post("3", "cy", 0.5, "1", group="open")], [DELETED], [REPLY]],
        [[DELETED, REPLY]],
        [[REPLY, OPENER | {"hidden": True}]],
        [[DELETED], [REPLY]],
        [[REPLY], [DELETED]],
        [[DELETED | {"created_at": ""}, REPLY]],
        [[DELETED | {"post_id": "0", "created_at": REPLY["created_at"]}, REPLY]],
    ],
)
def test_replies_stay_restricted_after_their_opener_is_deleted(
    community, tmp_path, imports, restricted_first
):
    if restricted_first:
        restrict(community)
    for rows in imports:
        community.ingest(write_jsonl(tmp_path / "posts.jsonl", rows))
    if not restricted_first:
        restrict(community)
    assert finders(community) == ["bob"]
    assert "2" not in ids(public_posts(community.database))
    assert community.add_posts([REPLY]).unchanged == 1


@pytest.mark.parametrize("opener", [OPENER, DELETED])
def test_a_reply_finds_its_thread_through_a_parent_that_arrives_deleted(community, opener):
    restrict(community)
    parent = post("3", "ann", 0.5, thread_id="", parent_id="1", deleted=True)
    community.add_posts([opener, parent, REPLY | {"thread_id": "", "parent_id": "3"}])
    assert finders(community) == ["bob"]


@pytest.mark.parametrize("written", [REPLY["created_at"], OPENER["created_at"], ""])
def test_a_deleted_reply_does_not_speak_for_its_thread(community, written):
    restrict(community)
    stray = post("3", "cy", 0, "1", group="open", deleted=True, created_at=written)
    community.add_posts([stray, DELETED, REPLY])
    community.add_posts([post("4", "ann", 0, group="open"), post("5", "bob", 2, "4")])
    community.add_posts([stray | {"post_id": "6", "thread_id": "4", "group": "room"}])
    assert finders(community) == ["bob"]
    assert "5" in ids(public_posts(community.database))


def test_an_edit_that_names_no_group_does_not_open_a_thread(community):
    community.add_posts([OPENER, REPLY])
    restrict(community)
    community.add_posts([OPENER | {"group": "", "text": "A better week"}])
    assert finders(community) == ["bob"]


def test_an_opener_that_returns_decides_again(community):
    restrict(community)
    back = OPENER | {"group": "open", "edited_at": datetime.now(UTC) + timedelta(minutes=1)}
    for rows in [OPENER], [DELETED], [back], [REPLY]:
        community.add_posts(rows)
    assert finders(community) == ["bob", "cy", None]


def test_replies_lose_their_titles_only_to_an_erasure(community):
    later = post("3", "cy", 2, "1", title="Re: Grief")
    for rows in [OPENER, REPLY, later], [DELETED], [later]:
        community.add_posts(rows)
    assert community.posts()["title"].to_list() == ["", "Re: Grief"]
    community.erase("bob")
    community.add_posts([later])
    assert community.posts().select("title", "group").rows() == [("", "room")]
