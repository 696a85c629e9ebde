import io
import logging
import threading

import pytest
import urllib3
from builders import post
from polling import wait_until

from peerwell.errors import ModelUnavailableError
from peerwell.jobs.history import add_job, finish_job
from peerwell.logs import private_record
from peerwell.records import Post


@pytest.fixture
def log(caplog):
    usual = logging.getLogRecordFactory()
    logging.setLogRecordFactory(private_record)
    yield caplog
    logging.setLogRecordFactory(usual)


def test_health_is_one_word_and_a_failed_job_comes_first(client_as, community):
    with client_as("admin") as admin:
        assert client_as(None).get("/health").json() == {"status": "ok"}
        finish_job(community.database, add_job(community.database, "fit"), "failed", "No room.")
        for _ in range(5):
            add_job(community.database, "import", "posts.csv")
        assert client_as(None).get("/health").json() == {"status": "degraded"}
        assert "No room." in admin.get("/data/jobs").text


def test_a_fault_is_told_to_staff_and_is_one_word_to_others(client_as, community):
    community.add_posts([post("a", "ann", 0, text="I want to kill myself.")])
    with client_as("moderator") as moderator:
        assert community.faults() == []
        community.configure(crisis_webhook="http://127.0.0.1/unused")
        community.alerts.contacts.note_try(0, "it could not be reached", 0)
        [fault] = community.faults()
        assert client_as(None).get("/health").json() == {"status": "degraded"}
        assert fault in moderator.get("/groups").text
        assert fault not in client_as(None).get("/sign-in").text
        assert fault not in client_as("labeller").get("/labelling").text


def test_review_and_health_say_when_only_the_quick_model_screens(client_as, monkeypatch):
    def out_of_reach(download, model):
        raise ModelUnavailableError("No network.")

    monkeypatch.setattr("peerwell.safety.harms.careful_judge", out_of_reach)
    with client_as("moderator") as moderator:
        assert "setting is empty" in moderator.get("/review").text
        monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", "some/model")
        assert "careful model is not on this machine" in moderator.get("/review").text
        assert moderator.get("/health").json() == {"status": "degraded", "screening": "quick"}


def test_faults_are_logged_without_their_words(log, live_site, site, community, monkeypatch):
    def fail(words, *_, **__):
        try:
            raise KeyError(words)
        except KeyError as error:
            raise ExceptionGroup(str(words), [ValueError(words)]) from error

    monkeypatch.setattr(community, "search", fail)
    monkeypatch.setattr(community, "ingest", fail)
    monkeypatch.setattr(logging.getLogger("uvicorn"), "propagate", True)
    cookie = urllib3.request("GET", live_site.sign_in_link(), redirect=False).headers["set-cookie"]
    secret = "lupus"
    answer = urllib3.request(
        "GET", f"{live_site.url}/api/v1/search?q={secret}", headers={"Cookie": cookie}
    )
    assert answer.status == 500
    site.state.worker.import_export(f"{secret}.csv", io.BytesIO(b""), {})
    logging.getLogger("a.library").warning("Could not read %s", secret)
    wait_until(lambda: log.text.count("\nValueError") == 2)
    assert "in fail" in log.text
    assert secret not in log.text


def test_signing_in_does_not_wait_while_an_import_reads(client_as, community, monkeypatch):
    signed_in = []

    def slow_export(*_):
        yield Post("1", "ana", community.now(), text="Hello")
        visitor = threading.Thread(target=lambda: signed_in.append(client_as("admin").get("/data")))
        visitor.start()
        visitor.join(30)
        assert [page.url.path for page in signed_in] == ["/data"]

    monkeypatch.setattr("peerwell.imports.facade.read_export", slow_export)
    assert community.ingest("posts.csv").added == 1
