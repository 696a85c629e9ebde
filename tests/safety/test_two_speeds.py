"""Which judge reads a post and when, and what a careful verdict may replace."""

import threading

import numpy as np
import pytest
from builders import day_post, ids, post, write_jsonl
from polling import wait_until
from typer.testing import CliRunner

import peerwell
from peerwell.cli.app import app
from peerwell.errors import ModelUnavailableError
from peerwell.jobs import Worker
from peerwell.safety import harms
from peerwell.safety.own_screens import save_screen
from peerwell.safety.screening import judges, progress, screener
from peerwell.safety.screens import term_screen
from peerwell.sources import read_rows
from peerwell.store.merging.merge import merge_records

CRISIS = "I want to kill myself."
SUBTLE = "The ptarmigan is on the roof."


class Careful:
    """Finds a crisis in one bird and in nothing else, and is on the machine only once `here`."""

    name = fingerprint = "careful"

    def __init__(self):
        self.here, self.reachable, self.downloads, self.read = True, False, 0, []

    def log_odds(self, texts):
        self.read += texts
        found = np.full((len(texts), len(harms.KINDS)), -9.0)
        found[["ptarmigan" in text for text in texts], 0] = 9
        return found

    def load(self, download, model):
        self.downloads += download and not self.here
        self.here |= download and self.reachable
        if not self.here:
            raise ModelUnavailableError("The model is not on this machine.")
        return self


@pytest.fixture
def careful(monkeypatch):
    monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", "some/model")
    monkeypatch.setattr(peerwell.Community, "embed", lambda *_: 0)
    monkeypatch.setattr(harms, "loads_at_once", lambda _: True)
    monkeypatch.setattr(harms, "careful_judge", (judge := Careful()).load)
    return judge


@pytest.fixture
def alerts(community, monkeypatch):
    """The posts for which an alert is owed. None is sent."""
    monkeypatch.setattr("peerwell.background.Runner.wake", lambda *_: None)
    community.configure(crisis_webhook="http://127.0.0.1/unused")
    return lambda: community.database.column("SELECT post_id FROM alerts ORDER BY 1")


def flagged(community):
    shelves = ("queue", "backlog", "decided")
    return sorted(flag.post.id for it in shelves for flag in community.safety.flags(it).items)


def both(hours=0):
    return [post("loud", "ann", hours, text=CRISIS), post("subtle", "bo", hours, text=SUBTLE)]


def ingest(community, rows):
    community.ingest(write_jsonl(community.folder.parent / "posts.jsonl", rows))


def test_a_live_post_gets_the_careful_verdict(community, careful, alerts):
    community.add_posts(both())
    assert flagged(community) == alerts() == ["subtle"]
    assert community.safety.screening.status() == ("on", 2, 0, 0)


def test_history_gets_the_quick_verdict_and_then_the_careful_one(community, careful, alerts):
    ingest(community, both())
    assert (flagged(community), careful.read) == (["loud"], [])
    result = CliRunner().invoke(app, ["-w", str(community.folder), "review", "history"])
    assert "Read 2 posts carefully" in result.output
    assert (flagged(community), alerts()) == (["subtle"], [])
    assert (ids(community.search("kill")), community.search("roof")) == (["loud"], [])


@pytest.mark.parametrize("reason", ["decided", "undone", "edited", "changed screen"])
def test_a_quick_flag_stays_once_anything_has_happened_to_it(community, careful, reason):
    ingest(community, both())
    [flag] = community.safety.flags().items
    if reason == "edited":
        ingest(community, [post("loud", "ann", 0, text=f"{CRISIS} Truly."), both()[1]])
    elif reason == "changed screen":
        community.database.execute("UPDATE flags SET fingerprint = 'an earlier one'")
    else:
        community.safety.decide(flag.id, "handled", "Sam")
    if reason == "undone":
        community.safety.undo(flag.id, "Sam")
    community.safety.screening.read_history()
    assert flagged(community) == ["loud", "subtle"]


