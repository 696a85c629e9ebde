"""The crisis webhook, against a server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from builders import post, write_jsonl
from polling import wait_until

import peerwell
from peerwell.accounts.staff import Staff
from peerwell.records import Skipped
from peerwell.safety.alerts import courier, queue
from peerwell.safety.own_screens import save_screen
from peerwell.safety.screening.progress import marking_live
from peerwell.safety.screens import term_screen
from peerwell.sources import read_rows
from peerwell.store.merging.merge import merge_records

CRISIS = "I want to kill myself."


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.answering.wait()
        self.server.calls.append(body)
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        """Keeps the test's output quiet."""


@pytest.fixture
def hook(community, monkeypatch):
    monkeypatch.setattr(courier, "FIRST_RETRY_SECONDS", 0.01)
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.calls, server.statuses, server.answering = [], [], threading.Event()
        server.answering.set()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}"
        community.configure(crisis_webhook=f"{address}/hook", site_url=address)
        yield server
        server.answering.set()
        server.shutdown()


def settle(community):
    wait_until(lambda: not queue.owed_channels(community.database))


def test_a_live_crisis_sends_one_link_without_holding_up_the_write(community, hook):
    hook.answering.clear()
    community.add_posts([post("a", "ann", 0, text=CRISIS), post("b", "bo", 0, text="Hello")])
    assert hook.calls == []
    hook.answering.set()
    settle(community)
    [flag] = community.safety.flags().items
    for change in ({"text": CRISIS}, {"text": CRISIS, "group": "G"}, {"text": f"{CRISIS} Help."}):
        community.add_posts([post("a", "ann", 0, **change)])
        settle(community)
    link = f"{community.settings.site_url}/review?flag={flag.id}"
    assert hook.calls == [{"event": "crisis", "id": flag.id, "link": link}]


def test_an_emergency_alerts_too_and_a_post_with_two_flags_alerts_once(community, hook):
    community.screens.add("emergency", ["ptarmigan"])
    community.screens.add("selling", ["bargain"])
    for id_, text in {"a": "Ptarmigan.", "b": f"Ptarmigan. {CRISIS}", "c": "Bargain."}.items():
        community.add_posts([post(id_, "ann", 0, text=text)])
        settle(community)
    assert [call["event"] for call in hook.calls] == ["emergency", "crisis"]
    assert hook.calls[0].keys() == {"event", "id", "link"}


def test_history_and_screening_again_send_nothing(community, hook, tmp_path):
    history = [post("a", "ann", 0, text=CRISIS)]
    community.ingest(write_jsonl(tmp_path / "posts.jsonl", history))
    merge_records(community.database, read_rows([post("b", "bo", 1, text=CRISIS)]))
    community.add_posts([*history, post("c", "cy", 2, text="zebrafish")])
    save_screen(community.database, term_screen("crisis", ["zebrafish"]))
    community.safety.rescreen()
    settle(community)
    assert (community.safety.counts("crisis")["queue"], hook.calls) == (3, [])


def test_a_failed_call_is_tried_until_it_is_taken(community, hook):
    hook.statuses += [500, 302]
    assert community.add_posts([post("a", "ann", 0, text=CRISIS)]).added == 1
    settle(community)
    assert hook.calls == [hook.calls[0]] * 3


def test_a_failing_webhook_is_reported_and_tried_until_the_flag_is_decided(community, hook):
    hook.statuses += [500] * 50
    community.add_posts([post("a", "ann", 0, text=CRISIS)])
    wait_until(community.alerts.faults)
    community.safety.decide(community.safety.flags().items[0].id, "handled", "Sam")
    assert queue.owed(community.database, queue.WEBHOOK) == []


def test_a_kill_before_screening_loses_no_alert(community, hook):
    with marking_live(community.database):
        merge_records(community.database, read_rows([post("a", "ann", 0, text=CRISIS)]), live=True)
    for _ in range(2):
        peerwell.Community(community.folder).close()
    assert len(hook.calls) == 1


def test_an_alert_that_is_owed_outlasts_its_post(community, hook):
    hook.statuses += [500] * 3
    community.add_posts([post("a", "ann", 0, text=CRISIS)])
    merge_records(community.database, [Skipped("deleted", post_id="a")], live=True)
    settle(community)
    assert len(hook.calls) == 4
    assert community.safety.flag(hook.calls[-1]["id"]).post.author == "ann"


def test_a_handled_crisis_alerts_again_only_on_new_words_of_crisis(community, hook):
    community.add_posts([post("a", "ann", 0, text=CRISIS)])
    settle(community)
    community.safety.decide(hook.calls[0]["id"], "handled", "Sam")
    for text, calls in [("Thank you all.", 1), (f"{CRISIS} Tonight.", 2)]:
        community.add_posts([post("a", "ann", 0, text=text)])
        settle(community)
        assert len(hook.calls) == calls


def test_the_link_is_to_where_the_site_is_served_unless_an_address_is_set(community, hook):
    community.configure(site_url="")
    Staff(community.database).save_site_address("https://peerwell.example.org")
    community.add_posts([post("a", "ann", 0, text=CRISIS)])
    settle(community)
    assert hook.calls[0]["link"].startswith("https://peerwell.example.org/review?flag=")
