import io
import stat
import tempfile
import threading
import time

import pytest
from builders import stored_bytes
from polling import wait_until

from peerwell.errors import InputError, WorkspaceError
from peerwell.jobs import Worker
from peerwell.jobs.history import add_job

EXPORT = b"author,created_at,text,recipient\nana,2024-01-01,Hello,\nben,2024-01-02,hush-hush,ana\n"


@pytest.fixture(autouse=True)
def staging(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def new_worker(community, monkeypatch):
    """Its fits take no time. test_jobs_schedule.py runs real ones."""
    monkeypatch.setattr("peerwell.jobs.worker.run_in_child", lambda *_: None)
    made = []

    def make(start=True):
        made.append(Worker(community))
        if start:
            made[-1].start()
        return made[-1]

    yield make
    for worker in made:
        worker.stop()


class SlowEmbedding:
    """Stands in for a model: it reports progress until it is allowed to finish."""

    def __init__(self):
        self.runs = 0
        self.may_finish = threading.Event()

    def __call__(self, progress):
        self.runs += 1
        while not self.may_finish.is_set():
            progress("Embedding", 1, 4)
            time.sleep(0.005)


@pytest.fixture
def embedding(community, monkeypatch):
    add_post(community, "first")
    slow = SlowEmbedding()
    monkeypatch.setattr(community, "embed", slow)
    return slow


def add_post(community, text):
    community.add_posts([{"author": "cy", "created_at": "2024-01-03", "text": text}])


def states(worker):
    return [(job.kind, job.state) for job in worker.jobs()]


def settle(worker):
    wait_until(lambda: not worker.busy)


def workspace_bytes(community):
    return stored_bytes(community.folder)


def test_an_upload_is_staged_privately_and_leaves_nothing_behind(new_worker, community, staging):
    worker = new_worker(start=False)
    worker.import_export("..\\..//posts\0.csv", io.BytesIO(EXPORT), {})
    [staged] = staging.glob("*/posts_.csv")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (staged.parent, staged)] == [0o700, 0o600]
    with pytest.raises(InputError, match="still being read"):
        worker.import_export("more.csv", io.BytesIO(EXPORT), {})
    assert staged.exists()

    after_a_crash = new_worker()
    assert list(staging.iterdir()) == []
    assert "Upload the file again" in after_a_crash.jobs()[0].message

    after_a_crash.import_export("posts.csv", io.BytesIO(EXPORT), {})
    settle(after_a_crash)
    assert len(community.posts()) == 2
    assert list(staging.iterdir()) == []
    assert b"hush-hush" not in workspace_bytes(community)


def test_a_failure_is_shown_but_its_cause_is_not_stored(new_worker, community, staging):
    worker = new_worker()
    worker.import_export("posts.csv", io.BytesIO(b"author,created_at\nana,hush-hush\n"), {})
    settle(worker)
    [job] = worker.jobs()
    assert job.state == "failed"
    assert "hush-hush" in job.message
    assert str(staging) not in job.message
    assert list(staging.iterdir()) == []
    assert b"hush-hush" not in workspace_bytes(community)


def test_the_worker_outlives_a_fault(new_worker, community, monkeypatch):
    worker = new_worker()
    with monkeypatch.context() as patch:
        patch.setattr(community, "ingest", lambda *_, **__: 1 / 0)
        worker.import_export("posts.csv", io.BytesIO(EXPORT), {})
        settle(worker)
    worker.import_export("posts.csv", io.BytesIO(EXPORT), {})
    settle(worker)
    assert states(worker)[-2:] == [("import", "done"), ("import", "failed")]


def test_embedding_yields_to_an_upload_and_then_resumes(new_worker, embedding):
    worker = new_worker()
    wait_until(lambda: [job for job in worker.jobs() if (job.done, job.total) == (1, 4)])
    worker.import_export("posts.csv", io.BytesIO(EXPORT), {})
    wait_until(lambda: embedding.runs == 2)
    assert states(worker) == [("embed", "running"), ("fit", "done"), ("import", "done")]


def test_embedding_stops_on_request_and_resumes_at_the_next_start(new_worker, embedding):
    first = new_worker()
    wait_until(lambda: embedding.runs == 1)
    first.stop()
    assert (first.alive, states(first)) == (False, [("embed", "stopped")])
    embedding.may_finish.set()
    second = new_worker()
    settle(second)
    assert states(second) == [("embed", "done")]


def test_posts_from_elsewhere_are_embedded(new_worker, embedding, community, monkeypatch):
    monkeypatch.setattr("peerwell.jobs.worker.POLL_SECONDS", 0.01)
    embedding.may_finish.set()
    worker = new_worker()
    settle(worker)
    add_post(community, "second")
    settle(worker)
    assert embedding.runs == 2


def test_a_missing_model_is_reported_once(new_worker, community, caplog):
    worker = new_worker()
    for text in "first", "second":
        add_post(community, text)
        worker.wake()
        settle(worker)
    assert caplog.messages == [worker.jobs()[0].message]
    assert "embedding_model" in caplog.text


def test_a_workspace_has_one_worker(new_worker):
    new_worker()
    with pytest.raises(WorkspaceError, match="already serving"):
        new_worker()


def test_the_history_is_short(community):
    for number in range(25):
        add_job(community.database, "import", f"{number}.csv")
        add_job(community.database, "fit")
    kept = [job.file_name for job in Worker(community).jobs()]
    assert kept == ["", *(f"{number}.csv" for number in range(24, 4, -1))]
