import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from fake_forum import KEY, running_forum
from mailboxes import running_mailbox

from peerwell.forums.discourse.sync import client
from peerwell.logs import private_record


@pytest.fixture(autouse=True)
def logging_as_a_server_does():
    before = logging.getLogRecordFactory()
    logging.setLogRecordFactory(private_record)
    yield
    logging.setLogRecordFactory(before)


@pytest.fixture
def mailbox():
    with running_mailbox() as running:
        yield running


@pytest.fixture
def forum(monkeypatch):
    monkeypatch.setenv("PEERWELL_DISCOURSE_KEY", KEY)
    monkeypatch.setenv("PEERWELL_SYNC_REQUESTS_PER_MINUTE", "0")
    monkeypatch.setattr(client, "FIRST_RETRY_SECONDS", 0.001)
    with running_forum() as running:
        yield running


class _Service(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.calls.append(f"{self.path} {self.headers.get('Authorization')} {body}")
        self.server.answering.wait()
        matrix = json.dumps({"user_id": "@bot:example.org", "room_id": "!a:example.org"})
        reply = b"ok" if self.path.startswith("/slack") else matrix.encode()
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_PUT = do_POST

    def log_message(self, *_):
        """Keeps the test's output quiet."""


@pytest.fixture
def service():
    """Stands in for any service that speaks HTTP."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Service) as server:
        server.calls, server.status, server.answering = [], 200, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.answering.set()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.answering.set()
        server.shutdown()
