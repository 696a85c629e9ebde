from dataclasses import replace

import numpy as np
import pytest
from builders import at, ids, post, workspace_holds, write_jsonl
from killing import kill_during

import peerwell
from peerwell.classify.classifiers import Classifier
from peerwell.errors import NotFoundError, WorkspaceError
from peerwell.jobs.schedule import Schedule
from peerwell.records import Block, GroupAccess, Member, Membership, ThreadRead
from peerwell.safety import own_screens
from peerwell.safety.screens import Screen, term_screen
from peerwell.search import texts
from peerwell.store import audit
from peerwell.store.erasure import erasures
from peerwell.store.merging.merge import merge_records

TRACES = ("zelda", "marigold", "quokka", "wombat", "numbat")

# Every text column is either here, since it never holds a member's id, or is emptied by erasure.
NOT_MEMBERS = """
    action actor address channel step collection data decision digest drawn file_name fingerprint
    folded_name group_id group_ids id issue item key kind labeller mark message model moderator name
    nonce_hash opening_id option parent_id password_hash path post_id report results role samples
    scheme scopes source spelling state status tags target text thread_id title token_hash url
    username value asked_by author_name checksum
    alias stored_id row_key earlier later
    about connection label problem service subject taken_by failures
    anchors concept wording
"""
FILLERS = {"TEXT": "x", "BLOB": b"x"}


def traces(community):
    return [word for word in TRACES if workspace_holds(community, word)]


def columns(community):
    return community.database.execute(
        """SELECT t.name, c.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c
           WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'"""
    ).fetchall()


def holders(community, member):
    return {
        f"{table}.{column}"
        for table, column, _ in columns(community)
        if community.database.value(f'SELECT 1 FROM {table} WHERE instr("{column}", ?)', [member])
    }


def erase_then_count(community):
    community.erase("zelda")
    community.count_mentions()


def come_in_every_way(community):
    records = [
        Member("zelda", name="Zelda Marigold", joined_at=at(0)),
        Membership("zelda", "sleep", at(0), at(0)),
        GroupAccess("closed", readers=("zelda", "bob")),
        ThreadRead("zelda", "3"),
        Block("bob", "zelda"),
    ]
    merge_records(community.database, records)
    community.feedback.record_impressions("zelda", ["sleep"])
    community.feedback.dismiss("zelda", "threads", "3")
    community.feedback.bar("zelda", in_advance=True)
    audit.record(community.database, "Ines", "bar", "zelda")


