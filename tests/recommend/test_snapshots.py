"""However a history came about, it must hold what a fresh reading of the store does."""

import random
import shutil
from itertools import count

import numpy as np
import pytest
from builders import post, write_jsonl

import peerwell
from peerwell.recommend.history import NOBODY, History, cache, columns, events, tracking
from peerwell.recommend.history.cache import open_history
from peerwell.recommend.history.tracking import TrackedHistory
from peerwell.records import Skipped
from peerwell.rights.backups import restore
from peerwell.store.erasure.erasures import erase_rows
from peerwell.store.merging.merge import merge_records

WORDS = ["pump", "alarm", "night", "bread", "insulin", "flying", "sleep", "sensor", "walk"]
GROUPS = ["Pumps", "Food", "Travel", "Pumps|Food"]


@pytest.fixture(autouse=True)
def every_history_is_long(monkeypatch):
    monkeypatch.setattr(tracking, "SHORT_HISTORY", 0)
    monkeypatch.setattr(columns, "_LOOSE_ENTRIES", 5)


class Forum:
    """Changes a community at random."""

    def __init__(self, community, seed):
        self.community, self.random = community, random.Random(seed)
        self.rows, self.hours = {}, count(100)
        self.arrive(40)

    def _new(self, hour):
        chance, id_ = self.random, f"p{next(self.hours)}"
        author, text = f"member-{chance.randrange(9)}", " ".join(chance.choices(WORDS, k=5))
        if not self.rows or chance.random() < 0.3:
            row = post(id_, author, hour, text=text, group=chance.choice(GROUPS))
        else:
            parent = self._any()
            row = post(id_, author, hour, parent["thread_id"], parent_id=parent["post_id"])
        self.rows[id_] = row
        return row

    def _any(self):
        return self.random.choice(list(self.rows.values()))

    def _change(self, **columns):
        (row := self._any()).update(columns)
        self.community.add_posts([row])

    def arrive(self, posts=3):
        self.community.add_posts([self._new(next(self.hours)) for _ in range(posts)])

    def backdate(self):
        self.community.add_posts([self._new(self.random.randrange(70))])

    def edit(self):
        self._change(text=" ".join(self.random.choices(WORDS, k=4)))

    def regroup(self):
        self._change(group=self.random.choice(GROUPS))

    def move(self):
        self._change(thread_id=self._any()["thread_id"])

    def delete(self):
        gone = self.rows.pop(self._any()["post_id"])["post_id"]
        merge_records(self.community.database, [Skipped("deleted", gone)], live=True)

    def erase(self):
        erase_rows(self.community.database, member := self._any()["author"])
        self.rows = {id_: row for id_, row in self.rows.items() if row["author"] != member}

    def change(self):
        kinds = self.arrive, self.backdate, self.edit, self.regroup, self.move, self.delete
        self.random.choice([*kinds, self.erase])()


def contents(history):
    manifest, arrays = history.saved()
    lists = history.written, history.received, history.in_thread, history.entered
    return {
        **manifest,
        **{name: values.tolist() for name, values in arrays.items()},
        "lists": [[it.before(n, 10**6).tolist() for n in range(-1, 50)] for it in lists],
    }


def counted(history):
    """Who posted where, of the posts that count."""
    posts, filings = history.posts, history.filings
    return {
        int(posts.position[n]): (
            history.members.ids[posts.author[n]],
            history.threads.ids[posts.thread[n]],
            [history.groups.ids[group] for group in filings.group[filings.post == n]],
        )
        for n in np.flatnonzero(history.outside(frozenset()))
    }


def fresh(community):
    return TrackedHistory.read(community.database).history


@pytest.mark.parametrize("seed", range(4))
def test_tombstones_hide_what_changed_and_settle_to_a_fresh_reading(community, seed):
    forum, database = Forum(community, seed), community.database
    tracked, earlier = open_history(database), []
    for step in range(16):
        earlier.append((tracked.history, contents(tracked.history)))
        forum.change()
        tracked, truth = tracked.caught_up(database), fresh(community)
        assert counted(tracked.history).items() <= counted(truth).items()
        settled = tracked.settled(database)
        assert contents(settled.history) == contents(truth)
        if step % 4 == 3:
            tracked = settled
    assert any(history.has_gaps for history, _ in earlier)
    assert all(contents(history) == then for history, then in earlier)