def test_a_bulk_call_is_read_later_and_each_alert_stands(community, careful, alerts, monkeypatch):
    monkeypatch.setattr(progress, "MOST_LIVE", 1)
    community.add_posts(both())
    assert flagged(community) == alerts() == ["loud"]
    community.safety.screening.read_history()
    assert flagged(community) == alerts() == ["loud", "subtle"]


def test_history_is_read_newest_first_and_resumes(community, careful, monkeypatch):
    monkeypatch.setattr(screener, "CAREFUL_BATCH", 2)
    ingest(community, [day_post(f"p{n}", "ann", n, text=f"Day {n}") for n in (3, 1, 5, 2, 4)])
    assert community.safety.screening.work()
    with peerwell.Community(community.folder) as again:
        assert again.safety.screening.status() == ("on", 5, 3, 0)
        assert again.safety.screening.read_history() == 3
    assert careful.read == [f"Day {n}" for n in (5, 4, 3, 2, 1)]


def test_only_the_server_downloads_and_it_tries_again(community, careful, monkeypatch):
    monkeypatch.setattr(judges, "RETRY_SECONDS", 0.01)
    monkeypatch.setattr("peerwell.jobs.worker.POLL_SECONDS", 0.01)
    careful.here = False
    community.add_posts(both())
    community.search_help("roof")
    assert (flagged(community), careful.downloads) == (["loud"], 0)
    assert "only the quick screening" in community.faults()[0]
    (worker := Worker(community)).start()
    try:
        wait_until(lambda: careful.downloads > 1)
        careful.reachable = True
        wait_until(lambda: flagged(community) == ["subtle"])
    finally:
        worker.stop()
    assert community.faults() == []


def test_no_post_waits_for_a_download(community, careful, monkeypatch):
    began, may_end = threading.Event(), threading.Event()

    def load(download, model):
        if download:
            began.set()
            may_end.wait()
        raise ModelUnavailableError("Out of reach.")

    monkeypatch.setattr(harms, "careful_judge", load)
    (server := threading.Thread(target=community.safety.screening.work)).start()
    began.wait()
    community.add_posts(both())
    may_end.set()
    server.join()
    assert flagged(community) == ["loud"]


def with_teacher(monkeypatch, build):
    monkeypatch.setattr(harms, "CarefulJudge", Careful)
    monkeypatch.setattr(harms, "loads_at_once", lambda _: False)
    monkeypatch.setattr(Careful, "teacher", property(lambda _: build()), raising=False)


def test_no_post_waits_for_the_first_build(community, careful, alerts, monkeypatch):
    began, may_end = threading.Event(), threading.Event()
    with_teacher(monkeypatch, lambda: (began.set(), may_end.wait()))
    (server := threading.Thread(target=community.safety.screening.work)).start()
    began.wait()
    community.add_posts(both())
    judges = community.safety.screening.judges
    meanwhile, awaited = flagged(community), judges.awaited
    may_end.set()
    server.join()
    assert (meanwhile, alerts()) == (["loud"], ["loud", "subtle"])
    assert awaited and not judges.awaited


def test_a_teacher_that_cannot_load_leaves_the_quick_verdict(community, careful, monkeypatch):
    def build():
        raise ModelUnavailableError("A bad copy.")

    with_teacher(monkeypatch, build)
    community.safety.screening.work()
    community.add_posts(both())
    assert flagged(community) == ["loud"]
    assert "only the quick screening" in community.faults()[0]


@pytest.mark.parametrize("setting", ["", "."], ids=["empty", "folder"])
def test_nothing_is_downloaded_for_whoever_was_promised_so(
    community, careful, monkeypatch, setting
):
    monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", setting)
    careful.here, careful.reachable = False, True
    community.add_posts(both())
    assert not community.safety.screening.work()
    with pytest.raises(ModelUnavailableError):
        community.safety.screening.read_history()
    assert (careful.downloads, bool(community.faults())) == (0, bool(setting))


