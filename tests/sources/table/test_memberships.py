import json
import subprocess
import sys

import pytest
from builders import at, post, write_jsonl

from peerwell.errors import InputError
from peerwell.records import Member, Membership, Post
from peerwell.store.gate import Gate
from peerwell.store.merging.merge import merge_records
from peerwell.store.revisions import current_revision
from peerwell.vitality import queries

POSTS = [post("1", "ann", 0, group="diet"), post("2", "bob", 240, group="sleep")]


@pytest.fixture
def table(community, tmp_path):
    community.add_posts(POSTS)

    def write(*lines):
        (tmp_path / "table.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "table.csv"

    return write


def stored(community):
    return sorted(queries.memberships(community.database).rows())


def seconds(hours):
    return at(hours).timestamp()


def test_sign_ups_are_added_and_corrected(community, table):
    report = community.add_members(table("User ID;Registered;Email", "ann;2023-12-31;a", "cy;;c"))
    assert (report.added, report.skipped) == (1, {"no sign-up time": 1})
    assert "Email" in report.notices[0]
    before = current_revision(community.database)
    assert community.add_members(table("id,joined", "ann,2023-12-31")).unchanged == 1
    assert community.add_members(table("id,joined", "ann,2023-12-30")).updated == 1
    assert current_revision(community.database).latest == before.latest + 1
    assert queries.sign_ups(community.database).rows() == [("ann", seconds(-48))]


def test_a_members_table_does_not_make_anyone_suggestible(community, table):
    merge_records(community.database, [Member("ann", suggestible=False)])
    community.add_members(table("member,joined_at", "ann,2023-01-01", "bob,2023-01-01"))
    assert list(Gate(community.database).people(["ann", "bob"])) == ["bob"]


def test_memberships_are_exact_bounded_or_undated(community, table):
    path = table(
        "member,group,joined_at,earliest,latest,status",
        "ann,sleep,2024-01-03,,,",
        "ann,sleep,2024-01-02,,,",
        "cy,diet,,2024-01-02,2024-01-04,",
        "di,diet|staff,,,,",
        "ed,diet,,,,pending",
    )
    report = community.add_memberships(path)
    assert (report.added, sum(report.skipped.values())) == (3, 2)
    expected = [
        ("diet", "cy", seconds(24), seconds(72)),
        ("diet", "di", None, seconds(240)),
        ("sleep", "ann", seconds(24), seconds(24)),
    ]
    assert stored(community) == expected
    community.add_posts([post("3", "bob", 999, group="sleep")])
    assert community.add_memberships(path).unchanged == 3
    assert community.add_memberships(table("member,group", "ann,sleep")).unchanged == 1
    assert stored(community) == expected
    dated = table("member,group,date", "di,diet,2024-01-05", "ann,sleep,")
    assert community.add_memberships(dated).updated == 1


def test_a_table_that_matches_no_author_is_refused(community, table):
    path = table("user_id,username,group", "1,ann,sleep")
    with pytest.raises(InputError, match="--column member="):
        community.add_memberships(path)
    assert community.add_memberships(path, columns={"member": "username"}).added == 1


def test_a_bad_row_keeps_nothing(community, table):
    path = table("member,group,earliest,latest", "a,diet,,", "b,diet,2024-02-01,2024-01-01")
    with pytest.raises(InputError, match=r"table\.csv: row 3: its earliest"):
        community.add_memberships(path)
    assert stored(community) == []


def test_joins_come_among_posts_and_go_with_their_member_or_group(community):
    records = [
        Membership("ann", "sleep", at(1), at(2)),
        Membership("cy", "diet"),
        Member("ann", joined_at=at(-5)),
        Post("1", "ann", at(0), groups=("diet",)),
        Post("2", "bob", at(9), groups=("sleep",)),
    ]
    assert merge_records(community.database, records).added == 2
    assert len(stored(community)) == 2
    community.add_posts([post("1", "ann", 0, deleted=True)])
    assert stored(community) == []
    assert queries.sign_ups(community.database).is_empty()


def test_the_command_reads_all_three_files(tmp_path):
    write_jsonl(tmp_path / "p.jsonl", POSTS)
    write_jsonl(tmp_path / "m.jsonl", [{"member": "ann", "joined_at": "2023-01-01"}])
    write_jsonl(tmp_path / "g.jsonl", [{"member": "ann", "group": "sleep"}])
    command = "-m peerwell -w w import p.jsonl --members m.jsonl --memberships g.jsonl --json"
    output = subprocess.check_output([sys.executable, *command.split()], cwd=tmp_path)
    added = {name: report["added"] for name, report in json.loads(output).items()}
    assert added == {"posts": 2, "members": 1, "memberships": 1}