def test_no_column_of_any_table_keeps_the_member(forum):
    come_in_every_way(forum)
    forum.feedback.dismiss("bob", "people", "zelda")
    seeded = {"audit", "dismissals", "members", "posts", "threads"}
    by_table = {}
    for table, column, kind in columns(forum):
        by_table.setdefault(table, {})[column] = kind
    # A column that is not known to be harmless gets the id, so a new table cannot be overlooked.
    forum.database.execute("PRAGMA foreign_keys = OFF")
    for table in by_table.keys() - seeded:
        kinds = by_table[table]
        for suspect in {c for c in kinds if kinds[c] == "TEXT"} - set(NOT_MEMBERS.split()):
            row = ["zelda" if c == suspect else FILLERS.get(kinds[c], 9) for c in kinds]
            marks = ", ".join("?" * len(row))
            forum.database.execute(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", row)
    forum.database.execute("PRAGMA foreign_keys = ON")
    assert {"help_requests.member", "blocks.other", "audit.target"} <= holders(forum, "zelda")

    assert forum.erase("zelda").posts == 4
    assert holders(forum, "zelda") == set()
    assert traces(forum) == []


def test_replies_stay_in_their_group_without_the_title(forum):
    forum.erase("zelda")
    [hit] = forum.search("resting", group="knees")
    assert (hit.id, hit.title) == ("2", "Try resting")
    assert hit.url == "https://forum.example/t/topic/7/2"
    assert ids(forum.search("quokka")) == []


def test_nothing_brings_them_back(forum, rows, tmp_path):
    forum.erase("zelda")
    before = forum.posts()
    assert forum.ingest(write_jsonl(tmp_path / "posts.jsonl", rows)).updated == 0
    forum.add_posts([*rows, post("8", "zelda", 9, text="wombat again")])
    forum.add_posts([rows[0] | {"author": "anon123"}])
    come_in_every_way(forum)
    table = tmp_path / "members.csv"
    table.write_text("member,joined_at\nzelda,2023-01-01\nbob,2023-01-01\n")
    assert forum.add_members(table).added == 1
    assert forum.posts().equals(before)
    assert traces(forum) == []


def test_an_unknown_id_is_blocked_only_on_request(community, rows):
    with pytest.raises(NotFoundError, match="--in-advance"):
        community.erase("zelda")
    assert not erasures.is_erased(community.database, "zelda")
    community.erase("zelda", in_advance=True)
    community.add_posts(rows)
    assert community.erase("zelda").posts == 0
    assert ids(community.search("resting", group="knees")) == ["2"]
    assert traces(community) == []


def test_an_opener_that_arrives_late_keeps_its_title(community):
    community.add_posts([post("2", "zelda", 1, "1", text="A reply")])
    community.erase("zelda")
    community.add_posts([post("1", "ann", 0, title="Sleep", text="Awake")])
    assert community.posts()["title"].to_list() == ["Sleep"]


def test_another_process_lets_go_of_their_vectors(forum):
    keys = forum.database.column("SELECT key FROM posts WHERE author = 'zelda' AND text != ''")
    texts.save_vectors(forum.database, "", {key: np.ones((1, 4), np.float32) for key in keys})
    assert forum._search._vectors.catch_up() == 2
    with peerwell.Community(forum.folder) as other:
        other.erase("zelda")
    assert forum.search("wombat") == []
    assert forum._search._vectors.catch_up() == 0


def test_totals_are_dropped_even_if_they_were_being_made(forum):
    forum.count_mentions()
    assert "mention totals" in forum.erase("ann").notices[0]
    assert forum.mention_rates() is None
    with pytest.raises(WorkspaceError, match="erased"), forum.rights.learning():
        erase_then_count(forum)
    assert forum.mention_rates() is None


def test_dropped_totals_fall_due(forum):
    forum.fit()
    forum.count_mentions()
    assert Schedule(forum).next_due() is None
    forum.erase("ann")
    assert Schedule(forum).next_due() == "mentions"
    forum.count_mentions()
    assert Schedule(forum).next_due() is None


def test_a_trained_screen_starts_again_keeps_its_flags_and_says_so(forum):
    untrained = term_screen("scams", ["miracle"])
    eager = Classifier(untrained.words.classifier.weights + 1)
    zelda = erasures.member_digests(forum.database, ["zelda"])
    trained = Screen(
        "scams", replace(untrained.words, classifier=eager, gated=False), taught_by=zelda
    )
    own_screens.save_screen(forum.database, trained)
    assert forum.erase("bob").notices == []
    forum.safety.rescreen()
    assert forum.search("awake") == []

    [notice] = forum.erase("zelda").notices
    assert "scams screen may now miss more" in notice
    assert own_screens.active_screens(forum.database)["scams"].fingerprint == untrained.fingerprint
    assert forum.search("awake") == []
    assert forum.rights.reset_screens() == ["scams"]
    forum.screens.add("scams", ["miracle", "cure"])
    assert forum.rights.reset_screens() == []


@pytest.mark.parametrize(
    ("point", "saved"),
    [
        ("peerwell.store.erasure.erasures:mark_reshaped", False),
        ("peerwell.rights.erasure_lists:publish", True),
        ("peerwell.search.lexical:LexicalIndex._save_state", True),
    ],
)
def test_a_killed_erasure_is_finished(forum, point, saved):
    forum.close()
    kill_during(forum.folder, "erase", "zelda", at=point)
    with peerwell.Community(forum.folder) as reopened:
        assert traces(reopened) == ([] if saved else list(TRACES))
        reopened.erase("zelda")
        assert traces(reopened) == []
        assert reopened.posts()["post_id"].to_list() == ["2", "3", "5"]


QUOTATIONS = [
    '[quote="zelda, post:1, topic:7, full:true"]\nMy [b]wombat[/b] hurts\n[/quote]\nPoor you',
    '<aside class="quote no-group" data-username="zelda" data-post="1" data-topic="7">'
    '<div class="title"><img alt="" src="/zelda.png"> <a href="/t/quokka-pain/7">Quokka pain</a>'
    "</div><blockquote><p>My wombat hurts</p></blockquote></aside><p>Poor you</p>",
]


@pytest.mark.parametrize("quotation", QUOTATIONS, ids=["BBCode", "HTML"])
def test_no_marked_quotation_of_the_member_remains(forum, tmp_path, quotation):
    forum.add_posts([post("8", "bob", 7, "3", text=quotation)])
    table = write_jsonl(tmp_path / "items.jsonl", [{"text": quotation}])
    forum.labelling.create("study", table)
    forum.erase("zelda")
    assert traces(forum) == []
    assert "Poor you" in forum.posts()["text"]


def test_a_long_reader_does_not_make_an_erasure_hold_up_writers(forum, monkeypatch):
    monkeypatch.setattr("peerwell.store.database._FLUSH_TRIES", 1)
    waits, checkpoints = [], []

    def note_wait(statement):
        if "busy_timeout" in statement:
            waits.append(int(statement.split()[-1]))
        elif "wal_checkpoint" in statement:
            checkpoints.append(waits[-1])

    forum.database.connection.set_trace_callback(note_wait)
    with peerwell.Community(forum.folder) as other, other.database.reading():
        other.has_member("zelda")
        assert "tried again" in forum.erase("zelda").notices[0]
    assert max(checkpoints) <= 100
    forum.rights.resume()
    assert traces(forum) == []
