"""A reason counts no post that is withheld from members."""

import pytest
from builders import post

from peerwell.sources.table.posts import read_rows
from peerwell.store.merging.merge import merge_records


@pytest.fixture
def forum(community):
    for thread in "a", "b":
        community.add_posts(
            [
                post(thread, "opal", 0, title=f"Thread {thread}", group="pumps"),
                post(f"{thread}1", "ann", 1, thread, text="Try this"),
                post(f"{thread}2", "bob", 2, thread, text="Or that"),
            ]
        )
    return community


def reasons(forum):
    lists = forum.recommend_people("ann"), forum.recommend_threads("new")
    found = {it.id: it.reason for each in (*lists, forum.recommend_groups("new")) for it in each}
    return found["bob"], found["b"].split(",")[0], found["pumps"]


ALL = "You have both posted in 2 threads", "3 posts", "6 posts in the last week"
FEWER = "You have both posted in 1 thread", "2 posts", "5 posts in the last week"


def test_a_flagged_post_counts_again_once_it_is_cleared(forum):
    forum.add_posts([post("b2", "bob", 2, "b", text="Edited, so under a new key")])
    assert reasons(forum) == ALL
    forum.safety.flag_missed("b2", "crisis", "mod")
    assert reasons(forum) == FEWER
    (flag,) = forum.safety.withheld(["b2"])["b2"]
    forum.safety.decide(flag, "clear", "mod")
    assert reasons(forum) == ALL


def test_a_post_that_is_not_yet_screened_does_not_count(forum):
    merge_records(forum.database, read_rows([post("b2", "bob", 2, "b", text="Edited")]))
    assert reasons(forum) == FEWER
