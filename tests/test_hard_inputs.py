"""Faults that similar tools have had, where no test of one part covers them."""

import json

import zstandard
from builders import ids, post

from peerwell.records import Skipped, ThreadRead
from peerwell.store.merging.merge import merge_records


def test_a_dump_that_declares_a_two_gigabyte_window(community, tmp_path):
    common = {"link_id": "t3_a", "author": "ann", "subreddit": "asthma", "created_utc": 1700000000}
    lines = [json.dumps(common | {"id": f"c{number}", "body": "mine"}) for number in range(15)]
    packer = zstandard.ZstdCompressor().compressobj()
    frame = bytearray(packer.compress("\n".join(lines).encode()) + packer.flush())
    frame[5] = (31 - 10) << 3  # the window's exponent
    assert zstandard.get_frame_parameters(bytes(frame)).window_size == 2**31
    (tmp_path / "RC.zst").write_bytes(frame)
    assert community.ingest(tmp_path / "RC.zst").added == 15


def test_a_post_hidden_after_indexing_is_no_hit(community):
    community.add_posts([post("t", "ann", 0, text="pump")])
    assert ids(community.search("pump")) == ["t"]
    merge_records(community.database, [Skipped("hidden", "t")], live=True)
    assert community.search("pump") == []


def test_two_pages_hold_nothing_twice_and_nothing_read_or_own(community):
    community.add_posts(post(f"t{n}", f"member{n}", n, title=f"Pump {n}") for n in range(25))
    merge_records(community.database, [ThreadRead("member0", f"t{n}") for n in range(20, 25)])
    first, both = (ids(community.recommend_threads("member0", k)) for k in (10, 20))
    assert both[:10] == first
    assert sorted(both) == sorted(f"t{n}" for n in range(1, 20))


def test_a_member_of_three_groups_in_four_gets_one(community):
    rows = [post(group, "ann", 0, group=group) for group in "abc"]
    community.add_posts([*rows, post("d", "bob", 1, group="d")])
    assert ids(community.recommend_groups("ann", 3)) == ["d"]


def test_a_member_who_joined_after_the_fit_gets_a_list(community):
    community.add_posts(post(f"t{n}", f"member{n}", n, title="Pump") for n in range(3))
    community.fit()
    community.add_posts([post("r", "late", 5, "t0")])
    assert set(ids(community.recommend_threads("late"))) == {"t1", "t2"}
