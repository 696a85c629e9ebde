import time
import zipfile

import pytest
from builders import ids, post, workspace_holds, write_jsonl
from discourse_dumps import OPEN, ROOM, backup, forum

from peerwell.errors import InputError
from peerwell.records import GroupAccess
from peerwell.store.access import closed_groups
from peerwell.store.database import DAY
from peerwell.store.merging.merge import merge_records

CRISIS = "I want to kill myself."
FIRST = [
    post("1", "ann", 1, text="Which pump do you like?", group="Pumps", author_name="Ann", views=1),
    post("2", "bob", 2, "1", text="Mine is quiet as a numbat."),
    post("3", "cy", 3, text=CRISIS, group="Pumps"),
]
NEW = post("4", "quokka", 30, text=f"A wombat writes. {CRISIS}", group="Marsupials")


@pytest.fixture
def load(community, tmp_path):
    def load(rows, **options):
        return community.ingest(write_jsonl(tmp_path / "posts.jsonl", rows), **options)

    load(FIRST)
    return load


def state(community):
    tables = "members", "groups", "import_choices", "withdrawn", "missing_posts"
    rows = [list(map(tuple, community.database.execute(f"SELECT * FROM {it}"))) for it in tables]
    return community.posts().to_dicts(), rows


def decisions(community):
    return community.database.column("SELECT post_id || decision FROM flags WHERE kind = 'crisis'")


def test_what_it_added_goes_and_what_it_changed_returns(community, load):
    [flag] = community.safety.flags(kind="crisis").items
    community.safety.decide(flag.id, "handled", "Ines")
    before = state(community)
    changed = [
        FIRST[0] | {"views": 9, "author_name": "Annie"},
        FIRST[1] | {"text": f"{CRISIS} Tonight."},
        FIRST[2] | {"text": f"Still here. {CRISIS}"},
    ]
    load([*changed, NEW], timezone="Europe/Paris")
    assert not workspace_holds(community, "numbat")
    done = community.imports.undo()
    assert (done.added, done.changed, done.choices) == (1, 3, 1)
    assert state(community) == before
    assert decisions(community) == ["3handled"]
    assert ids(community.search("numbat", ranker="bm25")) == ["2"]
    assert not any(workspace_holds(community, it) for it in ("wombat", "quokka", "marsupials"))
    with pytest.raises(InputError, match="no import to undo"):
        community.imports.undo()
    assert load([*changed, NEW]).added == 1


def test_a_file_that_is_sent_twice_can_still_be_taken_back(community, load):
    before, rows = state(community), [FIRST[0] | {"text": "Which one?"}, *FIRST[1:], NEW]
    load(rows)
    assert load(rows).unchanged == 4
    done = community.imports.undo()
    assert (done.added, done.changed, state(community)) == (1, 1, before)


def test_an_import_that_only_makes_a_member_anonymous_drops_their_earlier_names(community, load):
    for name in "Annabel Zyx", "Annabel Qux", "anon12345":
        load([FIRST[0] | {"author_name": name}, *FIRST[1:]])
    assert not workspace_holds(community, "Annabel")


def test_nothing_private_or_erased_comes_back(community, load):
    load(
        [FIRST[0] | {"text": "Reworded"}, FIRST[1] | {"private": 1}, FIRST[2] | {"text": "x"}, NEW]
    )
    community.erase("cy")
    assert community.imports.undo().removed == 1
    assert community.posts()["text"].to_list() == ["Reworded"]
    load(FIRST)
    assert not workspace_holds(community, "numbat")


def test_earlier_words_that_name_an_erased_member_stay_gone(community, load):
    load([FIRST[1] | {"text": "Thanks, Ann"}, post("9", "cy", 9, text="Hello")])
    load([FIRST[1] | {"text": "Thanks"}, post("9", "cy", 10, text="Hello")])
    community.erase("ann")
    community.imports.undo()
    assert "Thanks" in community.posts()["text"]


def wordings(community):
    return community.database.column("SELECT words FROM undo_posts WHERE words IS NOT NULL")


def test_earlier_words_that_quote_an_erased_members_earlier_words_go(community, load):
    load([FIRST[1] | {"text": FIRST[0]["text"]}])
    load([FIRST[0] | {"text": "Never mind"}, FIRST[1] | {"text": "Fine"}, post("9", "cy", 99)])
    assert len(wordings(community)) == 2
    community.erase("ann")
    assert wordings(community) == []


def test_earlier_words_reach_no_backup_and_go_with_their_post(community, load):
    load([FIRST[1] | {"text": "Reworded"}])
    [sealed] = wordings(community)
    with community.rights.open_backup() as file:
        assert sealed not in zipfile.ZipFile(file).read("peerwell.db")
    community.add_posts([FIRST[0] | {"private": 1}])
    assert wordings(community) == []


def test_earlier_words_go_when_their_board_is_restricted(community, tmp_path):
    community.ingest(backup(tmp_path, forum()))
    community.database.write("UPDATE posts SET text = 'As it was'")
    community.ingest(backup(tmp_path, forum(made_on=25)))
    before = wordings(community)
    closing = GroupAccess(str(OPEN), readers=())
    merge_records(community.database, [closing], live=True)
    assert len(wordings(community)) < len(before)


def test_what_came_live_since_stays(community, load):
    load([FIRST[0] | {"text": "Reworded"}, *FIRST[1:], NEW, post("5", "di", 31, text="Seen live")])
    live = [post("6", "bob", 40, "4", text="A reply"), post("5", "di", 31, text="Seen live")]
    community.add_posts([*live, FIRST[0] | {"text": "Edited live"}])
    community.imports.undo()
    posts = {row["post_id"]: row for row in community.posts().to_dicts()}
    assert (sorted(posts), posts["1"]["text"]) == (["1", "2", "3", "5", "6"], "Edited live")


def test_rows_that_were_given_ids_keep_their_decisions(community, tmp_path):
    unnamed = [{"author": "cy", "created_at": FIRST[2]["created_at"], "text": CRISIS}]
    community.ingest(write_jsonl(tmp_path / "a.jsonl", unnamed))
    community.safety.decide(community.safety.flags(kind="crisis").items[0].id, "handled", "Ines")
    before = community.posts().to_dicts(), decisions(community)
    assert community.ingest(write_jsonl(tmp_path / "b.jsonl", [FIRST[2]])).updated == 1
    community.imports.undo()
    assert (community.posts().to_dicts(), decisions(community)) == before


def test_a_board_that_it_closed_stays_closed(community, tmp_path):
    community.ingest(backup(tmp_path, forum()))
    newer = forum(made_on=25)
    next(it for it in newer["categories"] if it["id"] == OPEN)["read_restricted"] = "t"
    community.ingest(backup(tmp_path, newer), restricted_groups=[str(OPEN), str(ROOM)])
    community.imports.undo()
    assert {str(OPEN), str(ROOM)} <= closed_groups(community.database, None)
    assert not workspace_holds(community, "bereavement")


def test_it_is_forgotten_after_a_week(community, load, monkeypatch):
    load([FIRST[1] | {"text": "Reworded"}])
    later = time.time() + 8 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert community.imports.last() is None
    assert not community.database.value("SELECT count(*) FROM undo_posts")
