"""A large forum's figures are not made again for every new post."""

import pytest
from builders import post

from peerwell.records import Member
from peerwell.sources.table.posts import read_rows
from peerwell.store.merging.merge import merge_joins, merge_records
from peerwell.vitality import live

SIZE = 3000


def add(community, *rows):
    merge_records(community.database, read_rows(rows))


def posts(start, end):
    return [post(str(n), f"m{n % 9}", n / 100, group="pumps") for n in range(start, end)]


def counted(community):
    return sum(community.vitality.group("pumps").outlook.weekly)


@pytest.fixture
def forum(community):
    add(community, *posts(0, SIZE))
    assert counted(community) == SIZE
    add(community, *posts(SIZE, SIZE + 1))
    return community


def test_a_few_new_or_edited_posts_wait_and_more_do_not(forum):
    add(forum, posts(0, 1)[0] | {"text": "Edited"})
    assert counted(forum) == SIZE
    add(forum, *posts(SIZE, SIZE + 4))
    assert counted(forum) == SIZE + 4


def test_they_do_not_wait_for_long(forum, monkeypatch):
    monkeypatch.setattr(live, "_LONGEST_LAG", 0)
    assert counted(forum) == SIZE + 1


def test_a_removal_counts_at_once(forum):
    add(forum, *(row | {"deleted": True} for row in posts(0, 2)))
    assert counted(forum) == SIZE - 1


def test_an_import_of_members_counts_at_once(forum):
    merge_joins(forum.database, [Member("m1", joined_at=forum.now())])
    assert counted(forum) == SIZE + 1