def test_a_live_post_is_judged_ahead_of_a_long_import(community, careful, alerts, monkeypatch):
    monkeypatch.setattr(screener, "BATCH", 1)
    community.safety.screening.work()
    merge_records(community.database, read_rows(post(id_, "cy", 0, text="Roof") for id_ in "ab"))
    community.add_posts(both())
    assert (alerts(), community.safety.unscreened()) == (["subtle"], 4)
    community.tidy()
    assert (flagged(community), community.safety.unscreened()) == (["subtle"], 0)


def test_opening_screens_only_the_newest_again_and_the_rest_follow(community, monkeypatch):
    monkeypatch.setattr(screener, "BATCH_AGAIN", 2)
    monkeypatch.setattr(screener, "PAUSE_SECONDS", 3600)
    ingest(community, [day_post(f"p{n}", "ann", n, text="A bargain") for n in (3, 1, 5, 2, 4)])
    save_screen(community.database, term_screen("spam", ["bargain"]))
    with peerwell.Community(community.folder) as opened:
        assert (flagged(opened), opened.safety.screening.status().again) == (["p4", "p5"], 3)
    monkeypatch.setattr(screener, "BATCH_AGAIN", 1)
    monkeypatch.setattr(screener, "PAUSE_SECONDS", 0)
    with peerwell.Community(community.folder) as opened:
        wait_until(lambda: len(flagged(opened)) == 5)


def test_only_a_careful_miss_offers_a_careful_flag_for_release(community, careful):
    careful.log_odds = lambda texts: np.roll(Careful.log_odds(careful, texts), 3, axis=1)
    community.add_posts([both()[1]])
    assert [flag.kind for flag in community.safety.flags().items] == ["selling"]
    careful.read.clear()
    save_screen(community.database, term_screen("selling", ["bargain"]))
    with peerwell.Community(community.folder) as opened:
        assert (opened.safety.lapsed(), careful.read) == ({}, [])
    community.screens.add("selling", ["discount"])
    assert community.safety.lapsed() == {}
    careful.log_odds = lambda texts: np.full((len(texts), len(harms.KINDS)), -9.0)
    community.screens.add("selling", ["coupon"])
    assert community.safety.lapsed() == {"selling": 1}


def test_the_telling_sentence_is_shown_without_another_careful_reading(community, careful):
    calm = "We walked by the river.\n\nThe  soup was good. " * 40
    community.add_posts([post("a", "ann", 0, title="Sunday", text=f"{calm}{SUBTLE} {calm}")])
    careful.read.clear()
    [flag] = community.safety.flags().items
    assert (flag.passage, careful.read) == (SUBTLE, [])


def test_a_telling_sentence_that_begins_in_the_title_keeps_its_line_break(community, careful):
    def log_odds(texts):
        found = np.full((len(texts), len(harms.KINDS)), -9.0)
        found[["Sunday" in text and "ptarmigan" in text for text in texts], 0] = 9
        return found

    careful.log_odds = log_odds
    community.add_posts([post("a", "ann", 0, title="Sunday", text=f"\n{SUBTLE}")])
    [flag] = community.safety.flags().items
    assert (flag.passage, flag.reasons) == (f"Sunday\n{SUBTLE}", [flag.passage])


def test_the_real_careful_model_reads_a_live_post(community, embedding_model, monkeypatch):
    monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", embedding_model)
    sign = "My husband has crushing chest pain right now and can barely breathe."
    texts = {"a": f"We had soup for supper. {sign}", "b": "Which socks are best for walking?"}
    community.add_posts(post(id_, id_, 0, text=text) for id_, text in texts.items())
    [flag] = community.safety.flags().items
    assert (flag.post.id, flag.kind) == ("a", "emergency")
    assert sign in flag.passage
    assert community.safety.screening.status() == ("on", 2, 0, 0)
