import os
import subprocess
import sys
import threading
import time

import pytest
from builders import day_post, stored_bytes
from polling import wait_until

from peerwell.arrays import SavedModel
from peerwell.errors import InputError, PeerwellError
from peerwell.jobs import Worker
from peerwell.jobs.child import run_in_child
from peerwell.jobs.schedule import FIRST_RETRY_SECONDS, Schedule
from peerwell.records import no_progress
from peerwell.rights.tidying import LONGEST_PAUSE
from peerwell.store.jobs import MODELS, drop_model, last_fit
from peerwell.store.model_files import ModelFile

DAY = 86_400


class Clock:
    ahead = 0

    def __call__(self):
        return time.time() + self.ahead


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def schedule(community, clock):
    post(community, "first")
    community.fit()
    return Schedule(community, clock)


@pytest.fixture
def worker(community, schedule, monkeypatch):
    monkeypatch.setattr("peerwell.jobs.worker.POLL_SECONDS", 0.01)
    worker = Worker(community, schedule)
    yield worker
    worker.stop()


def post(community, id_, text="Sleep"):
    community.add_posts([day_post(id_, "ana", 1, text=text)])


def state(worker, kind):
    return (job := worker.latest(kind)) and job.state


def test_a_refit_needs_both_age_and_change(community, schedule, clock):
    clock.ahead = DAY + 1
    assert (schedule.next_due(), schedule.ranker_is_behind()) == (None, False)
    post(community, "second")
    assert schedule.next_due() == "fit"
    community.configure(refit_hours=48)
    assert (schedule.next_due(), schedule.ranker_is_behind()) == (None, True)
    community.configure(refit_hours=0)
    assert schedule.next_due() is None


def test_other_models_are_refitted_only_if_they_were_ever_fitted(community, schedule, clock):
    clock.ahead = DAY + 1
    assert schedule.next_due() is None
    ModelFile(community.folder, "topics", dict).save(SavedModel({"revision": 0}, {}))
    assert schedule.next_due() == "topics"


@pytest.mark.parametrize("kind", MODELS)
def test_a_damaged_model_is_made_again_with_refits_off(community, schedule, kind):
    community.configure(refit_hours=0)
    (community.folder / "models" / f"{MODELS[kind]}.npz").write_bytes(b"cut short")
    assert schedule.next_due() == kind


def test_a_dropped_model_is_made_again_once_with_refits_off(community, schedule):
    community.configure(refit_hours=0)
    file = ModelFile(community.folder, "topics", dict)
    file.save(SavedModel({"revision": 0}, {}))
    drop_model(community.database, "topics")
    assert not file.path.exists()
    assert schedule.next_due() == "topics"
    file.save(SavedModel({"revision": 0}, {}))
    assert schedule.next_due() is None


def test_a_failed_refit_keeps_the_model_and_waits_longer_each_time(
    community, worker, schedule, clock, monkeypatch
):
    tries = []

    def fail(*_):
        tries.append(clock.ahead)
        raise InputError("The disk is full.")

    monkeypatch.setattr("peerwell.jobs.worker.run_in_child", fail)
    old = last_fit(community.database, "fit")
    post(community, "second")
    clock.ahead = DAY + 1
    worker.start()
    wait_until(lambda: schedule.is_resting("fit"))
    assert (worker.latest("fit").message, worker.healthy) == ("The disk is full.", False)
    clock.ahead += FIRST_RETRY_SECONDS
    wait_until(lambda: len(tries) == 2 and schedule.is_resting("fit"))
    clock.ahead += FIRST_RETRY_SECONDS
    assert schedule.next_due() is None
    assert (len(tries), last_fit(community.database, "fit")) == (2, old)


def test_the_tidy_clears_removed_words_and_a_refit_follows(community, worker, clock):
    def indexed():
        return "zopiclone" in community._search.lexical.words_from("z")

    post(community, "second", "zopiclone")
    assert indexed()
    post(community, "second", "A tablet")
    community.search("tablet")
    worker.start()
    clock.ahead = LONGEST_PAUSE + 1
    wait_until(lambda: state(worker, "tidy") == "done", seconds=60)
    assert b"zopiclon" not in stored_bytes(community.folder)
    assert state(worker, "fit") is None
    clock.ahead = DAY + 1
    wait_until(lambda: state(worker, "fit") == "done", seconds=60)
    assert not Schedule(community).ranker_is_behind()


def test_sync_keeps_its_pace_during_a_long_job(community, worker, clock, monkeypatch):
    def endless(_folder, _kind, progress):
        while True:
            progress("Fitting topics", 0, None)
            time.sleep(0.005)

    runs = threading.Semaphore(0)
    monkeypatch.setattr("peerwell.jobs.worker.run_in_child", endless)
    monkeypatch.setattr(type(community.sync), "run", lambda *_: runs.release())
    monkeypatch.setattr(type(community.sync), "address", "http://127.0.0.1")
    community.configure(sync_minutes=5)
    worker.request("topics")
    worker.start()
    assert runs.acquire(timeout=30)
    wait_until(lambda: worker._schedule._since("sync") < 60)
    assert not worker._schedule.sync_due()
    clock.ahead = 301
    assert runs.acquire(timeout=30)
    wait_until(lambda: state(worker, "topics") == "running")


def test_a_childs_refusal_reaches_the_server(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(PeerwellError, match="Cannot open the workspace"):
        run_in_child(tmp_path / "file", "fit", no_progress)


_DOOMED_SERVER = """
import os, subprocess, sys
from peerwell.jobs.child import run_in_child

class Watched(subprocess.Popen):
    def __enter__(self):
        global pid
        pid = self.pid
        return self

def die(*_):
    print(os.getpriority(os.PRIO_PROCESS, pid), flush=True)
    os.kill(os.getpid(), 9)

subprocess.Popen = Watched
run_in_child(sys.argv[1], "fit", die)
"""


def test_a_child_is_niced_and_dies_with_the_server(community):
    post(community, "first")
    with community.database.writing():  # so that the fit cannot end by finishing
        # The child shares the server's stderr, so this returns only once both have gone.
        ended = subprocess.run(
            [sys.executable, "-c", _DOOMED_SERVER, community.folder],
            capture_output=True,
            timeout=60,
        )
    assert int(ended.stdout) == min(os.nice(0) + 10, 19)
    assert last_fit(community.database, "fit") is None


@pytest.mark.parametrize("minutes", [5, 120])
def test_a_failing_sync_is_tried_again_within_minutes(community, clock, monkeypatch, minutes):
    monkeypatch.setattr(type(community.sync), "address", "https://forum.example.org")
    community.configure(sync_minutes=minutes)
    schedule = Schedule(community, clock)
    for rest in (60, 120, 240, *[300] * 10):
        schedule.record("sync", failed=True)
        assert not schedule.sync_due()
        clock.ahead += rest
        assert schedule.sync_due()
    schedule.record("sync", failed=False)
    clock.ahead += 60
    assert not schedule.sync_due()