@pytest.mark.parametrize("seed", range(2))
def test_one_opened_from_disk_is_as_a_fresh_reading(community, seed, monkeypatch):
    forum, database = Forum(community, seed), community.database
    open_history(database)
    for _ in range(8):
        forum.change()
        truth = contents(fresh(community))
        with monkeypatch.context() as patch:
            patch.setattr(TrackedHistory, "read", None)
            assert contents(open_history(database).settled(database).history) == truth
            cache.save_history(database, open_history(database))
            assert contents(open_history(database).history) == truth


def test_posts_that_arrive_one_by_one_give_the_same_columns(community):
    Forum(community, 0).arrive(40)
    arrived = list(events.events_after(community.database, 0))
    arrived[10:10] = [arrived[9]._replace(thread_id="", group_ids="", partner="pen-friend")] * 2
    grown = History()
    for event in arrived:
        grown.extend([event])
    assert contents(grown) == contents(History(arrived))
    posts, met, been = grown.posts, set(), set()
    for n, (author, partner, thread) in enumerate(
        zip(posts.author, posts.partner, posts.thread, strict=True)
    ):
        place = 0 if thread == NOBODY else (posts.thread[:n] == thread).sum()
        assert posts.place[n] == place
        assert posts.joins[n] == (place > 0 and (author, thread) not in been)
        assert posts.meets[n] == (partner != NOBODY and frozenset([author, partner]) not in met)
        met.add(frozenset([author, partner]))
        been.add((author, thread))


def saved_bytes(community):
    return b"".join(path.read_bytes() for path in (community.folder / "history").rglob("*.npz"))


def test_an_erased_member_leaves_the_file_with_no_full_reading(community, monkeypatch):
    Forum(community, 0)
    community.recommend_threads("member-1")
    assert b"member-3" in saved_bytes(community)
    with monkeypatch.context() as patch:
        patch.setattr(TrackedHistory, "read", None)
        assert not community.erase("member-3").pending
        opened = open_history(community.database).history
    assert b"member-3" not in saved_bytes(community) and b"member-1" in saved_bytes(community)
    assert contents(opened) == contents(fresh(community))


def test_nor_does_a_fit_that_began_before_the_erasure_put_them_back(community):
    Forum(community, 0)
    before = TrackedHistory.read(community.database)
    community.erase("member-3")
    cache.save_history(community.database, before)
    assert b"member-3" not in saved_bytes(community) and b"member-1" in saved_bytes(community)


@pytest.mark.parametrize("harm", ["cut short", "a byte changed", "of another database"])
def test_a_bad_file_is_replaced(community, tmp_path, harm):
    Forum(community, 0)
    open_history(community.database)
    path, sound = community.folder / "history" / "columns.npz", saved_bytes(community)
    if harm == "of another database":
        with peerwell.Community(tmp_path / "other") as other:
            Forum(other, 1)
            open_history(other.database)
            shutil.copy(other.folder / "history" / path.name, path)
    else:
        changed = sound.replace(b"member-3", b"member-X")
        path.write_bytes(sound[:-99] if harm == "cut short" else changed)
    bad = saved_bytes(community)
    assert contents(open_history(community.database).history) == contents(fresh(community))
    assert saved_bytes(community) != bad


def test_a_restore_leaves_no_saved_history(tmp_path):
    with peerwell.Community(tmp_path / "w") as community:
        forum = Forum(community, 0)
        community.rights.backup(tmp_path / "backup.zip")
        forum.arrive()
        open_history(community.database)
    assert saved_bytes(community)
    restore(tmp_path / "backup.zip", community.folder, replace=True)
    assert not saved_bytes(community)


def test_an_import_that_is_undone_leaves_the_history_and_its_file(community, tmp_path):
    forum, database = Forum(community, 0), community.database
    before = contents(fresh(community))
    rows = [post("new", "passer-by", 50), forum.rows["p101"] | {"group": "Elsewhere"}]
    community.ingest(write_jsonl(tmp_path / "posts.jsonl", rows))
    tracked = open_history(database)
    assert b"passer-by" in saved_bytes(community)
    community.imports.undo()
    assert b"passer-by" not in saved_bytes(community)
    assert contents(open_history(database).history) == before
    assert contents(tracked.caught_up(database).settled(database).history) == before


def test_a_kept_answer_ends_when_anyone_writes(community):
    def authors():
        return list(community.database.kept_column("SELECT author FROM posts ORDER BY key"))

    assert authors() == []
    community.add_posts([post("a", "ann", 1)])
    assert authors() == ["ann"]
    with peerwell.Community(community.folder) as other:
        other.add_posts([post("b", "bob", 2)])
    assert authors() == ["ann", "bob"]
